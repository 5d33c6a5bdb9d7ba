//! Names, relatives and visibility, on sound scenes and on malformed ones.

use hierarchy::glam::{Mat4, Vec3};
use hierarchy::{
    GlobalTransform, IgnoreParentTransform, Name, Parent, SceneGraph, Transform, Transient,
    Visibility, World,
};

use crate::support::{local, looped, named, node, stale};

#[test]
fn spawn_named_gives_a_name_and_the_identity_in_a_bare_world() {
    let mut world = World::new();
    let entity = hierarchy::spawn_named(&mut world, "lamp");
    assert_eq!(hierarchy::name_of(&world, entity), "lamp");
    assert_eq!(local(&world, entity), Transform::IDENTITY);
    assert_eq!(hierarchy::roots(&world), [entity]);
    assert!(hierarchy::children(&world, entity).is_empty());
}

#[test]
fn stale_handle_has_nothing_even_when_its_slot_is_reused() {
    let mut scene = SceneGraph::new();
    let root = scene.spawn_named("root");
    let gone = stale(&mut scene);
    let heir = node(&mut scene, Some(root), Transform::from_xyz(1.0, 2.0, 3.0));
    named(&mut scene, Some(heir), "leaf");
    assert_eq!(heir.index(), gone.index());

    assert_eq!(scene.name_of(gone), "");
    assert_eq!(scene.parent_of(gone), None);
    assert_eq!(scene.ancestors_count(gone), 0);
    assert_eq!(scene.sibling_index(gone), None);
    assert_eq!(scene.global_matrix(gone), Mat4::IDENTITY);
    assert_eq!(scene.find_descendant(gone, "leaf", true), None);
    assert_eq!(scene.find_by_path(Some(gone), ""), None);
    assert!(scene.children_all(gone).is_empty() && scene.descendants(gone).is_empty());
    assert!(!scene.is_visible(gone) && !scene.is_ancestor(root, gone));
    assert_eq!(scene.despawn_recursive(gone), 0);
    assert_eq!(scene.entities().len(), 3);
}

#[test]
fn dangling_link_ends_a_chain_like_a_root() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, Transform::from_xyz(5.0, 0.0, 0.0));
    let orphan = node(&mut scene, Some(parent), Transform::from_xyz(1.0, 0.0, 0.0));
    scene.despawn(parent);
    let heir = scene.spawn();

    assert_eq!(scene.parent_of(orphan), None);
    assert_eq!(scene.roots(), [heir, orphan]);
    assert_eq!(scene.world_position(orphan), Vec3::X);
    assert!(scene.children(heir).is_empty());
    assert!(scene.set_parent(heir, Some(orphan)));
    assert!(scene.set_parent(orphan, None));
    assert_eq!(scene.get::<Parent>(orphan), None);
}

#[test]
fn transient_entities_are_left_out_of_children_and_roots_only() {
    let mut scene = SceneGraph::new();
    let root = scene.spawn_named("root");
    let [gizmo, child] = ["gizmo", "child"].map(|name| named(&mut scene, Some(root), name));
    let grid = scene.spawn();
    scene.insert(gizmo, Transient).unwrap();
    scene.insert(grid, Transient).unwrap();

    assert_eq!(scene.children(root), [child]);
    assert_eq!(scene.roots(), [root]);
    assert_eq!(scene.children_all(root), [gizmo, child]);
    assert_eq!(scene.descendants(root), [gizmo, child]);
    assert_eq!(scene.despawn_recursive(root), 3);
    assert!(scene.entities().iter().eq([grid]));
}

#[test]
fn children_sees_a_directly_written_parent_at_once() {
    let mut scene = SceneGraph::new();
    let [a, b] = ["a", "b"].map(|name| scene.spawn_named(name));
    let child = named(&mut scene, Some(a), "child");
    assert_eq!(scene.children(a), [child]);
    scene.get_mut::<Parent>(child).unwrap().0 = b;
    assert_eq!((scene.children(a), scene.children(b)), (vec![], vec![child]));
}

#[test]
fn names_match_exactly_and_need_not_be_unique() {
    let mut scene = SceneGraph::new();
    let outer = scene.spawn_named("wheel");
    let hub = named(&mut scene, Some(outer), "Wheel");
    let inner = named(&mut scene, Some(hub), "wheel");
    let unnamed = scene.spawn();

    assert_eq!(scene.find_by_name("wheel"), Some(outer));
    assert_eq!(scene.find_all_by_name("wheel"), [outer, inner]);
    assert_eq!(scene.find_descendant(outer, "wheel", true), Some(outer));
    assert_eq!(scene.find_descendant(outer, "wheel", false), Some(inner));
    assert_eq!(scene.find_descendant(inner, "Wheel", true), None);
    assert_eq!((scene.name_of(unnamed), scene.find_by_name("")), ("", None));
    scene.insert(outer, Name::new("tyre")).unwrap();
    assert_eq!(scene.find_by_name("wheel"), Some(inner));
}

