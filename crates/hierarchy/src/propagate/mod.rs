//! The 3D pass: `renew_tree` picks the nodes, and a kernel does the arithmetic.

mod kernel;
mod lanes;
mod nodes;

use renew_ecs::bulk::Batch;
use renew_ecs::{Entity, Store, World};
use renew_tree::{ChildIndex, Locals, Parent, Propagated, Propagator, SiblingOrder, Structure};

pub use self::kernel::Kernel;
use self::nodes::Nodes;
use crate::affine::Affine;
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
        world.with_cache(|world, pass: &mut Pass| pass.run(world, index))
    })
}

/// Makes this world's [`update_globals`] start afresh, with the given kernel and propagator.
///
/// No result depends on either, which this lets a test show, and a benchmark compare their speed.
/// They are no part of the world's state, so a clone has the defaults.
pub fn configure_propagation(world: &mut World, kernel: Kernel, propagator: Propagator) {
    world.with_cache(|_, pass| *pass = Pass { kernel, propagator, cursor: PoseCursor::new() });
}

pub(crate) fn kernel_of(world: &mut World) -> Kernel {
    world.with_cache(|_, pass: &mut Pass| pass.kernel)
}

#[derive(Default)]
struct Pass {
    kernel: Kernel,
    propagator: Propagator,
    cursor: PoseCursor,
}

impl Pass {
    fn run(&mut self, world: &mut World, index: &mut ChildIndex) -> Propagated {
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
        let scene = Scene { nodes: Nodes { transforms, poses }, kernel: self.kernel };
        self.propagator.run(&scene, &poses.changes(&mut self.cursor), structure, index, globals)
    }
}

struct Scene<'a> {
    nodes: Nodes<'a>,
    kernel: Kernel,
}

impl Locals for Scene<'_> {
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
        self.kernel.place(&self.nodes, batch);
    }

    /// A climb from one node passes the rest of the list, and then the nodes before it. Prefix and
    /// suffix products give every such climb in linear time.
    fn place_loop(&self, nodes: &[u32], mut write: impl FnMut(u32, GlobalTransform)) {
        let locals: Vec<Affine> = nodes.iter().map(|&slot| self.nodes.matrix(slot)).collect();
        let mut rests = locals.clone();
        for at in (1..rests.len()).rev() {
            rests[at - 1] = rests[at].compose(&locals[at - 1]);
        }
        let mut before = Affine::IDENTITY;
        for ((&slot, local), rest) in nodes.iter().zip(&locals).zip(&rests) {
            write(slot, GlobalTransform(before.compose(rest)));
            before = local.compose(&before);
        }
    }
}
