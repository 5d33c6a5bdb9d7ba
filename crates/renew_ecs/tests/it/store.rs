use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use renew_ecs::{Cursor, Entities, Entity, Store};

fn handle(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index))
}

fn changed<T>(store: &Store<T>, cursor: &mut Cursor) -> Vec<u32> {
    store.changes(cursor).map(|change| change.index).collect()
}

#[test]
fn freed_slots_return_newest_first() {
    let mut entities = Entities::new();
    let [a, _, c] = [(); 3].map(|()| entities.spawn());
    assert!(entities.despawn(a) && entities.despawn(c));
    assert!(!entities.despawn(a));
    assert_eq!([(); 3].map(|()| entities.spawn()), [handle(2, 2), handle(0, 2), handle(3, 1)]);
}

#[test]
fn recycled_slot_inherits_nothing_and_stale_handle_touches_nothing() {
    let (old, new) = (handle(0, 1), handle(0, 2));
    let mut store = Store::new();
    store.insert(old, "old").unwrap();
    assert_eq!(store.get(new), None);
    assert_eq!(store.insert(new, "new"), Ok(None));

    assert_eq!(store.insert(old, "late").unwrap_err().to_string(), "entity 0v1 is not alive");
    assert_eq!(store.get_mut(old), None);
    assert_eq!(store.remove(old), None);
    assert_eq!(store.get(new), Some(&"new"));
}

#[test]
fn handles_that_no_allocator_makes_store_nothing() {
    let mut store = Store::new();
    for forged in [Entity::NULL, handle(5, 0), handle(u32::MAX, 1)] {
        assert!(store.insert(forged, 'a').is_err());
        store.overwrite(forged, 'a');
    }
    assert!(store.is_empty());
}

#[test]
fn cursor_on_a_clone_or_a_stranger_sees_everything() {
    let mut store = Store::new();
    store.overwrite(handle(3, 1), 'a');
    let mut cursor = Cursor::new();
    assert!(store.changes(&mut cursor).is_reset());
    assert_eq!(changed(&store, &mut cursor), [0; 0]);

    for other in [store.clone(), store.clone()] {
        let changes = other.changes(&mut cursor);
        assert!(changes.is_reset());
        assert_eq!(changes.count(), 1);
    }
}

#[test]
fn values_larger_than_a_page_take_one_slot_each() {
    let mut store = Store::new();
    store.overwrite(handle(1_000_000, 1), [7_u8; 70_000]);
    assert_eq!(store.iter_mut().map(|(entity, _)| entity.index()).collect::<Vec<_>>(), [1_000_000]);
    let chunked = store.chunks_mut().flatten().map(|(entity, _)| entity.index());
    assert_eq!(chunked.collect::<Vec<_>>(), [1_000_000]);
}

#[derive(Clone, Debug)]
enum Op {
    Insert(Entity, u8),
    Overwrite(Entity, u8),
    Write(Entity, u8),
    Remove(Entity),
    WriteFirst(usize),
    WriteRest(usize),
    WriteChunks(usize),
    Read(usize),
}

fn op() -> impl Strategy<Value = Op> {
    // Around the edges of groups, pages and shelves.
    let index = (prop::sample::select(vec![0, 30, 1022, 32_766, 200_000]), 0..4_u32);
    let entity =
        (index, 0..4_u32).prop_map(|((base, up), generation)| handle(base + up, generation));
    (entity, any::<u8>(), 0..10, 0..3_usize).prop_map(|(entity, value, kind, n)| match kind {
        0 | 1 => Op::Insert(entity, value),
        2 => Op::Overwrite(entity, value),
        3 => Op::Write(entity, value),
        4 | 5 => Op::Remove(entity),
        6 if value < 128 => Op::WriteFirst(n),
        6 => Op::WriteRest(n),
        7 => Op::WriteChunks(usize::from(value % 16)),
        _ => Op::Read(n),
    })
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn store_and_cursors_agree_with_a_plain_map(ops in prop::collection::vec(op(), 0..150)) {
        let mut store = Store::new();
        let mut model: BTreeMap<u32, (Entity, u8)> = BTreeMap::new();
        let mut readers = [(); 3].map(|()| (Cursor::new(), BTreeSet::new()));
        for op in ops {
            let held = |e: Entity| model.get(&e.index()).filter(|slot| slot.0 == e).map(|slot| slot.1);
            let mut written = Vec::new();
            match op {
                Op::Insert(e, value) => {
                    let superseded = model.get(&e.index()).is_some_and(|slot| slot.0 > e);
                    let accepted = e.generation() > 0 && !superseded;
                    prop_assert_eq!(store.insert(e, value).ok(), accepted.then(|| held(e)));
                    written.extend(accepted.then_some((e, Some(value))));
                }
                Op::Overwrite(e, value) => {
                    prop_assert_eq!(store.overwrite(e, value), held(e));
                    written.extend((e.generation() > 0).then_some((e, Some(value))));
                }
                Op::Write(e, value) => {
                    prop_assert_eq!(store.get_mut(e).map(|v| std::mem::replace(v, value)), held(e));
                    written.extend(held(e).map(|_| (e, Some(value))));
                }
                Op::Remove(e) => {
                    prop_assert_eq!(store.remove(e), held(e));
                    written.extend(held(e).map(|_| (e, None)));
                }
                Op::WriteFirst(count) => {
                    store.iter_mut().take(count).for_each(|(_, value)| *value ^= 1);
                    written.extend(model.values().take(count).map(|&(e, value)| (e, Some(value ^ 1))));
                }
                Op::WriteRest(first) => {
                    let mut values = store.iter_mut();
                    values.by_ref().take(first).for_each(|(_, value)| *value ^= 1);
                    values.for_each(|(entity, value)| *value ^= entity.index() as u8);
                    let flip = |at, e: Entity| if at < first { 1 } else { e.index() as u8 };
                    let all = model.values().enumerate();
                    written.extend(all.map(|(at, &(e, value))| (e, Some(value ^ flip(at, e)))));
                }
                Op::WriteChunks(count) => {
                    store.chunks_mut().flatten().take(count).for_each(|(_, value)| *value ^= 2);
                    written.extend(model.values().take(count).map(|&(e, value)| (e, Some(value ^ 2))));
                }
                Op::Read(reader) => {
                    let (cursor, pending) = &mut readers[reader];
                    let got = store.changes(cursor).map(|c| (c.index, c.occupant.map(|(e, v)| (e, *v))));
                    let want = std::mem::take(pending).into_iter().map(|i| (i, model.get(&i).copied()));
                    prop_assert_eq!(got.collect::<Vec<_>>(), want.collect::<Vec<_>>());
                }
            }
            for (e, value) in written {
                match value {
                    Some(value) => model.insert(e.index(), (e, value)),
                    None => model.remove(&e.index()),
                };
                readers.iter_mut().for_each(|(_, pending)| _ = pending.insert(e.index()));
            }
            prop_assert_eq!(store.len(), model.len());
        }
        prop_assert!(store.iter().map(|(e, value)| (e, *value)).eq(model.into_values()));
    }
}
