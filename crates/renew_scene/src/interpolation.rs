use renew_ecs::{Cursor, Entity, Store, World};
use renew_fixed::Fixed;
use renew_tree::{Blend, PoseHistory};

use crate::{Global, Local};

/// Remembers how a scene stood before a tick, to draw it part of the way to how it stands now.
///
/// Local placements are blended and then composed, so a child swings round with its parent.
/// Rotations take the short way. A node that was spawned, reparented or
/// [teleported](crate::mark_teleported) during the tick is drawn where it is now. The world is only
/// ever read, so nothing feeds back into the simulation.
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
    history: PoseHistory<Local>,
    locals: Cursor,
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
        let changes = [world.changes::<Local>(&mut self.locals).into_slots()];
        self.history.record(world, Placements(world.store()), &changes, &[]);
    }

    /// Returns where a node is in the world at `alpha`: 0 is the start of the tick and 1 is now.
    ///
    /// `alpha` is clamped to that range. The result is a [`Local`] relative to the world, since no
    /// pass derived it, or `None` for a stale handle or an entity that is not a node. Costs in
    /// proportion to the depth.
    pub fn placement(&self, world: &World, entity: Entity, alpha: Fixed) -> Option<Local> {
        self.history.pose(world, Placements(world.store()), entity, alpha)
    }

    /// Returns every node with its [`placement`](Self::placement), in index order, in time linear
    /// in the world. A malformed loop is cut at some member.
    pub fn placements(&self, world: &World, alpha: Fixed) -> impl Iterator<Item = (Entity, Local)> {
        self.history.poses(world, Placements(world.store()), alpha)
    }
}

struct Placements<'w>(Option<&'w Store<Local>>);

impl Blend for Placements<'_> {
    type Local = Local;
    type Placed = Local;
    type Alpha = Fixed;
    const PASSES_THROUGH: bool = false;

    fn local(&self, entity: Entity) -> Option<Local> {
        self.0?.get(entity).copied()
    }

    fn place(local: &Local) -> Local {
        *local
    }

    fn blend(before: &Local, now: &Local, alpha: Fixed) -> Local {
        before.lerp(*now, alpha.clamp(Fixed::ZERO, Fixed::ONE))
    }

    fn compose(parent: &Local, local: &Local) -> Local {
        let global = Global::of_root(parent).of_child(local);
        Local::new(global.translation(), global.rotation())
    }
}

impl Local {
    /// Returns the placement at `alpha` of the way to `to`. The rotation takes the short way.
    #[must_use]
    pub fn lerp(self, to: Self, alpha: Fixed) -> Self {
        let translation = self.translation.lerp(to.translation, alpha);
        Self::new(translation, self.rotation.lerp(to.rotation, alpha))
    }
}
