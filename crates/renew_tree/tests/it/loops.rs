use std::cell::Cell;

use proptest::prelude::*;
use renew_tree::{Parent, World, climb, find_loops, parent_loops};

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn loops_equal_those_of_a_climb_from_each_start(
        parents in prop::collection::vec(prop::option::weighted(0.9, 0..12_u32), 12),
        starts in prop::collection::vec(0..12_u32, 0..8),
    ) {
        let parent = |at: u32| parents[at as usize];
        let mut wanted: Vec<Vec<u32>> = Vec::new();
        for &start in &starts {
            let entry = climb(Some(start), parent).last().and_then(parent);
            if entry.is_some_and(|entry| !wanted.concat().contains(&entry)) {
                wanted.push(climb(entry, parent).collect());
            }
        }
        prop_assert_eq!(find_loops(starts, parent), wanted);
    }
}

#[test]
fn no_index_is_climbed_twice() {
    let steps = Cell::new(0);
    let parent = |at: u32| {
        steps.set(steps.get() + 1);
        at.checked_sub(1)
    };
    assert!(find_loops(0..5_000, parent).is_empty());
    assert_eq!(steps.get(), 5_000);
}

#[test]
fn a_link_to_the_dead_closes_no_loop() {
    let mut world = World::new();
    let [a, b, own] = [(); 3].map(|()| world.spawn());
    for (child, parent) in [(a, b), (b, a), (own, own)] {
        world.insert(child, Parent(parent)).unwrap();
    }
    assert_eq!(parent_loops(&world), [vec![a, b], vec![own]]);

    world.despawn(b);
    let heir = world.spawn();
    world.insert(heir, Parent(a)).unwrap();
    assert_eq!(parent_loops(&world), [[own]]);
}
