//! The pass for scenes with a [`Scale`]. It stands apart, so that the others pay nothing for it.

use std::mem;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use renew_ecs::bulk::{Batch, LANES};
use renew_ecs::{ChangedSlots, Cursor, Entities, Entity, Store, World};
use renew_fixed::{Angle, Rotor, add_saturations, isolate_saturations};
use renew_tree::{ChildIndex, Locals, Parent, Propagated, SiblingOrder, Structure};

use crate::pose::Pose;
use crate::propagate::Pass;
use crate::{Global, GlobalScale, Local, Scale, Scratch};

/// As [`propagate`](crate::propagate), for a scene in which nodes may have a [`Scale`].
///
/// A child's offset is [scaled](GlobalScale::apply) before it is turned, and below a mirror its
/// rotation is subtracted. Factors multiply, and round and saturate as `*` does. A node with no scale
/// on it or above it gets the bits that `propagate` gives, and no [`GlobalScale`].
#[must_use = "the counts are how a caller learns of orphans and loops"]
pub fn propagate_scaled(
    scratch: &mut Scratch,
    entities: &Entities,
    parents: &Store<Parent>,
    (locals, scales): (&Store<Local>, &Store<Scale>),
    globals: (&mut Store<Global>, &mut Store<GlobalScale>),
) -> Propagated {
    let structure = Structure::new(entities, parents, None);
    let Scratch { index, pass } = scratch;
    pass.run_scaled(structure, index, (locals, scales), globals)
}

/// Whether any node has a scale, or has yet to lose what one gave it.
#[inline]
pub(crate) fn is_needed(world: &World) -> bool {
    world.store::<Scale>().is_some_and(|scales| {
        !scales.is_empty() || world.store::<GlobalScale>().is_some_and(|left| !left.is_empty())
    })
}

pub(crate) fn run_on(world: &mut World, index: &mut ChildIndex, pass: &mut Pass) -> Propagated {
    let (entities, (parents, orders, locals, scales, globals, global_scales)) =
        world.stores::<(&Parent, &SiblingOrder, &Local, &Scale, &mut Global, &mut GlobalScale)>();
    let structure = Structure::new(entities, parents, Some(orders));
    pass.run_scaled(structure, index, (locals, scales), (globals, global_scales))
}

impl Pass {
    fn run_scaled(
        &mut self,
        structure: Structure<'_>,
        index: &mut ChildIndex,
        (locals, scales): (&Store<Local>, &Store<Scale>),
        (globals, global_scales): (&mut Store<Global>, &mut Store<GlobalScale>),
    ) -> Propagated {
        let Self { propagator, scaled, .. } = self;
        let changes = [
            locals.changes(&mut self.locals).into_slots(),
            scales.changes(&mut scaled.scales).into_slots(),
        ];
        let plane = ScaledPlane { locals, scales, saturations: AtomicU64::new(0) };
        let counts = propagator.run(&plane, &changes, structure, index, &mut scaled.poses);
        add_saturations(plane.saturations.into_inner());
        scaled.publish(structure.entities(), globals, global_scales);
        counts
    }
}

/// The pass places whole poses here, and then copies those that changed to the caller's two stores.
#[derive(Debug, Default)]
pub(crate) struct Scaled {
    poses: Store<Pose>,
    scales: Cursor,
    outputs: [Cursor; 4],
    /// The slots to copy although their poses may not have changed.
    doubtful: Vec<u32>,
}

impl Scaled {
    fn publish(
        &mut self,
        entities: &Entities,
        globals: &mut Store<Global>,
        scales: &mut Store<GlobalScale>,
    ) {
        let Self { poses, outputs: [placed, spawned, own_globals, own_scales], doubtful, .. } =
            self;
        let others = [
            entities.changes(spawned).into_slots(),
            globals.changes(own_globals).into_slots(),
            scales.changes(own_scales).into_slots(),
        ];
        if others.iter().any(ChangedSlots::is_reset) {
            doubtful.extend(0..entities.slot_count());
        } else {
            others.into_iter().for_each(|slots| doubtful.extend(slots));
        }
        poses.changes(placed).into_slots().for_each(|slot| match poses.at(slot) {
            Some((entity, pose)) => copy(entity, Some(pose), globals, scales),
            None => doubtful.push(slot),
        });
        for entity in doubtful.drain(..).filter_map(|slot| entities.at(slot)) {
            copy(entity, poses.get(entity), globals, scales);
        }
        let _own_writes = (globals.changes(own_globals), scales.changes(own_scales));
    }
}

