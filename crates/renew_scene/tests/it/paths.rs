//! Scenes shaped to reach the paths of the planner that random histories seldom do.

use renew_fixed::saturations;
use renew_scene::{Angle, Entity, Fixed, Local, Scratch, Vec2};

use crate::scene::{Scene, at};

/// Roots, no two neighbours of which are placed alike.
fn roots(scene: &mut Scene, count: i32) -> Vec<Entity> {
    (0..count).map(|n| scene.add(at(n % 5 + 1, n % 3, n * 7), None)).collect()
}

/// Nodes that saturate once whenever they are placed, which tells how many a pass has placed.
fn bystanders(scene: &mut Scene, count: usize) {
    let far = scene.add(Local::new(Vec2::new(Fixed::MAX, Fixed::ZERO), Angle::ZERO), None);
    (0..count).for_each(|_| _ = scene.add(at(1, 0, 0), Some(far)));
}

/// Propagates, compares with the specification, and returns how many bystanders were placed.
#[track_caller]
fn check(scene: &mut Scene, scratch: &mut Scratch) -> u64 {
    let (want, counts) = scene.naive();
    let before = saturations();
    assert_eq!(scene.propagate(scratch), counts);
    let placed = saturations() - before;
    want.into_iter().for_each(|(node, global)| assert_eq!(scene.global(node), Some(global)));
    placed
}

#[test]
fn rows_may_have_their_parents_in_later_slots_and_pages() {
    let mut scene = Scene::default();
    let nodes = roots(&mut scene, 2_200);
    // Chains that run against the slots, all of which hang from the last node.
    for (at, pair) in nodes.windows(2).enumerate() {
        scene.link(pair[0], if at % 100 == 99 { nodes[2_199] } else { pair[1] });
    }
    check(&mut scene, &mut Scratch::new());
}

#[test]
fn a_change_with_more_branches_than_a_search_takes_at_once_places_only_itself() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let tree = roots(&mut scene, 1_500);
    (1..tree.len()).for_each(|at| scene.link(tree[at], tree[(at - 1) / 3]));
    bystanders(&mut scene, 6_000);
    assert_eq!(check(&mut scene, &mut scratch), 6_000);

    scene.locals.overwrite(tree[0], at(9, 9, 9));
    assert_eq!(check(&mut scene, &mut scratch), 0);
}

#[test]
fn nested_changes_and_new_orphans_place_only_themselves() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let chain = roots(&mut scene, 10);
    chain.windows(2).for_each(|pair| scene.link(pair[0], pair[1]));
    bystanders(&mut scene, 200);
    assert_eq!(check(&mut scene, &mut scratch), 200);

    [1, 2, 8].into_iter().for_each(|n| _ = scene.locals.overwrite(chain[n], at(9, 9, 9)));
    scene.locals.remove(chain[5]);
    assert_eq!(check(&mut scene, &mut scratch), 0);
}

/// In a pool of its own, since the global one has a single thread on a single core.
#[cfg(feature = "parallel")]
#[test]
fn saturations_of_workers_are_counted_once_on_the_calling_thread() {
    let mut scene = Scene::default();
    bystanders(&mut scene, 500);
    let mut scratch = Scratch::with_propagator(renew_tree::Propagator::with_grain(16));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert_eq!(pool.install(|| check(&mut scene, &mut scratch)), 500);
}

#[test]
fn edits_beside_an_unrelated_loop_place_only_themselves() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let [leaf, root, other, a, b, below] = roots(&mut scene, 6)[..] else { unreachable!() };
    [(a, b), (b, a), (below, a), (leaf, root)].into_iter().for_each(|(x, y)| scene.link(x, y));
    bystanders(&mut scene, 200);
    assert_eq!(check(&mut scene, &mut scratch), 200);

    // More of them than the plan of a full pass takes note of.
    for _ in 0..50 {
        scene.add(at(1, 2, 3), Some(root));
        assert_eq!(check(&mut scene, &mut scratch), 0);
    }
    scene.link(leaf, other);
    scene.entities.despawn(other);
    scene.locals.overwrite(below, at(9, 9, 9));
    assert_eq!(check(&mut scene, &mut scratch), 0);

    // The lowest slot below the loop decides where that is cut.
    scene.link(leaf, b);
    check(&mut scene, &mut scratch);
    scene.link(leaf, root);
    check(&mut scene, &mut scratch);
}