#[test]
fn path_tries_every_sibling_of_the_same_name() {
    let mut scene = SceneGraph::new();
    let body = scene.spawn_named("body");
    let [left, right] = ["arm"; 2].map(|name| named(&mut scene, Some(body), name));
    let hand = named(&mut scene, Some(right), "hand");

    assert_eq!(scene.find_by_path(Some(body), "arm"), Some(left));
    assert_eq!(scene.find_by_path(Some(body), "arm/hand"), Some(hand));
    assert_eq!(scene.find_by_path(None, "/body/arm/hand/"), Some(hand));
    assert_eq!(scene.find_by_path(Some(body), ""), Some(body));
    assert_eq!(scene.find_by_path(Some(body), "hand"), None);
    assert_eq!(scene.find_by_path(None, "arm"), None);
}

#[test]
fn every_query_ends_on_a_loop() {
    let mut scene = SceneGraph::new();
    let [a, b, c] = looped(&mut scene);
    for (entity, x) in [(a, 1.0), (b, 10.0), (c, 100.0)] {
        scene.insert(entity, Transform::from_xyz(x, 0.0, 0.0)).unwrap();
    }

    assert_eq!([a, b, c].map(|entity| scene.ancestors_count(entity)), [1, 1, 2]);
    assert_eq!([a, b, c].map(|entity| scene.world_position(entity).x), [11.0, 11.0, 111.0]);
    assert_eq!((scene.descendants(a), scene.descendants(b)), (vec![b, c], vec![a, c]));
    assert!(scene.is_ancestor(b, c) && !scene.is_ancestor(a, a) && !scene.is_ancestor(c, a));
    assert!(scene.roots().is_empty() && scene.is_visible(c));
    assert_eq!(scene.find_descendant(a, "a", false), None);
    assert_eq!(scene.find_by_path(Some(a), "b/a/c"), Some(c));
    assert_eq!(scene.world_bounds(a), None);
    assert_eq!(scene.despawn_recursive(b), 3);
}

#[test]
fn iterators_allocate_nothing() {
    let mut scene = SceneGraph::new();
    let [a, _, c] = looped(&mut scene);
    let leaf = (0..100).fold(c, |parent, _| {
        let child = scene.spawn();
        scene.insert(child, Parent(parent)).unwrap();
        child
    });
    let count = || {
        [
            scene.iter_ancestors(leaf).count(),
            scene.iter_descendants(a).count(),
            scene.ordered_children(a).count(),
        ]
    };
    // The first call brings the index of children up to date.
    assert_eq!(count(), [102, 102, 2]);
    assert_eq!(allocation_counter::measure(|| _ = count()).count_total, 0);
}

#[test]
fn hiding_a_node_hides_its_subtree_whatever_that_says() {
    let mut scene = SceneGraph::new();
    let root = scene.spawn_named("root");
    let hidden = named(&mut scene, Some(root), "hidden");
    let leaf = named(&mut scene, Some(hidden), "leaf");
    scene.insert(hidden, Visibility::HIDDEN).unwrap();
    scene.insert(leaf, Visibility::VISIBLE).unwrap();
    scene.insert(leaf, IgnoreParentTransform).unwrap();

    assert_eq!([root, hidden, leaf].map(|entity| scene.is_visible(entity)), [true, false, false]);
    assert!(scene.inherited_visibility().eq([(root, true), (hidden, false), (leaf, false)]));
}

#[test]
fn entity_without_a_transform_passes_its_parents_pose_on() {
    let mut scene = SceneGraph::new();
    let a = node(&mut scene, None, Transform::from_xyz(3.0, 0.0, 0.0));
    let b = scene.spawn();
    assert!(scene.set_parent_local(b, Some(a)));
    let c = node(&mut scene, Some(b), Transform::from_xyz(1.0, 0.0, 0.0));
    assert_eq!([b, c].map(|entity| scene.world_position(entity).x), [3.0, 4.0]);

    scene.insert(b, IgnoreParentTransform).unwrap();
    assert_eq!([b, c].map(|entity| scene.world_position(entity).x), [0.0, 1.0]);
}

#[test]
fn global_matrix_gives_the_bits_of_the_next_update() {
    let mut scene = SceneGraph::new();
    let parent = node(&mut scene, None, Transform::IDENTITY);
    let child = node(&mut scene, Some(parent), Transform::from_xyz(1.0, 0.0, 0.0));
    scene.update_globals();
    scene.get_mut::<Transform>(parent).unwrap().translation.x = 5.0;

    let asked = scene.global_transform(child);
    assert_eq!(asked.position(), Vec3::new(6.0, 0.0, 0.0));
    scene.update_globals();
    assert_eq!(scene.get::<GlobalTransform>(child), Some(&asked));
}

#[test]
fn matrices_hold_one_nan_and_one_zero() {
    let mut scene = SceneGraph::new();
    let odd = Transform::from_xyz(-f32::NAN, -0.0, 0.0).with_scale(Vec3::new(-0.0, -1.0, 1.0));
    let entity = node(&mut scene, None, odd);
    let bits = scene.global_matrix(entity).to_cols_array().map(f32::to_bits);
    assert_eq!(bits[12], 0x7fc0_0000);
    assert!(!bits.contains(&(-0.0_f32).to_bits()));
}
