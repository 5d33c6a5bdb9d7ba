//! Entities that one peer alone has.

use proptest::prelude::*;
use renew_ecs::WorldSnapshot;
use renew_scene::{
    Cosmetics, EditError, Entity, Fixed, Global, Interpolator, Keep, Local, Parent, Scale, World,
    despawn_recursive, ordered_children, ordered_roots, parent_of, propagate_world,
    register_components, reparent,
};

use crate::edits::node;
use crate::scene::at;

fn game() -> World {
    let mut world = World::new();
    register_components(&mut world).unwrap();
    world
}

fn saved(world: &World) -> WorldSnapshot {
    let mut snapshot = WorldSnapshot::new();
    world.save(&mut snapshot).unwrap();
    snapshot
}

fn place(cosmetics: &Cosmetics, entity: Entity) -> Option<Local> {
    let global = cosmetics.world().get::<Global>(entity)?;
    Some(Local::new(global.translation(), global.rotation()))
}

fn drawn(cosmetics: &mut Cosmetics, game: &mut World, entity: Entity) -> Option<Local> {
    propagate_world(game);
    cosmetics.update(game);
    place(cosmetics, entity)
}

#[test]
fn cosmetic_follows_its_parent_through_a_rollback_to_before_its_own_birth() {
    let (mut game, mut cosmetics) = (game(), Cosmetics::new());
    let ship = node(&mut game, None, at(10, 0, 0));
    // A snapshot that is another world's puts every slot back.
    for snapshot in [saved(&game), saved(&game.try_clone().unwrap())] {
        game.insert(ship, Scale::FLIP_X).unwrap();
        let flame = cosmetics.spawn(&mut game, ship, (at(2, 0, 30),)).unwrap();
        assert_eq!(drawn(&mut cosmetics, &mut game, flame), Some(at(8, 0, 150)));
        game.restore(&snapshot).unwrap();
        assert_eq!(drawn(&mut cosmetics, &mut game, flame), Some(at(12, 0, 30)));
    }
}

#[test]
fn whoever_gets_the_parents_handle_in_a_replay_adopts_nothing() {
    let (mut game, mut cosmetics) = (game(), Cosmetics::new());
    let snapshot = saved(&game);
    let rocket = node(&mut game, None, at(1, 0, 0));
    let flame = cosmetics.spawn(&mut game, rocket, (at(0, 0, 0),)).unwrap();

    game.restore(&snapshot).unwrap();
    let coin = node(&mut game, None, at(5, 0, 0));
    assert_eq!(coin, rocket);
    let glint = cosmetics.spawn(&mut game, coin, (at(0, 1, 0),)).unwrap();
    assert_eq!(drawn(&mut cosmetics, &mut game, glint), Some(at(5, 1, 0)));
    assert!(!cosmetics.world().is_alive(flame));
}

#[test]
fn smoke_that_was_let_go_stays_behind_and_no_anchor_is_left() {
    let (mut game, mut cosmetics) = (game(), Cosmetics::new());
    let ship = node(&mut game, None, at(10, 0, 90));
    let smoke = cosmetics.spawn(&mut game, ship, (at(-1, 0, 0),)).unwrap();
    reparent(cosmetics.world_mut(), smoke, None, Keep::World).unwrap();
    game.insert(ship, at(50, 0, 0)).unwrap();
    assert_eq!(drawn(&mut cosmetics, &mut game, smoke), Some(at(10, -1, 90)));
    assert_eq!(cosmetics.world().entities().len(), 1);
}

#[test]
fn cosmetic_is_drawn_between_ticks_with_its_parent() {
    let (mut game, mut cosmetics, mut interpolator) =
        (game(), Cosmetics::new(), Interpolator::new());
    let ship = node(&mut game, None, at(0, 0, 0));
    let flame = cosmetics.spawn(&mut game, ship, (at(-1, 0, 0),)).unwrap();
    interpolator.begin_tick(&game);
    game.insert(ship, at(8, 0, 0)).unwrap();
    cosmetics.update_between(&game, &interpolator, Fixed::HALF);
    assert_eq!(place(&cosmetics, flame), Some(at(3, 0, 0)));
}

