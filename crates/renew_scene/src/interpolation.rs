use renew_ecs::{Cursor, Entity, Store, World};
use renew_fixed::Fixed;
use renew_tree::{Blend, PoseHistory};

use crate::pose::Pose;
use crate::{GlobalScale, Local, Scale};

/// Remembers how a scene stood before a tick, to draw it part of the way to how it stands now.
///
/// Local placements are blended and then composed, so a child swings round with its parent.
/// Rotations take the short way. A node that was spawned, reparented or
/// [teleported](crate::mark_teleported) during the tick is drawn where it is now. One that was
/// [flipped](Scale) takes its new flips and rotation at once, while its position and size blend. The
/// world is only ever read, so nothing feeds back into the simulation.
///
/// ```
/// # use renew_scene::*;
/// let mut world = World::new();
/// let ball = world.spawn();
/// world.insert(ball, Local::IDENTITY)?;
/// let mut interpolator = Interpolator::new();
///
/// interpolator.begin_tick(&world);
/// world.insert(ball, Local::new(Vec2::from_ints(4, 0), Angle::ZERO))?;
///
/// let drawn = interpolator.placement(&world, ball, Fixed::from_ratio(1, 4)).unwrap();
/// assert_eq!(drawn.translation, Vec2::from_ints(1, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Interpolator {
    history: PoseHistory<(Local, Option<Scale>)>,
    locals: Cursor,
    scales: Cursor,
}

impl Interpolator {
    /// Returns one that remembers nothing, and so draws everything where it is now.
    pub fn new() -> Self {
        Self::default()
    }

    /// Remembers the world as it is. Call it before each tick, those replayed after a rollback too.
    ///
    /// Costs in proportion to what changed since the last call.
    pub fn begin_tick(&mut self, world: &World) {
        let changes = [
            world.changes::<Local>(&mut self.locals).into_slots(),
            world.changes::<Scale>(&mut self.scales).into_slots(),
        ];
        self.history.record(world, Placements::of(world), &changes, &[]);
    }

    /// Returns where a node is in the world at `alpha`: 0 is the start of the tick and 1 is now.
    ///
    /// `alpha` is clamped to that range. The result is a [`Local`] relative to the world, since no
    /// pass derived it, or `None` for a stale handle or an entity that is not a node. Costs in
    /// proportion to the depth. [`scaled_placement`](Self::scaled_placement) adds its mirror and size.
    pub fn placement(&self, world: &World, entity: Entity, alpha: Fixed) -> Option<Local> {
        self.scaled_placement(world, entity, alpha).map(|(local, _)| local)
    }

    /// Returns every node with its [`placement`](Self::placement), in index order, in time linear
    /// in the world. A malformed loop is cut at some member.
    pub fn placements(&self, world: &World, alpha: Fixed) -> impl Iterator<Item = (Entity, Local)> {
        self.scaled_placements(world, alpha).map(|(entity, local, _)| (entity, local))
    }

    /// As [`placement`](Self::placement), with the node's [scale in the world](GlobalScale).
    pub fn scaled_placement(
        &self,
        world: &World,
        entity: Entity,
        alpha: Fixed,
    ) -> Option<(Local, GlobalScale)> {
        let drawn = self.history.pose(world, Placements::of(world), entity, alpha)?;
        Some((drawn.local(), drawn.scale))
    }

    /// As [`placements`](Self::placements), with each node's [scale in the world](GlobalScale).
    pub fn scaled_placements(
        &self,
        world: &World,
        alpha: Fixed,
    ) -> impl Iterator<Item = (Entity, Local, GlobalScale)> {
        let drawn = self.history.poses(world, Placements::of(world), alpha);
        drawn.map(|(entity, drawn)| (entity, drawn.local(), drawn.scale))
    }
}

struct Placements<'w> {
    locals: Option<&'w Store<Local>>,
    scales: Option<&'w Store<Scale>>,
}

impl<'w> Placements<'w> {
    fn of(world: &'w World) -> Self {
        Self { locals: world.store(), scales: world.store() }
    }
}

impl Blend for Placements<'_> {
    type Local = (Local, Option<Scale>);
    type Placed = Pose;
    type Alpha = Fixed;
    const PASSES_THROUGH: bool = false;

    #[inline]
    fn local(&self, entity: Entity) -> Option<Self::Local> {
        let local = *self.locals?.get(entity)?;
        Some((local, self.scales.and_then(|scales| scales.get(entity)).copied()))
    }

    #[inline]
    fn place((local, scale): &Self::Local) -> Pose {
        Pose::of_root(local, scale.as_ref())
    }

    #[inline]
    fn blend(before: &Self::Local, now: &Self::Local, alpha: Fixed) -> Pose {
        let alpha = alpha.clamp(Fixed::ZERO, Fixed::ONE);
        let mut local = before.0.lerp(now.0, alpha);
        let scale = before.1.or(now.1).map(|_| {
            let [from, to] = [before.1, now.1].map(Option::unwrap_or_default);
            // A rotation means something else on the other side of a flip.
            if (from.flip_x, from.flip_y) != (to.flip_x, to.flip_y) {
                local.rotation = now.0.rotation;
            }
            from.lerp(to, alpha)
        });
        Pose::of_root(&local, scale.as_ref())
    }

    #[inline]
    fn compose(parent: &Pose, own: &Pose) -> Pose {
        parent.of_child(own)
    }
}
