//! The 3D pass: `renew_tree` picks the nodes, and a kernel does the arithmetic.

mod blended;
mod kernel;
mod nodes;
mod placed;
mod source;

use renew_ecs::bulk::Batch;
use renew_ecs::{Entity, Store, World};
use renew_tree::{ChildIndex, Locals, Parent, Propagated, Propagator, SiblingOrder, Structure};

pub(crate) use self::blended::{Alpha, Blended};
pub use self::kernel::Kernel;
pub(crate) use self::nodes::Nodes;
pub(crate) use self::source::{Source, convert_transforms};
use crate::local_pose::{PoseCursor, PoseStores};
use crate::{GlobalTransform, IgnoreParentTransform, Shear, Transform};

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
    world.with_cache(|_, pass| *pass = Pass { kernel, propagator, cursor: PoseCursor::new() });
}

pub(crate) fn kernel_of(world: &World) -> Kernel {
    world.cache(|_: &Pass| true, |_| ()).kernel
}

#[derive(Debug, Default)]
pub(crate) struct Pass {
    pub(crate) kernel: Kernel,
    propagator: Propagator,
    cursor: PoseCursor,
}

impl Pass {
    fn run_on(&mut self, world: &mut World, index: &mut ChildIndex) -> Propagated {
        let (entities, (parents, orders, transforms, shears, ignoring, globals)) = world.stores::<(
            &Parent,
            &SiblingOrder,
            &Transform,
            &Shear,
            &IgnoreParentTransform,
            &mut GlobalTransform,
        )>(
        );
        let structure = Structure::new(entities, parents, Some(orders));
        let (shears, ignoring) = (Some(shears), Some(ignoring));
        let poses = PoseStores { transforms: Some(transforms), shears, ignoring };
        self.run(Nodes { transforms, poses }, structure, index, globals)
    }

    #[inline]
    pub(crate) fn run(
        &mut self,
        nodes: Nodes<'_>,
        structure: Structure<'_>,
        index: &mut ChildIndex,
        globals: &mut Store<GlobalTransform>,
    ) -> Propagated {
        let scene = Scene { nodes, source: nodes, kernel: self.kernel };
        self.propagator.run(
            &scene,
            &nodes.poses.changes(&mut self.cursor),
            structure,
            index,
            globals,
        )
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
        self.nodes.poses.ignores_parent(entity)
    }

    fn place<'a>(&self, batch: impl Batch<'a, GlobalTransform>) {
        self.kernel.place(&self.source, batch);
    }

    fn place_loop(&self, nodes: &[u32], write: impl FnMut(u32, GlobalTransform)) {
        self.source.place_loop(nodes, write);
    }
}
