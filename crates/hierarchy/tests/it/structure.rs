//! Links, sibling order and subtrees.

use hierarchy::{
    Cursor, EditError, Entity, Keep, Parent, SceneGraph, SiblingOrder, Transform, Visibility,
};
use proptest::prelude::*;
use renew_ecs::{WorldSnapshot, persist};

use crate::support::{all_or_nothing, looped, named, stale};

fn order(scene: &SceneGraph, parent: Entity) -> Vec<Entity> {
    scene.ordered_children(parent).collect()
}

#[test]
fn node_cannot_go_under_itself_or_a_descendant() {
    let mut scene = SceneGraph::new();
    let a = scene.spawn_named("a");
    let b = named(&mut scene, Some(a), "b");
    let c = named(&mut scene, Some(b), "c");
    for keep in [Keep::Local, Keep::World, Keep::WorldWithShear] {
        for parent in [a, b, c] {
            let result = all_or_nothing(&mut scene, |scene| scene.reparent(a, Some(parent), keep));
            assert_eq!(result, Err(EditError::Cycle(a)));
        }
    }
    assert!(!scene.set_parent(a, Some(c)) && !scene.set_parent_local(a, Some(c)));
}

#[test]
fn dead_handles_are_refused_by_name() {
    let mut scene = SceneGraph::new();
    let alive = scene.spawn_named("alive");
    let gone = stale(&mut scene);
    for (child, parent) in [(gone, Some(alive)), (alive, Some(gone)), (gone, None)] {
        let result = all_or_nothing(&mut scene, |scene| scene.try_set_parent(child, parent));
        assert_eq!(result, Err(EditError::Dead(gone)));
    }
    assert_eq!(scene.set_sibling_index(gone, 0), Err(EditError::Dead(gone)));
    assert_eq!(scene.clone_subtree(gone).unwrap_err().to_string(), "entity 1v1 is not alive");
}

#[test]
fn chain_that_reaches_a_loop_is_refused_until_the_loop_is_mended() {
    let mut scene = SceneGraph::new();
    let [a, _, c] = looped(&mut scene);
    let [leaf, root] = ["leaf", "root"].map(|name| scene.spawn_named(name));

    let result = all_or_nothing(&mut scene, |scene| scene.try_set_parent_local(leaf, Some(c)));
    assert_eq!(result, Err(EditError::InvalidChain(c)));
    assert_eq!(scene.clone_subtree(a), Err(EditError::InvalidChain(a)));
    assert!(scene.set_parent_local(leaf, Some(root)));

    assert!(scene.set_parent_local(a, None));
    assert!(scene.set_parent_local(leaf, Some(c)));
}

#[test]
fn sibling_order_follows_attachment_and_not_slots() {
    let mut scene = SceneGraph::new();
    let freed = [(); 3].map(|()| scene.spawn());
    let parent = scene.spawn();
    for entity in freed {
        scene.despawn(entity);
    }
    let [a, b, c] = ["a", "b", "c"].map(|name| named(&mut scene, Some(parent), name));
    assert_eq!(order(&scene, parent), [a, b, c]);
    assert_eq!(scene.children(parent), [c, b, a]);

    assert!(scene.set_parent(a, Some(parent)));
    let d = scene.spawn();
    scene.reparent_at(d, Some(parent), Keep::Local, 1).unwrap();
    scene.set_sibling_index(b, usize::MAX).unwrap();
    assert_eq!(order(&scene, parent), [a, d, c, b]);
    assert_eq!(scene.sibling_index(c), Some(2));
}

#[test]
fn moves_to_one_spot_rewrite_few_keys() {
    const MOVES: usize = 500;
    for spot in [0, 1, 250] {
        let mut scene = SceneGraph::new();
        let parent = scene.spawn();
        let mut expected: Vec<_> = (0..500).map(|_| named(&mut scene, Some(parent), "")).collect();
        let mut cursor = Cursor::new();
        let mut written = |scene: &SceneGraph| scene.changes::<SiblingOrder>(&mut cursor).count();
        written(&scene);

        let mut total = 0;
        for _ in 0..MOVES {
            expected[spot..].rotate_right(1);
            scene.set_sibling_index(expected[spot], spot).unwrap();
            total += written(&scene);
        }
        assert_eq!(order(&scene, parent), expected);
        assert!(total < 12 * MOVES, "{total} keys were written at {spot}");
    }
}

#[test]
fn appending_after_the_greatest_key_keeps_the_order() {
    let mut scene = SceneGraph::new();
    let parent = scene.spawn();
    let late = scene.spawn();
    let [a, b] = ["a", "b"].map(|name| named(&mut scene, Some(parent), name));
    scene.insert(a, SiblingOrder(u32::MAX)).unwrap();
    assert!(scene.set_parent_local(late, Some(parent)));
    assert_eq!(order(&scene, parent), [b, a, late]);
}

