//! The 3D pass: `renew_tree` picks the nodes, and a kernel does the arithmetic.

mod anchors;
mod blended;
mod kernel;
mod nodes;
mod placed;
mod source;

use glam::DVec3;
use renew_ecs::bulk::Batch;
use renew_ecs::{Entity, Store, World};
use renew_tree::{ChildIndex, Locals, Parent, Propagated, Propagator, SiblingOrder, Structure};

pub(crate) use self::anchors::{Anchors, Tree};
pub(crate) use self::blended::{Alpha, Blended};
pub use self::kernel::Kernel;
pub(crate) use self::nodes::Nodes;
pub(crate) use self::source::{Source, convert_transforms};
use crate::pose_stores::{PoseCursor, PoseStores};
use crate::{DoublePrecision, GlobalTransform, IgnoreParentTransform, Shear, Transform, origin};

/// Gives every entity that has a [`Transform`] its [`GlobalTransform`], and takes it from the rest.
///
/// Each result has the bits of [`global_matrix`](crate::global_matrix), on every CPU and with any
/// number of threads. The members of a malformed loop are each evaluated once around it; in and
/// below a loop, the two functions agree only to rounding.
///
/// The cost follows the subtrees that changed since the last call, with nothing for the caller to
/// mark, and is at most linear in the entity slots ever used. Only globals whose bits change count
/// as changed.
pub fn update_globals(world: &mut World) -> Propagated {
    world.with_cache(|world, index: &mut ChildIndex| {
        world.with_cache(|world, pass: &mut Pass| pass.run_on(world, index))
    })
}

/// Makes this world's [`update_globals`] start afresh, with the given kernel and propagator.
///
/// No result depends on either, which this lets a test show, and a benchmark compare their speed.
/// They are no part of the world's state, so a clone has the defaults.
pub fn configure_propagation(world: &mut World, kernel: Kernel, propagator: Propagator) {
    world.with_cache(|_, pass| *pass = Pass { kernel, propagator, ..Pass::default() });
}

pub(crate) fn kernel_of(world: &World) -> Kernel {
    world.cache(|_: &Pass| true, |_| ()).kernel
}

#[derive(Debug, Default)]
pub(crate) struct Pass {
    pub(crate) kernel: Kernel,
    pub(crate) anchors: Anchors,
    propagator: Propagator,
    cursor: PoseCursor,
}

impl Pass {
    fn run_on(&mut self, world: &mut World, index: &mut ChildIndex) -> Propagated {
        let origin = origin(world);
        let (entities, (parents, orders, transforms, shears, ignoring, doubles, globals)) = world
            .stores::<(
                &Parent,
                &SiblingOrder,
                &Transform,
                &Shear,
                &IgnoreParentTransform,
                &DoublePrecision,
                &mut GlobalTransform,
            )>();
        let structure = Structure::new(entities, parents, Some(orders));
        let (shears, ignoring, doubles) = (Some(shears), Some(ignoring), Some(doubles));
        let poses = PoseStores { transforms: Some(transforms), shears, ignoring, doubles };
        self.run(Nodes { transforms, poses, anchors: None }, origin, structure, index, globals)
    }

    #[inline]
    pub(crate) fn run(
        &mut self,
        nodes: Nodes<'_>,
        origin: DVec3,
        structure: Structure<'_>,
        index: &mut ChildIndex,
        globals: &mut Store<GlobalTransform>,
    ) -> Propagated {
        let (poses, mut changes) = (nodes.poses, nodes.poses.changes(&mut self.cursor));
        if self.anchors.move_origin(origin) {
            self.propagator.outdate_all();
        }
        if poses.has_doubles() {
            index.update(structure);
        }
        self.anchors.update(Tree { poses, structure, index }, &changes, &nodes);
        // The doubles move a node only through its anchor.
        let anchors;
        (changes[3], anchors) = self.anchors.read();
        let nodes = Nodes { anchors, ..nodes };
        let scene = Scene { nodes, source: nodes, kernel: self.kernel };
        self.propagator.run(&scene, &changes, structure, index, globals)
    }
}

/// A world's nodes, with what makes and composes their matrices.
pub(crate) struct Scene<'a, L> {
    pub(crate) nodes: Nodes<'a>,
    pub(crate) source: L,
    pub(crate) kernel: Kernel,
}

impl<L: Source<Output = GlobalTransform> + Sync> Locals for Scene<'_, L> {
    type Local = Transform;
    type Global = GlobalTransform;

    const PLACEHOLDER: GlobalTransform = GlobalTransform::IDENTITY;
    const PASSES_THROUGH: bool = true;

    #[inline(always)]
    fn store(&self) -> &Store<Transform> {
        self.nodes.transforms
    }

    #[inline]
    fn ignores_parent(&self, entity: Entity) -> bool {
        let is_anchor = self.nodes.anchors.is_some_and(|it| it.contains(entity.index()));
        is_anchor || self.nodes.poses.ignores_parent(entity)
    }

    fn place<'a>(&self, batch: impl Batch<'a, GlobalTransform>) {
        self.kernel.place(&self.source, batch);
    }

    fn place_loop(&self, nodes: &[u32], write: impl FnMut(u32, GlobalTransform)) {
        self.source.place_loop(nodes, write);
    }
}
