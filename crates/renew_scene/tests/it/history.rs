//! One long-lived `Scratch` against naive recomputation, whatever is done behind its back.

use std::collections::BTreeSet;

use proptest::prelude::*;
use renew_ecs::Cursor;
use renew_scene::{
    Entity, Fixed, Global, GlobalScale, Parent, Scale, Scratch, SiblingOrder, Store,
    propagate_scaled,
};
use renew_tree::{ChildIndex, Propagator, Structure};

use crate::scene::{Scene, at};

/// What to do, two picks among all the handles ever made, and a value.
type Edit = (u8, u16, u16, i8);

#[derive(Default)]
struct History {
    scene: Scene,
    saved: Scene,
    orders: Store<SiblingOrder>,
    handles: Vec<Entity>,
    allows_loops: bool,
}

impl History {
    fn new(nodes: usize, allows_loops: bool) -> Self {
        let mut history = Self { allows_loops, ..Self::default() };
        history.handles.push(history.scene.add(at(1, 2, 3), None));
        (0..nodes as u16).for_each(|n| history.apply((0, n - n % 3 * (n / 3), 0, n as i8)));
        history.saved = history.scene.clone();
        history
    }

    fn apply(&mut self, (kind, a, b, value): Edit) {
        let [a, b] = [a, b].map(|pick| usize::from(pick) % self.handles.len());
        let (a, b) = if self.allows_loops { (a, b) } else { (a.max(b), a.min(b)) };
        let (a, b, scene) = (self.handles[a], self.handles[b], &mut self.scene);
        let local = at(value.into(), 3, i32::from(value) * 7);
        match kind {
            0..12 => self.handles.push(scene.add(local, Some(a))),
            12..20 => _ = scene.entities.despawn(a),
            20..40 if a != b || self.allows_loops => _ = scene.parents.insert(a, Parent(b)),
            20..45 => _ = scene.parents.remove(a),
            45..58 => _ = scene.locals.insert(a, local),
            58..65 => {
                let some = self.handles.iter().rev().step_by(12 + usize::from(value as u8 / 4));
                for &entity in some {
                    scene.locals.get_mut(entity).into_iter().for_each(|held| *held = local);
                }
            }
            65..70 => _ = scene.locals.remove(a),
            70..78 => scene.locals.iter_mut().for_each(|(_, l)| l.rotation += local.rotation),
            78..81 => _ = scene.globals.overwrite(a, Global::IDENTITY),
            81..84 => _ = scene.globals.remove(a),
            84..92 => _ = self.orders.overwrite(a, SiblingOrder(u32::from(value as u8 % 4))),
            92 => _ = self.orders.remove(a),
            // A link to a handle that the next spawn in that slot will make.
            93 | 94 => scene.link(a, Entity::from_bits(b.to_bits() + (1 << 32))),
            95 => self.saved = scene.clone(),
            96 => std::mem::swap(scene, &mut self.saved),
            97 => scene.entities = self.saved.entities.clone(),
            98 => std::mem::swap(&mut scene.globals, &mut self.saved.globals),
            _ if value < 0 => std::mem::swap(&mut scene.parents, &mut self.saved.parents),
            _ => std::mem::swap(&mut scene.locals, &mut self.saved.locals),
        }
    }
}

fn frames() -> impl Strategy<Value = Vec<Vec<Edit>>> {
    let edit = (0..100_u8, any::<u16>(), any::<u16>(), any::<i8>());
    prop::collection::vec(prop::collection::vec(edit, 0..5), 60)
}

fn check(mut history: History, grain: usize, frames: Vec<Vec<Edit>>) {
    let mut scratch = Scratch::with_propagator(Propagator::with_grain(grain));
    for edits in frames {
        edits.into_iter().for_each(|edit| history.apply(edit));
        let scene = &mut history.scene;
        let (mut cursor, before) = (Cursor::new(), scene.globals.clone());
        let _ = scene.globals.changes(&mut cursor);

        let (want, counts) = scene.naive();
        assert_eq!(scene.propagate(&mut scratch), counts);
        let changed: BTreeSet<_> = scene.globals.changes(&mut cursor).map(|c| c.index).collect();
        for slot in 0..scene.entities.slot_count() {
            let is_changed = scene.globals.at(slot) != before.at(slot);
            assert_eq!(changed.contains(&slot), is_changed, "slot {slot}");
            match scene.entities.at(slot) {
                Some(entity) => assert_eq!(scene.global(entity).as_ref(), want.get(&entity)),
                None => assert!(!is_changed, "dead slot {slot}"),
            }
        }
    }
}

