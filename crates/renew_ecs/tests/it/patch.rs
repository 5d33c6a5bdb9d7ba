use proptest::prelude::*;
use renew_ecs::{Assets, Descriptor, Entity, History, Patch, PatchError, Persist, StableId, World};

use crate::assets::{Sound, sounds, studio};
use crate::game::{Order, Score};
use crate::history::{Unit, editor, unit};
use crate::seeded;

/// One file for each version of the bytes, oldest first. None of them ever changes.
const FIXTURES: [&[u8]; 1] = [include_bytes!("../fixtures/patch-v1.bin")];

/// A world, and a patch for it with one of each kind of change.
fn change() -> (World, Patch, [Entity; 3]) {
    let (mut world, mut history, cast @ [hero, guard, scout]) = editor();
    let before = world.try_clone().unwrap();
    let recruit = world.spawn_with((Order::Chase(hero),));
    world.despawn(scout);
    world.remove::<Order>(guard);
    *unit(&mut world, hero) = Unit { x: 4, y: 0, friends: [guard, recruit].into() };
    world.resource_or_default::<Score>().best[0] = 2.5;
    (before, history.commit(&mut world, "Relieve").unwrap(), cast)
}

#[track_caller]
fn refusal(patch: &Patch, world: &mut World) -> String {
    let before = world.digest();
    let error = patch.apply(world).unwrap_err();
    assert_eq!(world.digest(), before);
    error.to_string()
}

#[test]
fn every_version_still_applies_and_the_newest_is_written() {
    for fixture in FIXTURES {
        assert_eq!(Patch::from_bytes(fixture), Ok(change().1));
    }
    assert_eq!(change().1.to_bytes(), FIXTURES[FIXTURES.len() - 1]);
}

#[test]
fn a_patch_lists_only_the_fields_that_differ() {
    let (world, patch, [hero, _, scout]) = change();
    let id = |entity| world.get::<StableId>(entity).copied();
    let changes = patch.changes().filter(|it| it.before.is_some() && it.after.is_some());
    let changes: Vec<_> = changes.map(|it| (it.entity, it.component, it.field)).collect();
    let expected = [
        (None, "game.Score", "best"),
        (id(hero), "game.Unit", "x"),
        (id(hero), "game.Unit", "friends"),
    ];
    assert_eq!(changes, expected);
    assert!(patch.removed().eq(id(scout)) && patch.inverse().made().eq(id(scout)));
}

#[test]
fn it_means_the_same_where_handles_differ_and_leaves_other_fields_alone() {
    let (mut world, patch, [hero, guard, scout]) = change();
    (0..4).for_each(|_| _ = world.spawn());
    *unit(&mut world, hero) = Unit { x: -1, y: 9, ..Unit::default() };
    patch.apply(&mut world).unwrap();

    let recruit = world.entity_with_id(patch.made().next().unwrap()).unwrap();
    assert_eq!(*unit(&mut world, hero), Unit { x: 4, y: 9, friends: [guard, recruit].into() });
    assert_eq!(world.get(recruit), Some(&Order::Chase(hero)));
    assert!(!world.is_alive(scout) && world.get::<Order>(guard).is_none());
}

#[test]
fn one_that_does_not_fit_is_refused_whole() {
    type Meddle = fn(&mut World, [Entity; 3]);
    let cases: [(Meddle, _); 4] = [
        (|world, [.., scout]| _ = world.despawn(scout), "no entity has the id"),
        (|world, [hero, ..]| _ = world.despawn(hero), "no entity has the id"),
        (
            |world, [hero, ..]| _ = world.remove::<Unit>(hero),
            "\"game.Unit\" does not fit: the component",
        ),
        (|world, _| _ = (world.spawn(), world.assign_ids()), "has the id 0000000000000004 already"),
    ];
    for (meddle, expected) in cases {
        let (mut world, patch, cast) = change();
        meddle(&mut world, cast);
        let error = refusal(&patch, &mut world);
        assert!(error.contains(expected), "{error}");
    }

    let mut stranger = World::new();
    (0..3).for_each(|_| _ = stranger.spawn());
    stranger.assign_ids();
    assert!(
        refusal(&change().1, &mut stranger).contains("\"game.Order\", which is not registered")
    );
}

#[test]
fn damaged_cut_and_newer_bytes_are_refused() {
    let bytes = change().1.to_bytes();
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        assert!(Patch::from_bytes(&damaged).is_err() && Patch::from_bytes(&bytes[..at]).is_err());
    }
    assert_eq!(Patch::from_bytes(b"RNWP\x02 of any shape"), Err(PatchError::Newer(2)));
}

