use proptest::prelude::*;
use renew_ecs::{Commands, Cursor, Entity, With, Without, World};

#[test]
fn world_can_be_shared_between_threads() {
    let mut world = World::new();
    let entity = world.spawn();
    world.insert(entity, 7_u8).unwrap();
    let read = std::thread::scope(|s| s.spawn(|| world.get::<u8>(entity).copied()).join());
    assert_eq!(read.unwrap(), Some(7));
}

#[test]
fn despawn_clears_every_store_and_reports_it() {
    let mut world = World::new();
    let entity = world.spawn();
    world.insert(entity, 1_u8).unwrap();
    world.insert(entity, 'a').unwrap();
    let mut cursor = Cursor::new();
    assert_eq!(world.changes::<char>(&mut cursor).count(), 1);

    assert!(world.despawn(entity));
    assert!(world.store_mut::<u8>().is_empty());
    let occupants: Vec<_> = world.changes::<char>(&mut cursor).map(|c| c.occupant).collect();
    assert_eq!(occupants, [None]);
    assert_eq!(world.insert(entity, 'b').unwrap_err().entity, entity);
}

#[test]
fn value_slipped_in_under_a_dead_handle_stays_out_of_sight() {
    let mut world = World::new();
    let entity = world.spawn();
    world.despawn(entity);
    world.store_mut().overwrite(entity, 1_u8);
    world.spawn();
    assert_eq!(world.get::<u8>(entity), None);
    assert_eq!(world.get_mut::<u8>(entity), None);
    assert_eq!(world.query::<&u8>().count() + world.query_mut::<&mut u8>().count(), 0);
}

#[test]
fn first_use_of_a_store_does_not_reset_its_readers() {
    let mut world = World::new();
    let mut cursor = Cursor::new();
    assert!(world.changes::<u8>(&mut cursor).is_reset());
    assert!(!world.changes::<u8>(&mut cursor).is_reset());

    let entity = world.spawn();
    world.insert(entity, 1_u8).unwrap();
    let changes = world.changes::<u8>(&mut cursor);
    assert!(!changes.is_reset());
    assert_eq!(changes.count(), 1);
    assert!(World::new().changes::<u8>(&mut cursor).is_reset());
}

#[test]
fn resources_are_one_a_type() {
    let mut world = World::new();
    assert_eq!(world.insert_resource(1_u8), None);
    assert_eq!(world.insert_resource(2_u8), Some(1));
    *world.resource_mut::<u8>().unwrap() += 1;
    assert_eq!((world.resource::<u8>(), world.resource::<u16>()), (Some(&3), None));
    assert_eq!([world.remove_resource::<u8>(), world.remove_resource()], [Some(3), None]);
}

#[test]
fn cache_is_refreshed_only_when_stale_and_readers_nest() {
    let mut world = World::new();
    let outer = world.cache::<u32>(|&n| n > 0, |n| *n += 5);
    let inner = world.cache::<u32>(|&n| n > 0, |n| *n += 5);
    assert_eq!((*outer, *inner), (5, 5));
    drop((outer, inner));
    world.with_cache(|_, n: &mut u32| *n += 1);
    assert_eq!(*world.cache::<u32>(|_| true, |_| ()), 6);
}

