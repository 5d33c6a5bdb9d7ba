use std::collections::BTreeMap;
use std::sync::Arc;

use renew_ecs::{Bundle, Entity, World};
use renew_fixed::Fixed;
use renew_tree::{Parent, Propagated, despawn_recursive, ordered_children};

use crate::edit::Nodes;
use crate::{EditError, Global, GlobalScale, Interpolator, Local, Scale, propagate_world};

/// Entities that one peer alone has, such as particles, hung from the nodes of a simulation.
///
/// They live in a [world](Self::world) of their own, so they take no handle of the simulation's,
/// come into no order or digest of it, and are not rolled back. That world has a root, an *anchor*,
/// that follows each simulated parent. All else in it is yours: query it, age and despawn what you
/// spawned, or [`reparent`](crate::reparent) a puff of smoke to leave it behind.
///
/// A cosmetic lasts through every [rollback](World::restore) that its parent does. It goes when the
/// parent is despawned or rolled out of being, even if that handle later comes back. Spawn them as
/// you draw, and not in a tick that may be replayed.
///
/// ```
/// # use renew_scene::*;
/// let mut game = World::new();
/// register_components(&mut game)?;
/// let ship = game.spawn_with((Local::new(Vec2::from_ints(10, 0), Angle::ZERO),));
/// let digest = game.digest()?;
///
/// let mut cosmetics = Cosmetics::new();
/// let flame = cosmetics.spawn(&mut game, ship, (Local::new(-Vec2::X, Angle::ZERO),))?;
/// assert_eq!(game.digest()?, digest);
///
/// propagate_world(&mut game);
/// cosmetics.update(&game);
/// let flame = cosmetics.world().get::<Global>(flame).unwrap();
/// assert_eq!(flame.translation(), Vec2::from_ints(9, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Cosmetics {
    world: World,
    /// By their simulated nodes.
    anchors: BTreeMap<Entity, Anchor>,
}

/// On a simulated node that has had cosmetics. A handle cannot tell its owner from the one that gets
/// it in a replay. This can, since it is no state: a restore drops it with the node, for good.
#[derive(Clone, Debug, Default)]
struct Life(Arc<()>);

#[derive(Debug)]
struct Anchor {
    root: Entity,
    life: Life,
}

impl Cosmetics {
    /// Returns one with no entities.
    pub fn new() -> Self {
        Self::default()
    }

    /// The cosmetic entities and their anchors. These handles mean nothing in the simulation.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The same, to edit.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Makes a cosmetic entity with `components`, whose [`Local`] is relative to `parent`.
    ///
    /// All that `simulation` gains is a private [local](World::register_local) mark on `parent`. It
    /// costs the parent's depth.
    ///
    /// # Errors
    ///
    /// If `parent` is dead, is not a node, is in or below a loop, or is out of range.
    pub fn spawn(
        &mut self,
        simulation: &mut World,
        parent: Entity,
        components: impl Bundle,
    ) -> Result<Entity, EditError> {
        let placement = Nodes::of(simulation).placement(Some(parent))?;
        let Self { world, anchors } = self;
        let anchor =
            anchors.entry(parent).or_insert_with(|| Anchor::new(world, simulation, parent));
        if !anchor.holds(world, simulation, parent) {
            despawn_recursive(world, anchor.root);
            *anchor = Anchor::new(world, simulation, parent);
        }
        anchor.place(world, (placement.local(), placement.scale));
        let entity = world.spawn_with(components);
        world.store_mut().overwrite(entity, Parent(anchor.root));
        Ok(entity)
    }

    /// Despawns what has lost its parent, and gives the rest their [`Global`]s, from those that
    /// `simulation` holds: propagate it first. A parent that has none stays where it last was.
    ///
    /// It costs a step for each anchor, and a pass over what has moved.
    pub fn update(&mut self, simulation: &World) -> Propagated {
        self.follow(simulation, |node| {
            let (global, scale) = (simulation.get::<Global>(node)?, simulation.get(node).copied());
            Some((Local::new(global.translation(), global.rotation()), scale.unwrap_or_default()))
        })
    }

    /// As [`update`](Self::update), with each parent where `interpolator` draws it at `alpha`, which
    /// costs its depth. It needs no pass over `simulation`.
    pub fn update_between(
        &mut self,
        simulation: &World,
        interpolator: &Interpolator,
        alpha: Fixed,
    ) -> Propagated {
        self.follow(simulation, |node| interpolator.scaled_placement(simulation, node, alpha))
    }

    fn follow(
        &mut self,
        simulation: &World,
        placement: impl Fn(Entity) -> Option<(Local, GlobalScale)>,
    ) -> Propagated {
        let Self { world, anchors } = self;
        anchors.retain(|&node, anchor| {
            let is_needed = anchor.holds(world, simulation, node)
                && ordered_children(world, anchor.root).next().is_some();
            if !is_needed {
                despawn_recursive(world, anchor.root);
            } else if let Some(placement) = placement(node) {
                anchor.place(world, placement);
            }
            is_needed
        });
        propagate_world(world)
    }
}

impl Anchor {
    fn new(world: &mut World, simulation: &mut World, node: Entity) -> Self {
        simulation.register_local::<Life>().expect("nobody else can name the type");
        let life = simulation.get::<Life>(node).cloned().unwrap_or_default();
        simulation.store_mut().overwrite(node, life.clone());
        Self { root: world.spawn(), life }
    }

    /// Whether both ends are still those that it was made for.
    fn holds(&self, world: &World, simulation: &World, node: Entity) -> bool {
        let is_same = |life: &Life| Arc::ptr_eq(&life.0, &self.life.0);
        world.is_alive(self.root) && simulation.get(node).is_some_and(is_same)
    }

    fn place(&self, world: &mut World, (local, scale): (Local, GlobalScale)) {
        // The root is alive, so neither fails.
        _ = world.set_if_changed(self.root, local);
        _ = world.set_or_remove(self.root, scale.unless_identity().map(Scale::from));
    }
}
