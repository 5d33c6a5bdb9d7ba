//! Every world pose between two ticks, kept up to date in lanes.

use renew_ecs::{ChangedSlots, Cursor, Entity, Store, World};
use renew_tree::{ChildIndex, Jumps, Propagated, Propagator, Structure};

use crate::far::{Past, Way};
use crate::pose_stores::{PoseCursor, PoseStores};
use crate::propagate::{Alpha, Anchors, Blended, Nodes, Pass, Scene, Tree, kernel_of};
use crate::{GlobalTransform, Parent, Teleport, Transform, origin};

/// The world pose of every node part of the way through a tick, at a cost that follows what moved.
///
/// It is [`update_globals`](crate::update_globals) for a renderer that draws between ticks. Local
/// poses are blended and then composed. An entity that was spawned, reparented or
/// [teleported](crate::mark_teleported) during the tick is drawn where it is now. The world is only
/// ever read, and the bits are the same on every CPU.
///
/// Rotations take the shortest steady turn, within 2e-6 radians. It differs from an
/// [`Interpolator`](crate::Interpolator) in two cases:
///
/// - **A wheel turns as its angle says.** If one angle changed by 180 degrees or more, and the two
///   others by less than 90 in all, the stored angles are blended. An angle that seems to have
///   wrapped still takes the short way: one that changed by more than 270 and up to 360 within
///   ±360, or that stayed within ±180, as those of quaternions do, while another changed too.
/// - **A mirror flips at once.** A scale that changes sign has its new sign and the node its new
///   rotation throughout, and only the size is blended.
///
/// ```
/// # use hierarchy::{*, glam::Vec3};
/// let mut world = World::new();
/// let wheel = spawn_named(&mut world, "wheel");
/// let mut drawn = InterpolatedScene::new();
///
/// drawn.begin_tick(&world);
/// world.get_mut::<Transform>(wheel).unwrap().rotation.z += 240.0;
///
/// drawn.update(&world, 0.375);
/// assert_eq!(drawn.globals().get(wheel).unwrap().right(), Vec3::Y);
/// ```
#[derive(Debug, Default)]
pub struct InterpolatedScene {
    past: Past,
    had_shear: bool,
    /// At the start of this tick, and of the one that the last update drew.
    tick: Cursors,
    drawn_tick: Cursors,
    living: Cursor,
    index: ChildIndex,
    jumps: Jumps,
    /// The poses as they are now, which only a jump below a parent needs.
    present: (Pass, Store<GlobalTransform>),
    anchors: Anchors,
    propagator: Propagator,
    globals: Store<GlobalTransform>,
}

impl InterpolatedScene {
    /// Returns one that remembers nothing, and so draws everything where it is now.
    pub fn new() -> Self {
        Self::default()
    }

    /// Remembers the world as it is. Call it before each tick, those replayed after a rollback too.
    ///
    /// Costs in proportion to what changed since the last call.
    pub fn begin_tick(&mut self, world: &World) {
        let _recorded = self.tick.read(world);
        self.past.record(world);
        self.had_shear = PoseStores::of(world).has_shear();
    }

    /// Brings the [`globals`](Self::globals) to `alpha`: 0 is the start of the tick and 1 is now.
    ///
    /// `alpha` is clamped to that range, and NaN counts as 1. At 1, and for a node that nothing moved,
    /// the result is that of `update_globals`, which need not have run. The cost follows the subtrees
    /// that changed in this tick, and in the last one drawn.
    pub fn update(&mut self, world: &World, alpha: f32) -> Propagated {
        let (poses, structure) = (PoseStores::of(world), Structure::of(world));
        let (kernel, none) = (kernel_of(world), Store::<Transform>::new());
        let nodes = Nodes { transforms: poses.transforms.unwrap_or(&none), poses, anchors: None };
        self.index.update(structure);
        self.forget_the_dead(world);
        self.find_jumps(world, poses);

        let Self { past, index, jumps, present: (pass, present), anchors, globals, .. } = self;
        if jumps.slots().iter().any(|&slot| index.parent(slot).is_some()) {
            pass.kernel = kernel;
            pass.run(nodes, origin(world), structure, index, present);
        }
        let has_shear = self.had_shear || poses.has_shear();
        let (present_anchors, alpha) = (&pass.anchors, Alpha::new(alpha));
        let mut source = Blended { nodes, past, jumps, present, present_anchors, alpha, has_shear };
        // What moved in the tick that was drawn last has yet to arrive.
        let changes = std::mem::replace(&mut self.drawn_tick, self.tick).read(world);
        if anchors.move_origin(origin(world)) {
            self.propagator.outdate_all();
        }
        anchors.update(Tree { poses, structure, index }, &changes, &source);
        // The doubles move a node only through its anchor.
        let (mut changes, anchored) = (changes, anchors.read());
        (changes[5], source.nodes.anchors) = anchored;
        let scene = Scene { nodes: source.nodes, source, kernel };
        self.propagator.run(&scene, &changes, structure, index, globals)
    }

    /// Returns the pose of each node as of the last update. A cursor finds those whose bits changed.
    pub fn globals(&self) -> &Store<GlobalTransform> {
        &self.globals
    }

    /// Returns one entity's pose at `alpha`, with no need to update, at a cost of its depth.
    ///
    /// The bits are those that [`update`](Self::update) gives, except in and below a loop. An entity
    /// without a transform passes its parent's pose on, and a stale handle gives the identity.
    pub fn global_transform(&self, world: &World, entity: Entity, alpha: f32) -> GlobalTransform {
        GlobalTransform(self.past.matrix(world, entity, Way::Tweened(Alpha::new(alpha))))
    }

    /// A world drops the components of the dead, but these are not in it.
    fn forget_the_dead(&mut self, world: &World) {
        let changes = world.entities().changes(&mut self.living).into_slots();
        if changes.is_reset() {
            self.globals = Store::new();
        }
        for slot in changes {
            let owner = self.globals.at(slot).map(|(owner, _)| owner);
            owner.filter(|&it| !world.is_alive(it)).and_then(|dead| self.globals.remove(dead));
        }
    }

    fn find_jumps(&mut self, world: &World, poses: PoseStores<'_>) {
        let Self { past: Past { history, .. }, index, jumps, .. } = self;
        let changes = { self.tick }.read(world);
        if changes.iter().any(ChangedSlots::is_reset) {
            return jumps.find(history, world, poses, index, 0..world.entities().slot_count());
        }
        let [transforms, _, ignoring, parents, teleports, _] = changes;
        let newcomers = transforms.has_turnover().then_some(transforms).into_iter().flatten();
        let suspects = newcomers.chain(ignoring).chain(parents).chain(teleports);
        jumps.find(history, world, poses, index, suspects);
    }
}

/// A place in the history of all that says where a node is drawn.
#[derive(Clone, Copy, Debug, Default)]
struct Cursors {
    poses: PoseCursor,
    parents: Cursor,
    teleports: Cursor,
}

impl Cursors {
    fn read<'w>(&mut self, world: &'w World) -> [ChangedSlots<'w>; 6] {
        let [transforms, shears, ignoring, doubles] =
            PoseStores::of(world).changes(&mut self.poses);
        let parents = world.changes::<Parent>(&mut self.parents).into_slots();
        let teleports = world.changes::<Teleport>(&mut self.teleports).into_slots();
        [transforms, shears, ignoring, parents, teleports, doubles]
    }
}