#[derive(Clone, Debug, PartialEq)]
struct Aim {
    inner: Entity,
    outer: Entity,
}

persist!(Aim { inner, outer });

#[test]
fn clone_remaps_references_into_the_subtree_only() {
    let mut scene = SceneGraph::new();
    scene.register::<Aim>("test.Aim").unwrap();
    let level = scene.spawn_named("level");
    let [tank, tree] = ["tank", "tree"].map(|name| named(&mut scene, Some(level), name));
    let turret = named(&mut scene, Some(tank), "turret");
    scene.insert(tank, Aim { inner: turret, outer: tree }).unwrap();
    scene.insert(turret, Transform::from_xyz(0.0, 2.0, 0.0)).unwrap();
    scene.update_globals();

    let copy = scene.clone_subtree(tank).unwrap();
    let inner = scene.find_by_path(Some(copy), "turret").unwrap();
    assert_eq!(order(&scene, level), [tank, tree, copy]);
    assert_eq!(order(&scene, tank), [turret]);
    assert_eq!(scene.get(copy), Some(&Aim { inner, outer: tree }));
    assert_eq!(scene.global_matrix(inner), scene.global_matrix(turret));
}

#[test]
fn clone_refuses_to_leave_a_component_out() {
    let mut scene = SceneGraph::new();
    let root = scene.spawn_named("root");
    let leaf = named(&mut scene, Some(root), "leaf");
    scene.insert(leaf, 7_u8).unwrap();
    assert_eq!(scene.clone_subtree(root), Err(EditError::Unregistered(leaf, "u8")));
    assert_eq!(scene.entities().len(), 2);
}