#[test]
#[should_panic(expected = "`(&mut u8, &u8)` names a component type twice")]
fn aliasing_query_names_itself() {
    let _ = World::new().query_mut::<(&mut u8, &u8)>();
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn queries_agree_with_a_filter_and_mark_only_what_they_yield(
        rows in prop::collection::vec((prop_oneof![0..3_usize, 900..1200_usize], 0..16_u8), 0..12),
    ) {
        let mut world = World::new();
        let mut entities: Vec<Entity> = Vec::new();
        for (gap, kinds) in rows {
            let entity = (0..=gap).map(|_| world.spawn()).last().unwrap();
            (kinds & 1 != 0).then(|| world.insert(entity, kinds));
            (kinds & 2 != 0).then(|| world.insert(entity, u16::from(kinds)));
            (kinds & 4 != 0).then(|| world.insert(entity, [kinds; 200]));
            entities.push(entity);
        }
        entities.iter().step_by(5).for_each(|&entity| _ = world.despawn(entity));
        let row = |&e: &Entity| {
            Some((e, *world.get::<u8>(e)?, world.get::<[u8; 200]>(e)?[0], world.get(e).copied()))
        };
        let want: Vec<(Entity, u8, u8, Option<u16>)> = entities.iter().filter_map(row).collect();

        let shared = world.query::<(&u8, &[u8; 200], Option<&u16>)>();
        let got: Vec<_> = shared.map(|(e, (a, b, c))| (e, *a, b[0], c.copied())).collect();
        prop_assert_eq!(&got, &want);

        let mut cursor = Cursor::new();
        let _ = world.changes::<u8>(&mut cursor);
        let exclusive = world.query_mut::<(&mut u8, &mut [u8; 200], Option<&mut u16>)>();
        let got: Vec<_> = exclusive.map(|(e, (a, b, c))| (e, *a, b[0], c.copied())).collect();
        prop_assert_eq!(&got, &want);
        let marked = world.changes::<u8>(&mut cursor).map(|change| change.index);
        prop_assert!(marked.eq(want.iter().map(|row| row.0.index())));
    }
}

#[test]
fn filters_lend_and_mark_only_what_they_keep() {
    struct Frozen;
    let mut world = World::new();
    let all: Vec<_> = (0..1000_u32).map(|n| world.spawn_with((n, Frozen))).collect();
    world.remove::<Frozen>(all[700]);
    let mut cursor = Cursor::new();
    assert_eq!(world.changes::<u32>(&mut cursor).count(), 1000);

    world.query_mut::<(&mut u32, Without<Frozen>)>().for_each(|(_, (n, ()))| *n += 1);
    assert!(world.changes::<u32>(&mut cursor).map(|change| change.index).eq([700]));
    assert_eq!(world.query::<With<Frozen>>().count(), 999);
    assert_eq!(world.query::<(With<u32>, Without<char>)>().count(), 1000);
    assert_eq!(world.query::<With<char>>().count(), 0);
}

#[test]
fn setting_an_equal_value_is_no_change() {
    let mut world = World::new();
    let entity = world.spawn_with((1_u8,));
    let mut cursor = Cursor::new();
    let mut step = |world: &mut World, value: Option<u8>| {
        let _ = world.changes::<u8>(&mut cursor);
        let wrote = world.set_or_remove(entity, value).unwrap();
        assert_eq!(world.changes::<u8>(&mut cursor).count(), usize::from(wrote));
        assert_eq!(world.get(entity), value.as_ref());
        wrote
    };
    let wrote = [Some(1), Some(2), None, None, Some(2)].map(|value| step(&mut world, value));
    assert_eq!(wrote, [false, true, true, false, true]);
    assert_eq!(world.store_mut().set_if_changed(entity, 2_u8), Ok(false));
    assert_eq!(world.store_mut().set_if_changed(entity, 3_u8), Ok(true));
    assert!(world.set_if_changed(Entity::default(), 1_u8).is_err());
}

#[test]
fn commands_apply_in_order_and_pass_over_the_dead() {
    let mut world = World::new();
    let [kept, doomed] = ['a', 'b'].map(|letter| world.spawn_with((letter, 0_u8)));
    let mut commands = Commands::new();
    commands.despawn(doomed);
    commands.spawn_with(('c',));
    commands.insert(doomed, 'x');
    commands.insert(kept, 'y');
    commands.remove::<u8>(kept);
    assert_eq!((commands.len(), world.get(kept)), (5, Some(&'a')));

    commands.apply(&mut world);
    let rows = world.query::<(&char, Without<u8>)>().map(|(_, (letter, ()))| *letter);
    assert_eq!(rows.collect::<String>(), "yc");
    assert!(commands.is_empty());
}
