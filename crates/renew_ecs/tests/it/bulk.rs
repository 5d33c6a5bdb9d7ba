//! Batches against a loop over an array.

use std::collections::BTreeSet;

use proptest::prelude::*;
use renew_ecs::bulk::{Batch, LANES, Partition, Step, slice_batch};
use renew_ecs::{Cursor, Entity, Store};

const SLOTS: u32 = 2_500;

/// With a large `N`, a page is shorter than a block.
type Value<const N: usize> = [u32; N];

fn filled<const N: usize>(hole_every: u32) -> Store<Value<N>> {
    let mut store = Store::new();
    for slot in (0..SLOTS).filter(|slot| slot % hole_every != 0) {
        store.overwrite(Entity::from_bits(1 << 32 | u64::from(slot)), [slot % 7; N]);
    }
    store
}

fn derive(input: u32, source: Option<u32>) -> u32 {
    (input + source.map_or(0, |source| 3 * source + 1)) % 7
}

fn write<'a, const N: usize, const M: usize>(
    mut batch: impl Batch<'a, Value<N>>,
    inputs: &Store<Value<M>>,
) {
    while let Some(block) = batch.next_block() {
        let mut lanes = [0; LANES];
        block.gather(inputs, |lane, input| lanes[lane] = input[0]);
        batch.write(
            block,
            |lane, _, source| derive(lanes[lane], source.map(|source| source[0])),
            |held, new| std::mem::replace(&mut held[0], new) != new,
        );
    }
}

/// Writes `parts` one after another, and then on threads, and compares both with the plain loop.
fn check<const N: usize, const M: usize>(parts: &[Vec<Step>], hole_every: u32) {
    let (start, inputs) = (filled::<N>(hole_every), filled::<M>(hole_every));
    let values = |store: &Store<Value<N>>| -> Vec<_> {
        (0..SLOTS + 2_000).map(|slot| store.at(slot).map(|(_, value)| value[0])).collect()
    };
    let (mut wanted, mut changed) = (values(&start), BTreeSet::new());
    for &Step { slot, source } in parts.iter().flatten() {
        let new = derive(slot % 7, wanted.get(source as usize).copied().flatten());
        if let Some(held) = wanted[slot as usize].as_mut().filter(|held| **held != new) {
            *held = new;
            changed.insert(slot);
        }
    }

    for is_threaded in [false, true] {
        let (mut store, mut cursor) = (start.clone(), Cursor::new());
        let _ = store.changes(&mut cursor);
        if is_threaded {
            let partition = Partition::new(parts.to_vec()).unwrap();
            std::thread::scope(|scope| {
                for batch in store.batches(&partition, &inputs) {
                    scope.spawn(|| write(batch, &inputs));
                }
            });
        } else {
            parts.iter().for_each(|steps| write(store.batch(steps, &inputs), &inputs));
        }
        assert_eq!(values(&store), wanted);
        assert!(store.changes(&mut cursor).into_slots().eq(changed.iter().copied()));
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn batches_equal_a_plain_loop(
        run in prop::sample::select(vec![1, 5, 40, 64, 700]),
        hole_every in 2..300_u32,
        reaches in prop::collection::vec(prop_oneof![0..8_usize, 0..2_000_usize], 97),
    ) {
        // Runs of slots go to three parts in turn, and to none. Some are past the store's end.
        let owner = |slot: u32| (slot / run % 4) as usize;
        let mut parts = vec![Vec::<Step>::new(); 3];
        for (slot, &reach) in (0..SLOTS + 2_000).zip(reaches.iter().cycle()) {
            let Some(part) = parts.get_mut(owner(slot)) else { continue };
            let earlier = part.iter().rev().nth(reach).map(|step| step.slot);
            let unwritten = Some(reach as u32).filter(|&slot| owner(slot) == 3);
            part.push(Step::new(slot, unwritten.or(earlier)));
        }
        check::<1, 1>(&parts, hole_every);
        check::<1, 300>(&parts, hole_every);
        check::<300, 1>(&parts, hole_every);
    }
}

#[test]
fn steps_may_repeat_a_slot() {
    let again = |slot| [Step::new(slot, Some(slot + 1)); 2];
    check::<1, 1>(&[(1..200).flat_map(again).collect()], SLOTS);
}

#[test]
fn parts_that_overlap_are_refused() {
    let overlap = |a: (u32, Option<u32>), b: (u32, Option<u32>)| {
        let parts = [a, b].map(|(slot, source)| vec![Step::new(slot, source)]);
        Partition::new(parts.into()).err().map(|error| error.slot)
    };
    assert_eq!(overlap((4, None), (4, None)), Some(4));
    assert_eq!(overlap((4, None), (5, Some(4))), Some(4));
    assert_eq!(overlap((4, Some(5)), (5, None)), Some(5));
    assert_eq!(overlap((4, Some(3)), (5, Some(3))), None);
}

#[test]
fn blocks_of_roots_equal_a_plain_loop() {
    let roots = |slots: std::ops::Range<u32>| slots.map(|slot| Step::new(slot, None));
    let mut steps = Vec::from_iter(roots(0..1_100).chain(roots(1_130..SLOTS + 200)));
    (steps[70].source, steps[140].slot) = (3, 141);
    check::<1, 1>(&[steps], 9);
}

#[test]
fn slice_is_written_in_order_and_within_its_range() {
    let steps = Vec::from_iter((0..150).rev().map(|slot| Step::new(slot, Some(slot + 1))));
    let mut values = [0; 100];
    let mut batch = slice_batch(&mut values, &steps, &[(); 0]);
    while let Some(block) = batch.next_block() {
        let replace = |held: &mut u32, new| std::mem::replace(held, new) != new;
        batch.write(block, |_, _, source| source.map_or(1, |source| source + 1), replace);
    }
    drop(batch);
    assert!(values.into_iter().eq((1..=100).rev()));
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn lists_of_handles_equal_one_at_a_time(
        runs in prop::collection::vec((0..SLOTS, 0..150_u32), 0..4),
        stray in (0..600_usize, 0..3_u64, 0..2_u32),
    ) {
        let handle = |generation: u64, slot: u32| Entity::from_bits(generation << 32 | u64::from(slot));
        let slots = runs.into_iter().flat_map(|(first, len)| first..first + len);
        let mut entities = Vec::from_iter(slots.map(|slot| handle(1, slot)));
        if let Some(entity) = entities.get_mut(stray.0) {
            *entity = handle(stray.1, entity.index() + stray.2);
        }
        let (mut plain, mut cursor) = (filled::<1>(700), Cursor::new());
        let mut store = plain.clone();
        let _ = store.changes(&mut cursor);
        let missing = entities.iter().position(|&entity| !plain.contains(entity));
        let (outcome, reached) = (missing.map_or(Ok(()), Err), &entities[..missing.unwrap_or(entities.len())]);

        let mut seen = Vec::new();
        prop_assert_eq!(store.get_each(&entities, |at, value| seen.push((at, value))), outcome);
        prop_assert!(seen.into_iter().eq(reached.iter().flat_map(|&it| plain.get(it)).enumerate()));

        prop_assert_eq!(store.get_each_mut(&entities, |at, value| value[0] += at as u32), outcome);
        (0..).zip(reached).for_each(|(at, &entity)| plain.get_mut(entity).unwrap()[0] += at);
        prop_assert!(store == plain);
        let written = BTreeSet::from_iter(reached.iter().map(|entity| entity.index()));
        prop_assert!(store.changes(&mut cursor).into_slots().eq(written));
    }
}
