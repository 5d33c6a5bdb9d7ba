use proptest::prelude::*;
use renew_ecs::Cursor;
use renew_scene::{
    Angle, Entities, Fixed, Global, Local, Parent, Scratch, Vec2, World, propagate_world,
};

use crate::scene::{Scene, at, counts};

#[test]
fn slot_order_does_not_decide() {
    let mut scene = Scene::default();
    let freed = [(); 2].map(|()| scene.entities.spawn());
    freed.iter().for_each(|&entity| _ = scene.entities.despawn(entity));
    let parent = scene.add(at(10, 0, 90), None);
    let child = scene.add(at(1, 0, 0), Some(parent));
    assert!(child.index() < parent.index());

    let mut scratch = Scratch::new();
    scene.propagate(&mut scratch);
    assert_eq!(scene.global(child), Some(at(10, 1, 90)));
    scene.locals.overwrite(parent, at(20, 0, 90));
    scene.propagate(&mut scratch);
    assert_eq!(scene.global(child), Some(at(20, 1, 90)));
}

#[test]
fn removing_only_the_parent_makes_a_root() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let parent = scene.add(at(10, 0, 0), None);
    let child = scene.add(at(1, 0, 0), Some(parent));
    assert_eq!(scene.propagate(&mut scratch), [2, 1, 0, 0]);
    scene.parents.remove(child);
    assert_eq!(scene.propagate(&mut scratch), [2, 2, 0, 0]);
    assert_eq!(scene.global(child), Some(at(1, 0, 0)));
}

#[test]
fn recycled_slot_does_not_adopt_orphans() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let parent = scene.add(at(10, 0, 0), None);
    let child = scene.add(at(1, 0, 0), Some(parent));
    scene.propagate(&mut scratch);
    scene.entities.despawn(parent);
    assert_eq!(scene.add(at(50, 0, 0), None).index(), parent.index());
    assert_eq!(scene.propagate(&mut scratch), [2, 1, 1, 0]);
    assert_eq!(scene.global(child), Some(at(1, 0, 0)));
}

#[test]
fn stale_global_stays_and_is_nobodys_parent() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let parent = scene.add(at(10, 0, 0), None);
    let child = scene.add(at(1, 0, 0), Some(parent));
    scene.propagate(&mut scratch);
    scene.entities.despawn(parent);
    scene.locals.overwrite(parent, at(99, 0, 0));
    assert_eq!(scene.propagate(&mut scratch), [1, 0, 1, 0]);
    assert_eq!([parent, child].map(|e| scene.global(e)), [at(10, 0, 0), at(1, 0, 0)].map(Some));
}

#[test]
fn parent_that_is_no_node_loses_its_global_and_orphans_its_child() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let top = scene.add(at(100, 0, 0), None);
    let parent = scene.add(at(10, 0, 0), Some(top));
    let child = scene.add(at(1, 0, 0), Some(parent));
    scene.propagate(&mut scratch);
    scene.locals.remove(parent);
    assert_eq!(scene.propagate(&mut scratch), [2, 1, 1, 0]);
    assert_eq!([parent, child].map(|e| scene.global(e)), [None, Some(at(1, 0, 0))]);
}

#[test]
fn matching_handle_from_another_allocator_is_obeyed() {
    let mut scene = Scene::default();
    scene.add(at(10, 0, 0), None);
    let child = scene.add(at(1, 0, 0), Some(Entities::new().spawn()));
    scene.propagate(&mut Scratch::new());
    assert_eq!(scene.global(child), Some(at(11, 0, 0)));
}

#[test]
fn loop_is_cut_at_the_member_that_the_climb_reaches_last() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let low = scene.entities.spawn();
    let [a, b, c] = [1, 10, 100].map(|x| scene.add(at(x, 0, 0), None));
    [(a, b), (b, c), (c, a)].into_iter().for_each(|(child, parent)| scene.link(child, parent));
    let placed = |scene: &Scene, xs: [i32; 3]| {
        assert_eq!([a, b, c].map(|e| scene.global(e)), xs.map(|x| Some(at(x, 0, 0))));
    };
    assert_eq!(scene.propagate(&mut scratch), [3, 0, 0, 1]);
    placed(&scene, [111, 110, 100]);

    // A leaf in a lower slot seeds the climb, which now enters by `b` and reaches `a` last.
    scene.locals.overwrite(low, Local::IDENTITY);
    scene.link(low, b);
    assert_eq!(scene.propagate(&mut scratch), [4, 0, 0, 1]);
    placed(&scene, [1, 111, 101]);
}

