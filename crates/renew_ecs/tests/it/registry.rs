//! Registration, and what it gives besides rollback: clones, digests and diffs.

use renew_ecs::{CloneError, Difference, Entity, RegisterError, World, WorldSnapshot};

use crate::game::{Health, Order, Player, Score, Socket, Sprite, empty, skirmish};

#[test]
fn a_registration_may_be_repeated_but_not_contradicted() {
    let mut world = empty();
    assert_eq!(world.register::<Health>("game.Health"), Ok(()));
    assert_eq!(world.register_derived::<Sprite>(), Ok(()));
    assert!(matches!(world.register::<u8>("game.Health"), Err(RegisterError::NameTaken { .. })));
    assert!(matches!(world.register::<Health>("hp"), Err(RegisterError::AlreadyNamed { .. })));
    assert!(matches!(world.register_derived::<Health>(), Err(RegisterError::AlreadyNamed { .. })));
    world.register_derived::<u8>().unwrap();
    assert!(matches!(world.register::<u8>("byte"), Err(RegisterError::AlreadyDerived { .. })));
}

#[test]
fn an_unregistered_component_is_an_error_everywhere() {
    let (mut world, [hero, guard, _]) = skirmish();
    let (before, mut snapshot) = (world.digest(), WorldSnapshot::new());
    world.insert(guard, Socket).unwrap();

    let error = world.save(&mut snapshot).unwrap_err();
    assert!(
        error.to_string().starts_with("`it::game::Socket` on entity 3v1 is not registered"),
        "{error}"
    );
    assert_eq!(world.restore(&snapshot), Err(error));
    assert_eq!(world.digest(), Err(error));
    assert_eq!(empty().diff(&world), Err(error));
    assert_eq!(world.try_clone().err(), Some(error));
    assert_eq!(world.clone_entities(&[hero, guard]), Err(CloneError::Unregistered(error)));

    world.remove::<Socket>(guard);
    assert_eq!(world.digest(), before, "nothing changed, and an empty store is no obstacle");
}

#[test]
fn an_unregistered_resource_is_an_error() {
    let mut world = empty();
    world.insert_resource(Socket);
    let error = world.save(&mut WorldSnapshot::new()).unwrap_err();
    assert_eq!((error.type_name, error.entity), ("it::game::Socket", None));
}

#[test]
fn clones_refer_to_each_other_and_keep_outside_handles() {
    let (mut world, [hero, guard, scout]) = skirmish();
    world.insert(guard, Sprite).unwrap();
    world.insert(guard, Score { seen: [hero, scout].into(), ..Score::default() }).unwrap();
    let original = world.get::<Order>(guard).cloned();

    let [new_scout, new_guard] = world.clone_entities(&[scout, guard]).unwrap()[..] else {
        panic!()
    };
    assert_eq!(
        world.get(new_guard),
        Some(&Order::Escort { squad: vec![hero, new_scout], gap: Some(3) })
    );
    assert_eq!(world.get(new_scout), Some(&Order::Then(Box::new(Order::Chase(new_guard)))));
    assert_eq!(world.get::<Score>(new_guard).unwrap().seen, [hero, new_scout].into());
    assert_eq!(world.get::<Sprite>(new_guard), None);
    assert_eq!(world.get::<Health>(new_scout), None);
    assert_eq!(world.get(guard), original.as_ref());
}

#[test]
fn cloning_a_dead_entity_spawns_nothing() {
    let (mut world, [hero, ..]) = skirmish();
    let before = world.digest();
    assert!(matches!(world.clone_entities(&[hero, Entity::NULL]), Err(CloneError::Stale(_))));
    assert_eq!(world.digest(), before);
}

#[test]
fn digest_ignores_what_is_not_state() {
    let build = |world: &mut World, nan: u32| {
        let [kept, dead] = [(); 2].map(|()| world.spawn());
        world.despawn(dead);
        world.insert(kept, Health(f32::from_bits(nan))).unwrap();
        world.insert(kept, Player).unwrap();
        [kept, dead]
    };
    let mut plain = World::new();
    plain.register::<Player>("game.Player").unwrap();
    plain.register::<Health>("game.Health").unwrap();
    build(&mut plain, 0x7fc0_0000);

    let mut cluttered = empty();
    let [kept, dead] = build(&mut cluttered, 0xffc1_2345);
    cluttered.insert(kept, Sprite).unwrap();
    cluttered.store_mut().overwrite(dead, Health(1.0));
    cluttered.store_mut().overwrite(dead, Order::Wait);

    assert_eq!(plain.digest().unwrap(), cluttered.digest().unwrap());
    assert_eq!(plain.diff(&cluttered), Ok(None));
}

#[test]
fn digest_and_diff_notice_each_kind_of_change() {
    let (world, [hero, guard, scout]) = skirmish();
    let check = |expected: Difference, edit: &dyn Fn(&mut World)| {
        let mut other = world.try_clone().unwrap();
        assert_eq!((world.digest(), world.diff(&other)), (other.digest(), Ok(None)));
        edit(&mut other);
        assert_ne!(world.digest(), other.digest(), "{expected}");
        assert_eq!([world.diff(&other), other.diff(&world)], [Ok(Some(expected)); 2]);
    };
    check(Difference::Alive { entity: scout }, &|world| assert!(world.despawn(scout)));
    check(Difference::Component { entity: guard, name: "game.Health" }, &|world| {
        world.remove::<Order>(scout);
        world.remove::<Order>(guard);
        world.insert(guard, Health(0.0)).unwrap();
    });
    check(Difference::Component { entity: hero, name: "game.Player" }, &|world| {
        world.remove::<Player>(hero);
        world.insert(guard, Player).unwrap();
    });
    check(Difference::Resource { name: "game.Score" }, &|world| {
        world.resource_mut::<Score>().unwrap().laps.push(());
    });
    check(Difference::FreeSlots, &|world| {
        let passing = world.spawn();
        world.despawn(passing);
    });
}

#[test]
fn digest_of_a_large_store_covers_both_ends() {
    let mut world = empty();
    let entities: Vec<_> = (0..3000).map(|_| world.spawn()).collect();
    entities.iter().for_each(|&entity| _ = world.insert(entity, Health(1.0)));
    let digest = |world: &World| world.store::<Health>().unwrap().digest(world.entities());
    for entity in [entities[0], entities[2999]] {
        let before = digest(&world);
        world.insert(entity, Health(2.0)).unwrap();
        assert_ne!(digest(&world), before);
    }
}

#[test]
fn persist_works_where_ok_and_err_mean_something_else() {
    #[derive(Clone, Debug, PartialEq)]
    enum Link {
        Ok(Entity),
        Err,
    }
    use Link::{Err, Ok};
    renew_ecs::persist!(
        enum Link {
            Ok(peer),
            Err,
        }
    );
    #[derive(Clone, Debug, PartialEq)]
    struct Links(Link, Link);
    renew_ecs::persist!(Links(first, second));

    let mut world = World::new();
    world.register::<Links>("game.Links").unwrap();
    let entity = world.spawn();
    world.insert(entity, Links(Ok(entity), Err)).unwrap();
    let copy = world.clone_entities(&[entity]).unwrap()[0];
    assert_eq!(world.get(copy), Some(&Links(Ok(copy), Err)));
}