/// Scales are also written, left behind by the dead and swapped, and a plain pass comes between.
fn check_scaled(mut history: History, frames: &[Vec<Edit>]) {
    let mut scratch = Scratch::with_propagator(Propagator::with_grain(4));
    let [mut scales, mut other_scales] = [Store::new(), Store::new()];
    let [mut derived, mut other_derived] = [Store::new(), Store::new()];
    for edits in frames {
        for &edit @ (_, _, pick, value) in edits {
            history.apply(edit);
            let entity = history.handles[usize::from(pick) % history.handles.len()];
            let factor = Fixed::from_ratio(value.into(), 64);
            match pick % 23 {
                0..8 => {
                    _ = scales
                        .overwrite(entity, Scale { factor, flip_x: pick & 64 != 0, flip_y: false });
                }
                8..11 => _ = scales.remove(entity),
                11 => _ = derived.remove(entity),
                12 => _ = derived.overwrite(entity, GlobalScale::IDENTITY),
                13 => std::mem::swap(&mut scales, &mut other_scales),
                14 => std::mem::swap(&mut derived, &mut other_derived),
                15 => _ = history.scene.propagate(&mut scratch),
                _ => {}
            }
        }
        let Scene { entities, parents, locals, globals } = &mut history.scene;
        let counts = propagate_scaled(
            &mut scratch,
            entities,
            parents,
            (locals, &scales),
            (globals, &mut derived),
        );

        let (mut living, mut fresh) = (Store::new(), (Store::new(), Store::new()));
        for (entity, &scale) in scales.iter().filter(|it| entities.is_alive(it.0)) {
            living.overwrite(entity, scale);
        }
        let outputs = (&mut fresh.0, &mut fresh.1);
        assert_eq!(
            propagate_scaled(&mut Scratch::new(), entities, parents, (locals, &living), outputs),
            counts
        );
        for entity in entities.iter() {
            assert_eq!(
                (globals.get(entity), derived.get(entity)),
                (fresh.0.get(entity), fresh.1.get(entity))
            );
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(120))]

    #[test]
    fn incremental_pass_equals_naive(nodes in 0..90_usize, loops: bool, frames in frames()) {
        check(History::new(nodes, loops), 4, frames);
    }

    #[test]
    fn incremental_scaled_pass_equals_a_fresh_one(nodes in 0..60_usize, loops: bool, frames in frames()) {
        check_scaled(History::new(nodes, loops), &frames[..30]);
    }

    #[cfg(feature = "parallel")]
    #[test]
    fn threaded_pass_equals_naive(nodes in 20..90_usize, loops: bool, frames in frames()) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.install(|| check(History::new(nodes, loops), 4, frames));
    }

    #[test]
    fn child_index_equals_a_scan(nodes in 0..20_usize, frames in frames()) {
        let (mut history, mut index) = (History::new(nodes, true), ChildIndex::default());
        for edits in frames {
            let skips_sorting = edits.len() == 1;
            edits.into_iter().for_each(|edit| history.apply(edit));
            let (Scene { entities, parents, .. }, orders) = (&history.scene, &history.orders);
            let structure = Structure::new(entities, parents, Some(orders));
            if skips_sorting {
                index.update(structure);
                continue;
            }
            index.sort(structure);

            let mut sorted: Vec<Entity> = entities.iter().collect();
            sorted.sort_by_key(|&entity| orders.get(entity).copied().unwrap_or_default());
            let parent = |e| structure.parent(e).map(Entity::index);
            let under = |slot| sorted.iter().copied().filter(move |&e| parent(e) == slot);
            for slot in 0..entities.slot_count() {
                prop_assert_eq!(index.parent(slot), entities.at(slot).and_then(parent));
                prop_assert!(index.children(slot).eq(under(Some(slot)).map(Entity::index)));
                prop_assert_eq!(index.last_child(slot), index.children(slot).last());
            }
            let keyed = under(None).filter(|&root| orders.contains(root));
            prop_assert!(index.children(None).eq(keyed.map(Entity::index)));
            prop_assert_eq!(index.last_child(None), index.children(None).last());
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(8))]

    /// Large enough for dense blocks, with holes in them and parents on other pages, and for more
    /// changed subtrees than a search takes at once.
    #[test]
    fn large_scenes_equal_naive(
        nodes in 2_100..2_600_u16,
        is_tree: bool,
        hole_every in 3..200_usize,
        frames in frames(),
    ) {
        let mut history = History::new(0, false);
        for node in 0..nodes {
            let parent = if is_tree { node / 4 } else if node % 9 == 0 { 0 } else { node - node % 2 };
            history.apply((0, parent, 0, node as i8));
        }
        for &entity in history.handles.iter().step_by(hole_every) {
            history.scene.entities.despawn(entity);
        }
        history.saved = history.scene.clone();
        #[cfg(feature = "parallel")]
        let check = |history, grain, frames| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1 + hole_every % 3).build();
            pool.unwrap().install(|| check(history, grain, frames));
        };
        check(history, 500, frames);
    }
}