#[test]
fn parent_must_be_a_living_node_and_an_anchor_may_be_despawned() {
    let (mut game, mut cosmetics) = (game(), Cosmetics::new());
    let (ship, folder) = (node(&mut game, None, at(1, 0, 0)), game.spawn());
    assert_eq!(cosmetics.spawn(&mut game, folder, ()), Err(EditError::NoLocal(folder)));
    assert_eq!(cosmetics.spawn(&mut game, Entity::NULL, ()), Err(EditError::Dead(Entity::NULL)));
    assert!(cosmetics.world().entities().is_empty());

    let old = cosmetics.spawn(&mut game, ship, ()).unwrap();
    let anchor = parent_of(cosmetics.world(), old).unwrap();
    despawn_recursive(cosmetics.world_mut(), anchor);
    let new = cosmetics.spawn(&mut game, ship, (at(1, 0, 0),)).unwrap();
    assert_eq!(drawn(&mut cosmetics, &mut game, new), Some(at(2, 0, 0)));
}

/// Tells an entity from one that later has its handle.
#[derive(Clone, Copy, PartialEq, renew_ecs::Persist)]
struct Born(usize);

proptest! {
    #![proptest_config(crate::seeded(100))]

    /// Two views of one game, since they share its marks.
    #[test]
    fn cosmetics_change_no_game_and_last_as_their_parents_do(
        steps in prop::collection::vec((0..12_u8, any::<prop::sample::Index>()), 0..80),
    ) {
        let mut peers = [game(), game()];
        peers.iter_mut().for_each(|peer| peer.register::<Born>("test.Born").unwrap());
        let mut snapshots = vec![peers.each_ref().map(saved)];
        let mut views = [Cosmetics::new(), Cosmetics::new()];
        // The view, the cosmetic, its parent, and who that is, for as long as it lasts.
        let mut spawned = Vec::new();
        for (step, (kind, pick)) in steps.into_iter().enumerate() {
            let nodes: Vec<_> = peers[0].entities().iter().collect();
            let picked = (!nodes.is_empty()).then(|| *pick.get(&nodes));
            match (kind, picked) {
                (0..3, _) => for peer in &mut peers {
                    let new = node(peer, picked.filter(|_| kind > 0), at(step as i32, 1, 10));
                    peer.insert(new, Born(step)).unwrap();
                },
                (3, Some(picked)) => peers.iter_mut().for_each(|it| _ = despawn_recursive(it, picked)),
                (4 | 5, _) => snapshots.push(peers.each_ref().map(saved)),
                (6, _) => {
                    snapshots.truncate(1 + pick.index(snapshots.len()));
                    let past = snapshots.last().unwrap();
                    peers.iter_mut().zip(past).for_each(|(peer, past)| peer.restore(past).unwrap());
                }
                (7..11, Some(parent)) => {
                    let view = usize::from(kind % 2);
                    let entity = views[view].spawn(&mut peers[0], parent, (Local::IDENTITY,)).unwrap();
                    spawned.push((view, entity, parent, peers[0].get::<Born>(parent).copied()));
                }
                _ => {
                    propagate_world(&mut peers[0]);
                    views.iter_mut().for_each(|view| _ = view.update(&peers[0]));
                    for &(view, entity, parent, born) in &spawned {
                        let (world, expected) = (views[view].world(), born.and(peers[0].get::<Global>(parent)));
                        prop_assert_eq!((world.get(entity), world.get::<Parent>(entity).is_some()), (expected, born.is_some()));
                    }
                }
            }
            for (.., parent, born) in &mut spawned {
                born.take_if(|born| peers[0].get(*parent) != Some(&*born));
            }
            let [own, other] = &peers;
            prop_assert_eq!((own.digest(), ordered_roots(own)), (other.digest(), ordered_roots(other)));
            prop_assert!(nodes.iter().all(|&it| ordered_children(own, it).eq(ordered_children(other, it))));
        }
    }
}
