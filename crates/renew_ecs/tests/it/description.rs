use std::collections::BTreeMap;

use proptest::prelude::*;
use renew_ecs::description::{Type, Value};
use renew_ecs::{Descriptor, Entity, Persist, World};

use crate::game::{Order, Score, skirmish};
use crate::seeded;

#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "game.Lamp")]
struct Lamp<T: Default> {
    #[persist(range = 0..=100, default = 60)]
    #[hint(unit = "watt", usd = "inputs:power")]
    power: u8,
    #[persist(local)]
    r#loop: T,
    #[persist(name = "hue")]
    color: Option<[f32; 3]>,
}

fn fields<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Struct(fields.map(|(name, value)| (name.to_owned(), value)).into())
}

#[test]
fn the_derive_records_what_its_attributes_say() {
    let lamp = Descriptor::of::<Lamp<bool>>();
    let ty = lamp.ty();
    let [power, repeats, color] = ty.fields() else { panic!("{ty:?}") };
    assert_eq!(
        [lamp.name(), power.name(), repeats.name(), color.name()],
        ["game.Lamp", "power", "loop", "hue"]
    );
    assert_eq!((power.ty(), power.range()), (&Type::Unsigned(1), Some(0.0..=100.0)));
    assert!(power.hints("unit").eq(["watt"]));
    assert_eq!(
        [power, repeats].map(|it| (it.is_local(), it.default_bytes())),
        [(false, Some(vec![60])), (true, Some(vec![0]))]
    );
    assert_eq!(*color.ty(), Type::Option(Type::Array(Type::F32.into(), 3).into()));
}

#[test]
fn a_default_may_have_commas_of_its_own() {
    #[derive(Clone, Persist)]
    struct Stock(#[persist(default = BTreeMap::<u8, u8>::from([(1, 2)]), local)] BTreeMap<u8, u8>);
    let default = Type::of::<Stock>().fields()[0].default_bytes();
    assert_eq!(default, Some(vec![1, 0, 0, 0, 0, 0, 0, 0, 1, 2]));
}

#[test]
fn every_value_is_written_back_as_it_was_read() {
    let (world, _) = skirmish();
    let mut seen = 0;
    for descriptor in world.descriptors() {
        let ty = descriptor.ty();
        let detached = Type::from_bytes(&ty.to_bytes()).unwrap();
        for bytes in world.entities().iter().filter_map(|entity| descriptor.get(&world, entity)) {
            assert_eq!(ty.write(&detached.read(&bytes).unwrap()), Ok(bytes));
            seen += 1;
        }
    }
    assert_eq!(seen, 5);
}

#[test]
fn a_value_takes_defaults_and_is_refused_by_field() {
    let (lamp, mut world) = (Descriptor::of::<Lamp<bool>>(), World::new());
    let (ty, entity) = (lamp.ty(), world.spawn());
    let grey = Value::List(vec![Value::Integer(1); 3]);
    lamp.insert(&mut world, entity, &ty.write(&fields([("hue", grey)])).unwrap()).unwrap();
    let expected = Lamp { power: 60, r#loop: false, color: Some([1.0; 3]) };
    assert_eq!(world.get(entity), Some(&expected));

    for (value, expected) in [
        (fields([("power", Value::Integer(256))]), "in \"power\": expected an unsigned integer"),
        (fields([("hue", Value::List(vec![]))]), "in \"hue\": expected a list of 3 items"),
        (fields([("colour", Value::Option(None))]), "there is no field \"colour\""),
        (Value::Bool(true), "expected a struct"),
    ] {
        let error = ty.write(&value).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(lamp.insert(&mut world, entity, &[1, 0, 0, 9]).is_err());
    assert!(lamp.insert(&mut world, Entity::NULL, &[1, 0, 0]).is_err());
    assert_eq!(world.get(entity), Some(&expected));
}

#[test]
fn a_description_cannot_make_endless_work_of_a_few_bytes() {
    let nothing = Type::of::<()>();
    let endless = Type::Array(nothing.into(), usize::MAX);
    assert!(endless.read(&[]).unwrap_err().to_string().contains("too many values"));

    // A struct of version 1 with one boolean, whose name each value would copy.
    let wordy = [&[18, 1, 1, 0x80, 0x80, 1], &[b'a'; 1 << 14][..], &[1]].concat();
    let many = Type::Array(Type::from_bytes(&wordy).unwrap().into(), 1 << 14);
    assert!(many.read(&[0; 1 << 14]).is_err());

    // A struct of version 1 with one field, which is that struct.
    let ouroboros = Type::from_bytes(&[18, 1, 1, 0, 20, 0]).unwrap();
    assert!(ouroboros.read(&[]).unwrap_err().to_string().contains("nest more than 256"));
    assert!(
        Type::from_bytes(&[16; 100_000]).unwrap_err().to_string().contains("nest more than 128")
    );
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_damaged_description_is_refused_or_round_trips(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..24_u8), 0..3),
        value in prop::collection::vec(0..3_u8, 0..40),
    ) {
        let mut bytes = Type::of::<(Order, Score)>().to_bytes();
        for (at, byte) in edits {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Ok(ty) = Type::from_bytes(&bytes) {
            prop_assert_eq!(Type::from_bytes(&ty.to_bytes()), Ok(ty.clone()));
            if let Ok(read) = ty.read(&value) {
                prop_assert_eq!(ty.write(&read).map(|bytes| bytes.len()), Ok(value.len()));
            }
        }
    }
}

#[test]
fn untrusted_value_is_checked_at_any_depth_and_the_field_is_named() {
    #[derive(Clone, Persist)]
    #[persist(name = "game.Route")]
    struct Route {
        #[persist(range = 0..=9)]
        stops: Vec<Option<u8>>,
        legs: Vec<(f32, String)>,
    }
    let check = |stop, length| {
        let (mut world, route) = (renew_ecs::World::new(), renew_ecs::Descriptor::of::<Route>());
        let value = Route { stops: vec![None, Some(stop)], legs: vec![(length, "é".into())] };
        let entity = world.spawn_with((value,));
        route.ty().check(&route.get(&world, entity).unwrap()).map_err(|error| error.to_string())
    };
    assert_eq!(check(9, 1e30), Ok(()));
    assert_eq!(check(10, 1.0).unwrap_err(), r#"in "stops": it is out of its range"#);
    assert_eq!(check(0, f32::INFINITY).unwrap_err(), r#"in "legs": in "0": it is not finite"#);
}
