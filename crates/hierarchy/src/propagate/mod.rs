//! The 3D pass: `renew_scene`'s engine picks the nodes, and a kernel does the arithmetic.

mod kernel;
mod lanes;

use renew_ecs::{Cursor, Entity, Store, World};
use renew_scene::engine::{Batch, ChildIndex, Engine, Space, Structure};
use renew_scene::{Parent, Propagated, SiblingOrder};

pub use kernel::Kernel;

use crate::affine::Affine;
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

/// Makes this world's [`update_globals`] start afresh, with the given kernel and engine.
pub fn configure(world: &mut World, kernel: Kernel, engine: Engine) {
    world.with_cache(|_, pass: &mut Pass| *pass = Pass { kernel, engine, ..Pass::default() });
}

#[derive(Default)]
struct Pass {
    kernel: Kernel,
    engine: Engine,
    cursors: [Cursor; 3],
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
        let structure = Structure { entities, parents: Some(parents), orders: Some(orders) };
        index.catch_up(structure);
        let inputs = [
            transforms.changes(&mut self.cursors[0]).into_slots(),
            shears.changes(&mut self.cursors[1]).into_slots(),
            ignoring.changes(&mut self.cursors[2]).into_slots(),
        ];
        let space = Locals { transforms, shears, ignoring, kernel: self.kernel };
        self.engine.run(&space, &inputs, structure, index, globals)
    }
}

/// All that says where a node sits under its parent.
struct Locals<'a> {
    transforms: &'a Store<Transform>,
    shears: &'a Store<Shear>,
    ignoring: &'a Store<IgnoreParentTransform>,
    kernel: Kernel,
}

impl Locals<'_> {
    #[inline(always)]
    fn transform(&self, slot: u32) -> &Transform {
        self.transforms.at(slot).map_or(&Transform::IDENTITY, |(_, transform)| transform)
    }

    #[inline]
    fn shear(&self, slot: u32) -> Option<&Shear> {
        let (owner, shear) = self.shears.at(slot)?;
        self.transforms.contains(owner).then_some(shear)
    }

    #[inline]
    fn matrix(&self, slot: u32) -> Affine {
        Affine::local(self.transform(slot), self.shear(slot))
    }
}

impl Space for Locals<'_> {
    type Local = Transform;
    type Global = GlobalTransform;

    const PLACEHOLDER: GlobalTransform = GlobalTransform::IDENTITY;
    const PASSES_THROUGH: bool = true;

    #[inline(always)]
    fn locals(&self) -> &Store<Transform> {
        self.transforms
    }

    #[inline]
    fn ignores_parent(&self, entity: Entity) -> bool {
        self.ignoring.contains(entity)
    }

    fn place<'a>(&self, batch: impl Batch<'a, GlobalTransform>) {
        self.kernel.place(self, batch);
    }

    /// A climb from one node passes the rest of the list, and then the nodes before it. Prefix and
    /// suffix products give every such climb in linear time.
    fn place_loop(&self, nodes: &[u32], mut write: impl FnMut(u32, GlobalTransform)) {
        let locals: Vec<Affine> = nodes.iter().map(|&slot| self.matrix(slot)).collect();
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
