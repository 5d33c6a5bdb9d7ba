//! Placements between ticks. The bookkeeping is tested at length through `hierarchy`.

use renew_scene::{Fixed, Interpolator, Keep, World, mark_teleported, reparent};

use crate::edits::node;
use crate::scene::at;

#[test]
fn child_swings_round_with_its_parent_the_short_way() {
    let mut world = World::new();
    let hub = node(&mut world, None, at(0, 0, 315));
    let rim = node(&mut world, Some(hub), at(1, 0, 0));
    let mut interpolator = Interpolator::new();
    interpolator.begin_tick(&world);
    world.insert(hub, at(4, 0, 45)).unwrap();

    let drawn = |entity, alpha| interpolator.placement(&world, entity, alpha);
    assert_eq!(drawn(rim, Fixed::from_ratio(1, 2)), Some(at(3, 0, 0)));
    assert_eq!(drawn(hub, Fixed::from_int(7)), Some(at(4, 0, 45)));
    assert_eq!(drawn(hub, Fixed::from_int(-7)), Some(at(0, 0, 315)));
}

#[test]
fn spawn_reparent_and_teleport_do_not_smear() {
    let mut world = World::new();
    let [truck, cargo, player] = [10, 1, 2].map(|x| node(&mut world, None, at(x, 0, 0)));
    let folder = world.spawn();
    reparent(&mut world, folder, Some(truck), Keep::Local).unwrap();
    let orphan = node(&mut world, Some(folder), at(3, 0, 0));
    let mut interpolator = Interpolator::new();
    interpolator.begin_tick(&world);

    world.insert(truck, at(20, 0, 0)).unwrap();
    reparent(&mut world, cargo, Some(truck), Keep::World).unwrap();
    world.insert(player, at(100, 0, 0)).unwrap();
    mark_teleported(&mut world, player);
    let shell = node(&mut world, None, at(50, 0, 0));

    let half = Fixed::from_ratio(1, 2);
    let expected = [(truck, 15), (cargo, 1), (player, 100), (orphan, 3), (shell, 50)];
    assert!(
        interpolator.placements(&world, half).eq(expected.map(|(node, x)| (node, at(x, 0, 0))))
    );
    assert_eq!(interpolator.placement(&world, folder, half), None);
}