#[inline(always)]
fn copy(
    entity: Entity,
    pose: Option<&Pose>,
    globals: &mut Store<Global>,
    scales: &mut Store<GlobalScale>,
) {
    set(globals, entity, pose.map(|pose| pose.global));
    set(scales, entity, pose.and_then(|pose| pose.scale.unless_identity()));
}

/// Writes only what differs.
#[inline(always)]
fn set<T: Copy + PartialEq>(store: &mut Store<T>, entity: Entity, value: Option<T>) {
    match (store.get(entity), value) {
        (None, None) => {}
        (Some(old), Some(new)) if *old == new => {}
        (Some(_), Some(new)) => store.get_mut(entity).into_iter().for_each(|old| *old = new),
        (None, Some(new)) => _ = store.overwrite(entity, new),
        (Some(_), None) => _ = store.remove(entity),
    }
}

struct ScaledPlane<'a> {
    locals: &'a Store<Local>,
    scales: &'a Store<Scale>,
    /// Those of every thread, for the caller's to be credited with.
    saturations: AtomicU64,
}

impl ScaledPlane<'_> {
    /// The scale of the node in a slot, and not one that an earlier occupant left.
    #[inline(always)]
    fn scale(&self, slot: u32) -> Option<&Scale> {
        let (owner, scale) = self.scales.at(slot)?;
        self.locals.contains(owner).then_some(scale)
    }

    fn compose<'a>(&self, mut batch: impl Batch<'a, Pose>) {
        let mut last = (Angle::ZERO, Rotor::IDENTITY);
        let mut locals = [&Local::IDENTITY; LANES];
        while let Some(block) = batch.next_block() {
            let mut scaled = 0_u64;
            block.gather(self.locals, |at, local| locals[at] = local);
            block.gather(self.scales, |at, _| scaled |= 1 << at);
            batch.write(
                block,
                #[inline(always)]
                |at, step, parent| {
                    let scale = if scaled >> at & 1 != 0 { self.scale(step.slot) } else { None };
                    let own = Pose::of_root(locals[at], scale);
                    let Some(parent) = parent else { return own };
                    if parent.global.rotation() != last.0 {
                        last = (parent.global.rotation(), Rotor::new(parent.global.rotation()));
                    }
                    parent.of_child_turned_by(last.1, &own)
                },
                |old, new: Pose| {
                    old.global.replace(new.global)
                        | (mem::replace(&mut old.scale, new.scale) != new.scale)
                },
            );
        }
    }
}

impl Locals for ScaledPlane<'_> {
    type Local = Local;
    type Global = Pose;

    const PLACEHOLDER: Pose = Pose::IDENTITY;
    const PASSES_THROUGH: bool = false;

    #[inline(always)]
    fn store(&self) -> &Store<Local> {
        self.locals
    }

    fn place<'a>(&self, batch: impl Batch<'a, Pose>) {
        self.saturations.fetch_add(isolate_saturations(|| self.compose(batch)).1, Relaxed);
    }

    /// It is cut where the plain pass cuts it.
    fn place_loop(&self, nodes: &[u32], mut write: impl FnMut(u32, Pose)) {
        let mut above: Option<Pose> = None;
        for &slot in nodes.iter().rev() {
            let local = self.locals.at(slot).map_or(&Local::IDENTITY, |(_, local)| local);
            let own = Pose::of_root(local, self.scale(slot));
            let pose = above.map_or(own, |above| above.of_child(&own));
            write(slot, pose);
            above = Some(pose);
        }
    }
}