#[test]
fn it_still_applies_after_its_types_have_changed() {
    #[derive(Clone, Debug, Default, PartialEq, Persist)]
    #[persist(version = 2)]
    struct Later {
        z: u8,
        #[persist(was = "x")]
        east: f64,
    }
    #[derive(Clone, Persist)]
    #[persist(version = 2, from = Unit)]
    struct Migrated(i32);
    impl From<Unit> for Migrated {
        fn from(unit: Unit) -> Self {
            Self(unit.x + unit.y)
        }
    }
    fn replay<T: Persist>(patches: &[Patch]) -> Result<T, PatchError> {
        let mut world = World::new();
        world.register::<T>("game.Unit").unwrap();
        patches.iter().try_for_each(|it| Patch::from_bytes(&it.to_bytes())?.apply(&mut world))?;
        Ok(world.query::<&T>().next().unwrap().1.clone())
    }
    let (mut world, mut history, _) = editor();
    let entity = world.spawn_with((Unit { x: 1, y: 2, ..Unit::default() },));
    let spawn = history.commit(&mut world, "").unwrap();
    *unit(&mut world, entity) = Unit { x: 3, y: 4, ..Unit::default() };
    let patches = [spawn, history.commit(&mut world, "").unwrap()];

    assert_eq!(replay(&patches), Ok(Later { z: 0, east: 3.0 }));
    assert_eq!(replay::<Migrated>(&patches[..1]).unwrap().0, 3);
    let error = replay::<Migrated>(&patches).err().unwrap().to_string();
    assert!(error.contains("cannot take some fields without the rest"), "{error}");
}

#[test]
fn appending_a_patch_of_a_changed_type_keeps_only_its_own_fields() {
    fn write<T: Persist + Default>(value: T) -> Patch {
        let mut world = World::new();
        world.register::<T>("game.Size").unwrap();
        world.spawn_with((T::default(),));
        let mut history = History::new(&mut world);
        world.query_mut::<&mut T>().for_each(|(_, old)| *old = value.clone());
        history.commit(&mut world, "").unwrap()
    }
    let mut world = World::new();
    world.register::<(u8, u8, u8)>("game.Size").unwrap();
    let entity = world.spawn_with(((0_u8, 0_u8, 0_u8),));
    world.assign_ids();

    let mut patch = write((1_u8,));
    patch.append(write((0_u8, 0_u8, 3_u8)));
    patch.apply(&mut world).unwrap();
    assert_eq!(world.get(entity), Some(&(0_u8, 0_u8, 3_u8)));
}

#[test]
fn it_carries_the_assets_that_it_names_even_once_they_are_collected() {
    let (mut world, [old, ..]) = studio();
    let radio = world.spawn_with((vec![Some(old)],));
    let mut history = History::new(&mut world);
    let mut peer = world.try_clone().unwrap();
    let new = world.resource_or_default::<Assets<Sound>>().insert(Sound(vec![7; 50_000]));
    world.insert(radio, vec![Some(new)]).unwrap();
    let mut patch = history.commit(&mut world, "Tune").unwrap();

    assert_eq!(history.outside(&mut world, World::collect_assets), Ok(4));
    history.undo(&mut world).unwrap();
    assert!(sounds(&world).get(old).is_some());
    Patch::from_bytes(&patch.to_bytes()).unwrap().apply(&mut peer).unwrap();
    assert_eq!(sounds(&peer).get(new), sounds(&world).get(new));

    let mut deaf = World::new();
    deaf.register_descriptor(Descriptor::of::<Assets<Sound>>()).unwrap();
    assert!(refusal(&patch, &mut deaf).contains("game.Sounds"));
    patch.retain_assets(|id| id != new);
    assert!(patch.to_bytes().len() < 200);
}

#[test]
fn a_step_pays_for_the_assets_that_it_would_bring_back_and_keeps_no_others() {
    let (mut world, _) = studio();
    let radios = [(); 3].map(|()| world.spawn());
    let mut history = History::new(&mut world);
    for frame in 0..20 {
        let sound = world.resource_or_default::<Assets<Sound>>().insert(Sound(vec![frame; 50_000]));
        radios.iter().for_each(|&radio| _ = world.insert(radio, vec![Some(sound)]));
        history.commit_merging(&mut world, "Tune", 1).unwrap();
    }
    assert!(history.memory() < 50_000);
    for radio in radios {
        world.despawn(radio);
        history.commit(&mut world, "Delete").unwrap();
        assert!((50_000..100_000).contains(&history.memory()));
    }
    world.collect_assets().unwrap();
    while history.undo(&mut world).unwrap().is_some() {}
    assert_eq!(sounds(&world).len(), 1);
    history.clear(&mut world);
    assert_eq!(history.memory(), 0);
}

/// Makes the checksum right again after `edit`, as a hostile peer would.
fn forged(patch: &Patch, edit: impl FnOnce(&mut Vec<u8>)) -> Result<Patch, PatchError> {
    let mut bytes = patch.to_bytes();
    bytes.truncate(bytes.len() - 8);
    edit(&mut bytes);
    bytes.extend(twox_hash::XxHash64::oneshot(0, &bytes).to_le_bytes());
    Patch::from_bytes(&bytes)
}

