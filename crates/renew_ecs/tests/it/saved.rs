use proptest::prelude::*;
use renew_ecs::{Cursor, Entity, LoadError, SavedWorld, World};
use serde_json::{Value, json};

use crate::game::{Health, Order, Player, empty, skirmish};
use crate::seeded;

/// One file for each version of the form, oldest first. None of them ever changes.
const FIXTURES: [&str; 2] =
    [include_str!("../fixtures/world-v1.json"), include_str!("../fixtures/world-v2.json")];
const NEWEST: &str = FIXTURES[FIXTURES.len() - 1];

/// Loads into a world with one entity, which a failure must leave alone.
fn load(json: &[u8]) -> Result<World, String> {
    let saved: SavedWorld = serde_json::from_slice(json).map_err(|error| error.to_string())?;
    let mut world = empty();
    world.spawn();
    let before = world.digest();
    world.load(&saved).map_err(|error| {
        assert_eq!(world.digest(), before);
        error.to_string()
    })?;
    Ok(world)
}

fn edited(fixture: &str, pointer: &str, value: Value) -> Result<World, String> {
    let mut form: Value = serde_json::from_str(fixture).unwrap();
    *form.pointer_mut(pointer).unwrap() = value;
    load(form.to_string().as_bytes())
}

#[test]
fn every_version_still_loads() {
    for fixture in FIXTURES {
        assert_eq!(load(fixture.as_bytes()).unwrap().diff(&skirmish().0), Ok(None));
    }
}

#[test]
fn the_form_is_written_as_its_newest_fixture() {
    assert_eq!(skirmish().0.to_saved().unwrap(), serde_json::from_str(NEWEST).unwrap());
}

#[test]
fn a_binary_format_keeps_the_order_of_free_slots() {
    let mut world = empty();
    let [first, second, third] = [(); 3].map(|()| world.spawn());
    world.insert(second, Health(3.0)).unwrap();
    world.despawn(first);
    world.despawn(third);
    let bytes = postcard::to_allocvec(&world.to_saved().unwrap()).unwrap();

    let mut loaded = empty();
    loaded.load(&postcard::from_bytes(&bytes).unwrap()).unwrap();
    assert_eq!(loaded.get(second), Some(&Health(3.0)));
    for world in [&mut world, &mut loaded] {
        assert_eq!([(); 2].map(|()| world.spawn().to_string()), ["2v2", "0v2"]);
    }
}

#[test]
fn a_cursor_sees_a_load_as_changes() {
    let (mut world, [hero, guard, _]) = skirmish();
    let mut cursor = Cursor::new();
    assert_eq!(world.changes::<Health>(&mut cursor).count(), 2);
    world.load(&empty().to_saved().unwrap()).unwrap();
    let changes =
        world.changes::<Health>(&mut cursor).map(|change| (change.index, change.occupant));
    assert_eq!(changes.collect::<Vec<_>>(), [(hero.index(), None), (guard.index(), None)]);
}

#[test]
fn a_truncated_form_is_refused() {
    let whole = NEWEST.trim_end().as_bytes();
    assert!((0..whole.len()).all(|len| load(&whole[..len]).is_err()));
}

#[test]
fn a_newer_form_is_refused_whatever_its_shape() {
    let error = load(br#"{"version": 3, "generations": "packed"}"#).unwrap_err();
    assert!(error.contains("version 3, which is newer"), "{error}");
}

#[test]
fn any_damage_to_the_newest_form_fails_its_checksum() {
    for (pointer, value) in [
        ("/world/entities", json!("00")),
        ("/world/types/0/name", json!("game.Armour")),
        ("/world/types/0/description", json!("05")),
        ("/world/types/0/slots", json!("010101")),
        ("/world/types/0/has_resource", json!(true)),
        ("/world/types/0/values", json!("0000af4200000000")),
        ("/world/types/0/opaque_lengths", json!("0101")),
    ] {
        let error = edited(NEWEST, pointer, value).unwrap_err();
        assert!(error.contains("does not match its checksum"), "{pointer}: {error}");
    }
}

#[test]
fn every_version_survives_every_kind_of_format() {
    for fixture in FIXTURES {
        let saved: SavedWorld = serde_json::from_str(fixture).unwrap();
        assert_eq!(json!(saved), serde_json::from_str::<Value>(fixture).unwrap());
        assert_eq!(
            postcard::from_bytes(&postcard::to_allocvec(&saved).unwrap()),
            Ok(saved.clone())
        );
        assert_eq!(ciborium::from_reader::<SavedWorld, _>(&*cbor(&saved)).unwrap(), saved);
    }
}

fn cbor(saved: &SavedWorld) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(saved, &mut bytes).unwrap();
    bytes
}

#[test]
fn a_binary_form_takes_a_byte_an_entity_beside_the_values() {
    let mut world = empty();
    (0..10_000).for_each(|n| _ = world.spawn_with((Health(n as f32 / 3.0), Player)));
    let saved = world.to_saved().unwrap();
    for bytes in [cbor(&saved), postcard::to_allocvec(&saved).unwrap()] {
        assert!(bytes.len() < 10_000 * (1 + 4) + 300, "{}", bytes.len());
    }
}

#[test]
fn each_kind_of_damage_to_version_1_is_named() {
    for (pointer, value, expected) in [
        ("/free", json!([0, 0]), "free slot 0 is listed twice"),
        ("/free", json!([4_000_000_000u32]), "out of range"),
        ("/free", json!([0, 2]), "does not match its digest"),
        ("/generations/1", json!(0), "slot 1 has \"game.Health\", but no entity"),
        ("/types/0/slots", json!([3, 1]), "repeated or out of order"),
        ("/types/1/name", json!("game.Health"), "types are repeated"),
        ("/types/0/name", json!("game.Armour"), "\"game.Armour\", which is not registered"),
        (
            "/types/0/values",
            json!("0000af42"),
            "\"game.Health\" from the saved world: the data ends too soon",
        ),
        ("/types/0/slots", json!([1]), "4 bytes are left over"),
        ("/types/0/values", json!("0000af4200000000"), "does not match its digest"),
        ("/types/1/values", json!("09000000"), "Order has no variant 9"),
        ("/types/1/values", json!("03000000".repeat(100_000)), "nest more than 128 deep"),
        ("/types/3/values", json!("00".repeat(16) + "ffffffff00000000"), "the data ends too soon"),
    ] {
        let error = edited(FIXTURES[0], pointer, value).unwrap_err();
        assert!(error.contains(expected), "{pointer}: {error}");
    }
}

#[test]
fn a_type_that_changed_since_the_save_is_refused() {
    let mut world = World::new();
    world.register::<Entity>("game.Order").unwrap();
    let mut old = empty();
    let entity = old.spawn();
    old.insert(entity, Order::Wait).unwrap();
    assert!(matches!(world.load(&old.to_saved().unwrap()), Err(LoadError::Value { .. })));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_form_never_loads_as_another_world(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let (original, _) = skirmish();
        let mut bytes = postcard::to_allocvec(&original.to_saved().unwrap()).unwrap();
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        let mut world = empty();
        let loaded = postcard::from_bytes(&bytes).is_ok_and(|saved| world.load(&saved).is_ok());
        prop_assert_eq!(world.diff(&if loaded { original } else { empty() }), Ok(None));
    }
}