#[test]
fn chain_of_a_million_needs_no_deep_stack() {
    const DEPTH: usize = 1_000_000;
    let work = || {
        let mut scene = SceneGraph::new();
        let chain: Vec<_> = (0..DEPTH).map(|_| scene.spawn()).collect();
        let (_, (parents, transforms)) = scene.stores::<(&mut Parent, &mut Transform)>();
        for pair in chain.windows(2) {
            parents.overwrite(pair[1], Parent(pair[0]));
            transforms.overwrite(pair[1], Transform::from_xyz(1.0, 0.0, 0.0));
        }
        assert_eq!(scene.update_globals().nodes as usize, DEPTH - 1);
        assert_eq!(scene.descendants(chain[0]), chain[1..]);
        scene.clone_subtree(chain[0]).unwrap();
        assert_eq!(scene.despawn_recursive(chain[0]), DEPTH);
        assert_eq!(scene.entities().len(), DEPTH);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

/// The structure of a world, read the slow and obvious way.
struct Naive<'a>(&'a SceneGraph);

impl Naive<'_> {
    fn parent(&self, entity: Entity) -> Option<Entity> {
        self.0.get::<Parent>(entity).map(|link| link.0).filter(|&parent| self.0.is_alive(parent))
    }

    /// The entity and its distinct ancestors.
    fn chain(&self, entity: Entity) -> Vec<Entity> {
        let mut chain = vec![entity];
        while let Some(up) = self.parent(chain[chain.len() - 1]).filter(|up| !chain.contains(up)) {
            chain.push(up);
        }
        chain
    }

    fn siblings(&self, parent: Option<Entity>) -> Vec<Entity> {
        let mut list: Vec<_> =
            self.0.entities().iter().filter(|&e| self.parent(e) == parent).collect();
        list.sort_by_key(|&entity| self.0.get::<SiblingOrder>(entity).map_or(0, |order| order.0));
        list
    }

    fn descendants(&self, root: Entity, of: Entity) -> Vec<Entity> {
        let children = self.siblings(Some(of)).into_iter().filter(|&child| child != root);
        children.flat_map(|child| [vec![child], self.descendants(root, child)].concat()).collect()
    }

    fn verdict(&self, child: Entity, parent: Option<Entity>) -> Result<(), EditError> {
        if let Some(dead) = [child].into_iter().chain(parent).find(|&e| !self.0.is_alive(e)) {
            return Err(EditError::Dead(dead));
        }
        match parent.map(|parent| self.chain(parent)) {
            Some(chain) if chain.contains(&child) => Err(EditError::Cycle(child)),
            Some(chain) if self.parent(chain[chain.len() - 1]).is_some() => {
                Err(EditError::InvalidChain(chain[0]))
            }
            _ => Ok(()),
        }
    }

    fn check_queries(&self) {
        assert_eq!(self.0.ordered_roots(), self.siblings(None));
        for (entity, visible) in self.0.inherited_visibility() {
            let chain = self.chain(entity);
            assert_eq!(self.0.iter_ancestors(entity).collect::<Vec<_>>(), chain[1..]);
            assert_eq!(self.0.descendants(entity), self.descendants(entity, entity));
            let shown = chain.iter().all(|&above| self.0.get::<Visibility>(above).is_none());
            assert_eq!((visible, self.0.is_visible(entity)), (shown, shown));
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    Spawn,
    Link,
    Detach,
    Move,
    WriteLink,
    WriteKey,
    Hide,
    Despawn,
    DespawnRecursive,
    Clone,
    Save,
    Restore,
    Query,
}

fn history() -> impl Strategy<Value = Vec<(Edit, usize, usize)>> {
    use Edit::*;
    let common = prop::sample::select(&[Spawn, Link, Link, Link, Move, WriteLink][..]);
    let rare = &[Detach, WriteKey, Hide, Despawn, DespawnRecursive, Clone, Save, Restore, Query];
    let edit = prop_oneof![2 => common, 1 => prop::sample::select(&rare[..])];
    prop::collection::vec((edit, 0..1000_usize, 0..1000_usize), 0..120)
}

fn apply(scene: &mut SceneGraph, edit: Edit, a: Entity, b: Entity, number: usize) {
    match edit {
        Edit::Link | Edit::Detach => {
            let parent = matches!(edit, Edit::Link).then_some(b);
            let verdict = Naive(scene).verdict(a, parent);
            let mut expected = Naive(scene).siblings(parent);
            assert_eq!(
                all_or_nothing(scene, |scene| scene.try_set_parent_local(a, parent)),
                verdict
            );
            expected.extend((verdict.is_ok() && !expected.contains(&a)).then_some(a));
            assert_eq!(Naive(scene).siblings(parent), expected);
        }
        Edit::Move if scene.is_alive(a) => {
            let parent = Naive(scene).parent(a);
            let mut expected = Naive(scene).siblings(parent);
            expected.retain(|&sibling| sibling != a);
            expected.insert((number % 5).min(expected.len()), a);
            scene.set_sibling_index(a, number % 5).unwrap();
            assert_eq!(Naive(scene).siblings(parent), expected);
        }
        Edit::Clone if scene.entities().len() < 20 => {
            let names = |scene: &SceneGraph, root| -> Vec<_> {
                scene.iter_descendants(root).map(|e| scene.name_of(e).to_owned()).collect()
            };
            if let Ok(copy) = all_or_nothing(scene, |scene| scene.clone_subtree(a)) {
                assert_eq!(names(scene, copy), names(scene, a));
                assert_eq!(Naive(scene).siblings(scene.parent_of(a)).last(), Some(&copy));
            }
        }
        Edit::DespawnRecursive if scene.is_alive(a) => {
            let doomed = [vec![a], Naive(scene).descendants(a, a)].concat();
            assert_eq!(scene.despawn_recursive(a), doomed.len());
            // The free list is state too, and must not depend on what the caches have seen.
            let mut copy = scene.try_clone().unwrap();
            assert!(doomed.iter().all(|entity| copy.spawn().index() == entity.index()));
        }
        Edit::WriteLink => drop(scene.insert(a, Parent(b))),
        Edit::WriteKey => drop(scene.insert(a, SiblingOrder([0, 1, 2, u32::MAX][number % 4]))),
        Edit::Hide => drop(scene.insert(a, Visibility::HIDDEN)),
        Edit::Despawn => drop(scene.despawn(a)),
        Edit::Query => Naive(scene).check_queries(),
        _ => {}
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn edits_and_queries_agree_with_a_naive_reading(history in history()) {
        let mut scene = SceneGraph::new();
        let mut handles: Vec<_> = (0..6).map(|n| scene.spawn_named(&n.to_string())).collect();
        let mut snapshot = WorldSnapshot::new();
        scene.save(&mut snapshot).unwrap();
        // A restore gives the handles spawned since out again, so they are forgotten with it.
        let mut saved = handles.len();
        for (edit, a, b) in history {
            match edit {
                Edit::Spawn => handles.push(scene.spawn_named(&a.to_string())),
                Edit::Save => {
                    scene.save(&mut snapshot).unwrap();
                    saved = handles.len();
                }
                Edit::Restore => {
                    scene.restore(&snapshot).unwrap();
                    handles.truncate(saved);
                }
                _ => {
                    let [first, second] = [a, b].map(|at| handles[at % handles.len()]);
                    apply(&mut scene, edit, first, second, b);
                }
            }
        }
        Naive(&scene).check_queries();
    }
}