#[test]
fn a_field_cannot_spill_into_the_next() {
    let mut world = World::new();
    world.register::<(u8, u8)>("game.Pair").unwrap();
    let mut history = History::new(&mut world);
    world.insert_resource((7_u8, 9_u8));
    let patch = forged(&history.commit(&mut world, "").unwrap(), |bytes| {
        let at = bytes.windows(6).position(|it| it == [0, 1, 7, 1, 1, 9]).unwrap();
        bytes[at..at + 6].copy_from_slice(&[0, 2, 7, 8, 1, 0]);
    });
    assert!(refusal(&patch.unwrap(), &mut world).contains("not the length of its value"));
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn forged_bytes_apply_whole_or_not_at_all(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..24_u8), 1..3)) {
        let (mut world, patch, _) = change();
        let before = world.digest();
        if let Ok(patch) = forged(&patch, |bytes| edits.into_iter().for_each(|(at, byte)| *at.get_mut(bytes) = byte)) {
            prop_assert_eq!(patch.inverse().changes().count(), patch.changes().count());
            prop_assert_eq!(patch.apply(&mut world).is_err(), world.digest() == before);
        }
    }
}

#[test]
fn an_objection_to_the_result_changes_nothing() {
    let (mut world, patch, [hero, _, scout]) = change();
    let before = world.digest();
    let outcome = patch.apply_if(&mut world, |world, written| {
        assert!(written.len() == 2 && written.contains(&hero) && world.is_alive(scout));
        assert_eq!(world.get::<Unit>(hero).unwrap().x, 4);
        Err(PatchError::Newer(7))
    });
    assert_eq!((outcome, world.digest()), (Err(PatchError::Newer(7)), before));
}

#[test]
fn an_overlay_writes_values_any_number_of_times_and_no_lives() {
    let (mut world, patch, [hero, guard, scout]) = change();
    world.despawn(guard);
    for _ in 0..2 {
        unit(&mut world, hero).x = 9;
        patch.overlay(&mut world).unwrap();
        assert_eq!(unit(&mut world, hero).x, 4);
        assert!(world.entities().iter().eq([hero, scout]));
    }
}

#[test]
fn a_check_refuses_what_only_a_trusted_peer_may_write() {
    let (mut world, mut history, _) = editor();
    world.resource_or_default::<Score>().best[0] = 1.0;
    assert!(history.commit(&mut world, "").unwrap().check(&world).is_err(), "one is infinite");
    world.resource_or_default::<Score>().best[1] = 1.0;
    let patch = history.commit(&mut world, "").unwrap();
    assert_eq!(patch.check(&world), Ok(()));
    let error = patch.inverse().check(&world).unwrap_err().to_string();
    assert_eq!(error, r#""game.Score" does not fit: in "best": it is not finite"#);
    assert!(matches!(patch.check(&World::new()), Err(PatchError::UnknownName(_))));
}

#[test]
fn a_written_field_wins_even_if_it_seemed_to_be_so_already() {
    let (mut world, _, [hero, ..]) = change();
    let (descriptor, was) =
        (world.descriptor("game.Unit").unwrap(), unit(&mut world, hero).clone());
    let value = descriptor.get(&world, hero);
    let patch = Patch::writing(&world, hero, descriptor, value.as_deref(), |field| field != "y");
    *unit(&mut world, hero) = Unit { x: 70, y: 80, friends: Default::default() };
    Patch::from_bytes(&patch.unwrap().to_bytes()).unwrap().apply(&mut world).unwrap();
    assert_eq!(*unit(&mut world, hero), Unit { y: 80, ..was });
}

#[test]
fn a_patch_can_be_cut_down_to_some_entities_and_types() {
    let (world, mut patch, [hero, guard, _]) = change();
    let [hero, guard] = [hero, guard].map(|it| *world.get::<StableId>(it).unwrap());
    patch.retain(|owner| [Some(hero), Some(guard)].contains(&owner), |name| name != "game.Order");
    assert_eq!(patch.entities(), [hero].into());
    assert!(patch.changes().all(|it| it.component == "game.Unit"));
}

#[test]
fn a_forgotten_step_is_passed_over_and_the_others_stay() {
    let (mut world, mut history, [hero, ..]) = editor();
    let steps = ["first", "second", "third"].map(|name| {
        unit(&mut world, hero).x += 1;
        assert_eq!(history.uncommitted(&mut world).changes().count(), 1);
        history.commit(&mut world, name).unwrap();
        history.latest_step().unwrap()
    });
    history.undo(&mut world).unwrap();
    assert_eq!(history.latest_step(), Some(steps[2]));
    steps[1..].iter().for_each(|&step| history.forget_step(&mut world, step));
    assert!(history.undo_names().eq(["first"]) && history.redo_names().len() == 0);
}
