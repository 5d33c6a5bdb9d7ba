use proptest::prelude::*;
use renew_ecs::Cursor;
use renew_tree::{Parent, SiblingOrder, World, set_sibling_index, sibling_index};

/// Inserts a key at `place`, and returns how many were written.
fn insert(keys: &mut Vec<SiblingOrder>, place: usize) -> usize {
    keys.insert(place, SiblingOrder(0));
    let keyed = |at: usize| (at, keys[at]);
    let (before, after) = ((0..place).rev().map(keyed), (place + 1..keys.len()).map(keyed));
    let written = SiblingOrder::between(before, place, after);
    written.iter().for_each(|&(at, key)| keys[at] = key);
    written.len()
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn a_new_key_lies_strictly_between_its_neighbours(
        mut keys in prop::collection::vec(prop_oneof![0..9_u32, any::<u32>(), !8_u32..], 0..30),
        places in prop::collection::vec(0..40_usize, 40),
    ) {
        keys.sort_unstable();
        let mut keys: Vec<_> = keys.into_iter().map(SiblingOrder).collect();
        for place in places {
            let place = place.min(keys.len());
            insert(&mut keys, place);
            prop_assert!(keys.is_sorted());
            prop_assert_eq!(keys.iter().filter(|&&key| key == keys[place]).count(), 1);
        }
    }
}

#[test]
fn filling_one_spot_rewrites_few_keys_for_each() {
    let mut keys: Vec<_> = SiblingOrder(0).spaced(2_000).collect();
    let written: usize = (0..2_000).map(|_| insert(&mut keys, 1_000)).sum();
    assert!(keys.is_sorted_by(|a, b| a < b));
    assert!(written < 2_000 * 20, "{written}");
}

#[test]
fn spaced_keys_close_up_at_the_end_of_the_range() {
    let after = |key: u32, count| Vec::from_iter(SiblingOrder(key).spaced(count).map(|it| it.0));
    assert_eq!(after(!99, 4), [!89, !79, !69, !59]);
    assert_eq!(after(!2, 3), [!1, !0, !0]);
}

#[test]
fn a_move_among_ten_thousand_spaced_siblings_rewrites_one_key() {
    let (mut world, mut cursor) = (World::new(), Cursor::new());
    let parent = world.spawn();
    let mut children = Vec::new();
    for key in SiblingOrder(0).spaced(10_000) {
        let child = world.spawn();
        world.insert(child, Parent(parent)).unwrap();
        world.insert(child, key).unwrap();
        children.push(child);
    }
    let _ = world.changes::<SiblingOrder>(&mut cursor);
    for (child, place) in [(17, 5_000), (9_999, 0), (3, 9_999), (4, 5_000)] {
        set_sibling_index(&mut world, children[child], place).unwrap();
        assert_eq!(sibling_index(&world, children[child]), Some(place));
        assert_eq!(world.changes::<SiblingOrder>(&mut cursor).count(), 1);
    }
}
