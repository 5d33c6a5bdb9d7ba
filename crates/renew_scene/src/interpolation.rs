use renew_ecs::{Entity, World};
use renew_fixed::Fixed;

use crate::structure::{Blend, History, Watch};
use crate::{Global, Local, Parent};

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
pub struct Interpolator(History<Pose>);

impl Interpolator {
    /// Returns one that remembers nothing, and so draws everything where it is now.
    pub fn new() -> Self {
        Self::default()
    }

    /// Remembers the world as it is. Call it before each tick, those replayed after a rollback too.
    ///
    /// Costs in proportion to what changed since the last call.
    pub fn begin_tick(&mut self, world: &World) {
        self.0.record(world);
    }

    /// Returns where a node is in the world at `alpha`: 0 is the start of the tick and 1 is now.
    ///
    /// `alpha` is clamped to that range. The result is a [`Local`] relative to the world, since no
    /// pass derived it, or `None` for a stale handle or an entity that is not a node. Costs in
    /// proportion to the depth.
    pub fn placement(&self, world: &World, entity: Entity, alpha: Fixed) -> Option<Local> {
        self.0.pose(world, entity, alpha).map(in_world)
    }

    /// Returns every node with its [`placement`](Self::placement), in index order, in time linear
    /// in the world. A malformed loop is cut at some member.
    pub fn placements(&self, world: &World, alpha: Fixed) -> impl Iterator<Item = (Entity, Local)> {
        self.0.poses(world, alpha).map(|(entity, global)| (entity, in_world(global)))
    }
}

fn in_world(global: Global) -> Local {
    Local::new(global.translation(), global.rotation())
}

/// A private wrapper: on `Local` itself, `place` would let anyone author a `Global`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Pose(Local);

impl Blend for Pose {
    type Placed = Global;
    type Alpha = Fixed;
    const PASSES_THROUGH: bool = false;

    fn watch(watch: &mut Watch<'_>) {
        watch.store::<Local>();
    }

    fn read(world: &World, entity: Entity) -> Option<Self> {
        world.get(entity).copied().map(Self)
    }

    fn link(world: &World, entity: Entity) -> Option<Entity> {
        world.get::<Parent>(entity).map(|parent| parent.0)
    }

    fn blend(&self, now: &Self, alpha: Fixed) -> Self {
        let alpha = alpha.clamp(Fixed::ZERO, Fixed::ONE);
        let translation = self.0.translation.lerp(now.0.translation, alpha);
        Self(Local::new(translation, self.0.rotation.lerp(now.0.rotation, alpha)))
    }

    fn place(&self, parent: Option<&Global>) -> Global {
        parent.map_or(Global::of_root(&self.0), |parent| parent.of_child(&self.0))
    }
}