#[test]
fn one_moved_leaf_changes_one_global() {
    let (mut scene, mut scratch) = (Scene::default(), Scratch::new());
    let mut nodes = vec![scene.add(at(1, 0, 5), None)];
    (0..99_999).for_each(|i| nodes.push(scene.add(at(1, 0, 5), Some(nodes[i / 4]))));
    scene.propagate(&mut scratch);
    let mut cursor = Cursor::new();
    assert_eq!(scene.globals.changes(&mut cursor).count(), 100_000);

    scene.locals.overwrite(nodes[77_777], at(2, 0, 0));
    assert_eq!(scene.propagate(&mut scratch), [100_000, 1, 0, 0]);
    assert_eq!(scene.globals.changes(&mut cursor).map(|c| c.index).collect::<Vec<_>>(), [77_777]);
}

#[test]
fn million_deep_chain_turns_exactly_on_a_small_stack() {
    let run = || {
        let (mut scene, step) =
            (Scene::default(), Local::new(Vec2::ZERO, Angle::from_bits(12_345)));
        let leaf = (0..1_000_000).fold(None, |parent, _| Some(scene.add(step, parent)));
        scene.propagate(&mut Scratch::new());
        scene.global(leaf?)
    };
    let leaf =
        std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
    assert_eq!(leaf.unwrap().rotation.to_bits(), 12_345_u32.wrapping_mul(1_000_000));
}

#[test]
fn translation_saturates_and_is_counted_on_the_calling_thread() {
    let mut scene = Scene::default();
    let far = Local::new(Vec2::new(Fixed::MAX, Fixed::ZERO), Angle::ZERO);
    let root = scene.add(far, None);
    let children: Vec<_> = (0..40_000).map(|_| scene.add(at(1, 0, 0), Some(root))).collect();
    let before = renew_fixed::saturations();
    scene.propagate(&mut Scratch::new());
    assert_eq!(renew_fixed::saturations() - before, 40_000);
    assert!(children.iter().all(|&child| scene.global(child) == Some(far)));
}

#[test]
fn world_keeps_its_own_scratch() {
    let mut world = World::new();
    let [parent, child] = [(); 2].map(|()| world.spawn());
    world.insert(parent, at(10, 0, 180)).unwrap();
    world.insert(child, at(1, 0, 0)).unwrap();
    world.insert(child, Parent(parent)).unwrap();
    let place = |world: &World| world.get::<Global>(child).map(Global::translation);
    assert_eq!(counts(propagate_world(&mut world)), [2, 1, 0, 0]);
    assert_eq!(place(&world), Some(Vec2::from_ints(9, 0)));
    world.despawn(parent);
    assert_eq!(counts(propagate_world(&mut world)), [1, 0, 1, 0]);
    assert_eq!(place(&world), Some(Vec2::from_ints(1, 0)));
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn relabelling_keeps_every_bit(
        shape in prop::collection::vec((any::<prop::sample::Index>(), any::<[i16; 3]>()), 40),
        slots in Just((0..40).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let build = |slots: &[usize]| {
            let mut scene = Scene::default();
            let handles: Vec<_> = slots.iter().map(|_| scene.entities.spawn()).collect();
            for (node, (parent, [x, y, turn])) in shape.iter().enumerate() {
                let entity = handles[slots[node]];
                scene.locals.overwrite(entity, at((*x).into(), (*y).into(), (*turn).into()));
                if let Some(parent) = parent.index(node + 1).checked_sub(1) {
                    scene.link(entity, handles[slots[parent]]);
                }
            }
            scene.propagate(&mut Scratch::new());
            slots.iter().map(|&slot| scene.global(handles[slot]).unwrap()).collect::<Vec<_>>()
        };
        prop_assert_eq!(build(&slots), build(&(0..40).collect::<Vec<_>>()));
    }
}
