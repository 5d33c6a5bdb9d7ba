use proptest::prelude::*;
use renew_tree::{Forest, climb};

const SLOTS: u32 = 9;

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn forest_equals_a_list_of_links(
        edits in prop::collection::vec((0..6_u8, 0..SLOTS, prop::option::of(0..SLOTS)), 80),
    ) {
        let mut forest = Forest::new();
        // Each attached slot with its parent, siblings in their order.
        let mut links: Vec<(u32, Option<u32>)> = Vec::new();
        for (kind, slot, other) in edits {
            if kind == 0 {
                forest.sort_children(other, |slot| slot % 3);
                links.sort_by_key(|&(slot, up)| (up == other).then_some((slot % 3, slot)));
            } else {
                links.retain(|link| link.0 != slot);
                if kind == 1 {
                    forest.detach(slot);
                } else {
                    forest.attach(slot, other);
                    links.push((slot, other));
                }
            }

            for parent in (0..=SLOTS).map(Some).chain([None]) {
                let children = links.iter().filter(|link| link.1 == parent).map(|link| link.0);
                prop_assert!(forest.children(parent).eq(children.clone()));
                prop_assert_eq!(forest.last_child(parent), children.clone().next_back());
            }
            for slot in 0..=SLOTS {
                let link = links.iter().find(|link| link.0 == slot);
                prop_assert_eq!(forest.is_attached(slot), link.is_some());
                prop_assert_eq!(forest.parent(slot), link.and_then(|link| link.1));
                let above = |it| climb(Some(it), |it| forest.parent(it)).skip(1);
                let mut below: Vec<_> = forest.descendants(slot).collect();
                below.sort_unstable();
                prop_assert!((0..SLOTS).filter(|&it| above(it).any(|up| up == slot)).eq(below));
            }
        }
    }
}
