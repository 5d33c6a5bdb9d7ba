//! Undo and patches, on a scene.

use hierarchy::renew_ecs::{History, Patch};
use hierarchy::*;

/// A shelf with three books on it, and a desk.
fn study() -> (World, History, [Entity; 5]) {
    let mut world = World::new();
    register_components(&mut world).unwrap();
    let cast @ [shelf, books @ .., _] =
        ["shelf", "a", "b", "c", "desk"].map(|it| spawn_named(&mut world, it));
    books.into_iter().rev().for_each(|book| assert!(set_parent(&mut world, book, Some(shelf))));
    world.insert(shelf, Transform::from_xyz(5.0, 0.0, 0.0)).unwrap();
    let history = History::new(&mut world);
    (world, history, cast)
}

#[test]
fn undoing_a_delete_brings_back_order_geometry_and_placement() {
    let (mut world, mut history, [shelf, a, b, c, _]) = study();
    let mesh = add_geometry(&mut world, Shape::default().to_geometry());
    world.insert(b, mesh).unwrap();
    history.commit(&mut world, "Bind").unwrap();
    let digest = world.digest();

    despawn_recursive(&mut world, shelf);
    assert_eq!(world.collect_assets(), Ok(1));
    update_globals(&mut world);
    history.undo(&mut world).unwrap();

    assert_eq!(world.digest(), digest);
    assert!(ordered_children(&world, shelf).eq([c, b, a]) && geometry_of(&world, b).is_some());
    update_globals(&mut world);
    assert_eq!(world.get::<GlobalTransform>(b).unwrap().position().x, 5.0);
}

#[test]
fn of_two_moves_that_would_close_a_loop_the_second_is_refused() {
    let (mut world, mut history, [shelf, book, .., desk]) = study();
    let mut moved = |child, parent| -> Patch {
        assert!(set_parent(&mut world, child, Some(parent)));
        let patch = history.commit(&mut world, "Move").unwrap();
        history.undo(&mut world).unwrap();
        patch
    };
    let patches = [moved(shelf, desk), moved(desk, book)];
    for [first, second] in [[0, 1], [1, 0]] {
        let mut server = world.try_clone().unwrap();
        patches[first].apply(&mut server).unwrap();
        let digest = server.digest();
        let error = patches[second].apply(&mut server).unwrap_err().to_string();
        assert!(error.contains("its own ancestor") && server.digest() == digest, "{error}");
    }
}

#[test]
fn a_loop_written_directly_is_undone_and_redone_like_any_write() {
    let (mut world, mut history, [shelf, book, ..]) = study();
    world.insert(shelf, Parent(book)).unwrap();
    history.undo(&mut world).unwrap();
    assert_eq!(update_globals(&mut world).cyclic, 0);
    history.redo(&mut world).unwrap();
    assert_eq!(update_globals(&mut world).cyclic, 1);
}
