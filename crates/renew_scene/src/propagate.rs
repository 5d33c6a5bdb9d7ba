use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use renew_ecs::bulk::{Batch, LANES};
use renew_ecs::{Cursor, Entities, Store, World};
use renew_fixed::{Angle, Rotor, add_saturations, isolate_saturations};
use renew_tree::{ChildIndex, Locals, Parent, Propagated, Propagator, SiblingOrder, Structure};

use crate::scaled_pass::{self, Scaled};
use crate::{Global, Local};

/// Reusable buffers for [`propagate`].
///
/// It holds only caches. Whatever was done to the stores since the last call, and even if they are
/// another world's, the result is that of a new `Scratch`; only the cost differs.
#[derive(Debug, Default)]
pub struct Scratch {
    pub(crate) index: ChildIndex,
    pub(crate) pass: Pass,
}

impl Scratch {
    /// Empty buffers, which the first call fills.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empty buffers, with a propagator that may be [tuned](Propagator::with_grain).
    pub fn with_propagator(propagator: Propagator) -> Self {
        Self { pass: Pass { propagator, ..Pass::default() }, ..Self::default() }
    }
}

/// Composes every [`Local`] into a [`Global`], parents first.
///
/// A child sits at `parent.translation + local.translation.rotate(parent.rotation)`, turned by the
/// sum of the two rotations. A living entity with no `Local` loses its `Global`; a dead entity's is
/// left alone. The [crate's manual](crate#contract) has the whole contract, loops included. For
/// nodes that are mirrored or resized, call [`propagate_scaled`](crate::propagate_scaled).
///
/// The cost follows the subtrees that changed since `scratch` last saw these stores, and is at most
/// linear in the entity slots ever used. Only globals that get a new value count as changed.
#[must_use = "the counts are how a caller learns of orphans and loops"]
pub fn propagate(
    scratch: &mut Scratch,
    entities: &Entities,
    parents: &Store<Parent>,
    locals: &Store<Local>,
    globals: &mut Store<Global>,
) -> Propagated {
    let structure = Structure::new(entities, parents, None);
    scratch.pass.run(structure, &mut scratch.index, locals, globals)
}

/// [`propagate`] on the stores of a world, which keeps the buffers.
///
/// While any entity has a [`Scale`](crate::Scale) it is [`propagate_scaled`](crate::propagate_scaled)
/// instead. Going from the one to the other costs a full pass.
pub fn propagate_world(world: &mut World) -> Propagated {
    world.with_cache(|world, index: &mut ChildIndex| {
        world.with_cache(|world, pass: &mut Pass| {
            if scaled_pass::is_needed(world) {
                return scaled_pass::run_on(world, index, pass);
            }
            let (entities, (parents, orders, locals, globals)) =
                world.stores::<(&Parent, &SiblingOrder, &Local, &mut Global)>();
            let structure = Structure::new(entities, parents, Some(orders));
            pass.run(structure, index, locals, globals)
        })
    })
}

#[derive(Debug, Default)]
pub(crate) struct Pass {
    pub(crate) propagator: Propagator,
    pub(crate) locals: Cursor,
    pub(crate) scaled: Scaled,
}

impl Pass {
    fn run(
        &mut self,
        structure: Structure<'_>,
        index: &mut ChildIndex,
        locals: &Store<Local>,
        globals: &mut Store<Global>,
    ) -> Propagated {
        let changes = [locals.changes(&mut self.locals).into_slots()];
        let plane = Plane { locals, saturations: AtomicU64::new(0) };
        let counts = self.propagator.run(&plane, &changes, structure, index, globals);
        if let saturations @ 1.. = plane.saturations.into_inner() {
            add_saturations(saturations);
        }
        counts
    }
}

struct Plane<'a> {
    locals: &'a Store<Local>,
    /// Those of every thread, for the caller's to be credited with.
    saturations: AtomicU64,
}

impl Plane<'_> {
    #[inline(always)]
    fn local(&self, slot: u32) -> &Local {
        self.locals.at(slot).map_or(&Local::IDENTITY, |(_, local)| local)
    }

    fn compose<'a>(&self, mut batch: impl Batch<'a, Global>) {
        let mut last = (Angle::ZERO, Rotor::IDENTITY);
        let mut locals = [&Local::IDENTITY; LANES];
        while let Some(block) = batch.next_block() {
            block.gather(self.locals, |at, local| locals[at] = local);
            batch.write(
                block,
                #[inline(always)]
                |at, _, parent| match parent {
                    Some(parent) => {
                        // Siblings share a sine and cosine.
                        if parent.rotation() != last.0 {
                            last = (parent.rotation(), Rotor::new(parent.rotation()));
                        }
                        parent.of_child_turned_by(last.1, locals[at])
                    }
                    None => Global::of_root(locals[at]),
                },
                Global::replace,
            );
        }
    }
}

impl Locals for Plane<'_> {
    type Local = Local;
    type Global = Global;

    const PLACEHOLDER: Global = Global::IDENTITY;
    const PASSES_THROUGH: bool = false;

    #[inline(always)]
    fn store(&self) -> &Store<Local> {
        self.locals
    }

    fn place<'a>(&self, batch: impl Batch<'a, Global>) {
        self.saturations.fetch_add(isolate_saturations(|| self.compose(batch)).1, Relaxed);
    }

    /// The member that the climb reached last is cut from its parent.
    fn place_loop(&self, nodes: &[u32], mut write: impl FnMut(u32, Global)) {
        let mut above: Option<Global> = None;
        for &slot in nodes.iter().rev() {
            let local = self.local(slot);
            let global = above.map_or(Global::of_root(local), |above| above.of_child(local));
            write(slot, global);
            above = Some(global);
        }
    }
}
