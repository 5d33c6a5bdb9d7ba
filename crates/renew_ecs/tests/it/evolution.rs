//! Saved worlds, loaded by a later program whose types have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::time::Duration;

use renew_ecs::{DecodeError, Decoder, Encoder, Persist, SavedWorld, World, persist};

const NAME: &str = "game.Health";

fn load<New: Persist>(saved: &SavedWorld) -> Result<Vec<New>, String> {
    let mut world = World::new();
    world.register::<New>(NAME).unwrap();
    world.load(saved).map_err(|error| error.to_string())?;
    Ok(world.query::<&New>().map(|(_, it)| it).chain(world.resource()).cloned().collect())
}

/// Saves `old` on an entity and as a resource, and loads it as a `New`.
fn reload<New: Persist + PartialEq + Debug>(old: impl Persist) -> Result<New, String> {
    fn save<Old: Persist>(old: Old) -> SavedWorld {
        let mut world = World::new();
        world.register::<Old>(NAME).unwrap();
        world.spawn_with((old.clone(),));
        world.insert_resource(old);
        world.to_saved().unwrap()
    }
    let [component, resource] = load::<New>(&save(old))?.try_into().unwrap();
    assert_eq!(component, resource);
    Ok(component)
}

/// Two entities with 87.5 and -0.0, as version 1 of the form holds them: with no description.
fn undescribed() -> SavedWorld {
    #[derive(Clone, Persist)]
    struct Points(f32);
    let mut world = World::new();
    world.register::<Points>(NAME).unwrap();
    world.spawn_with((Points(87.5),));
    world.spawn_with((Points(-0.0),));
    let form = serde_json::json!({
        "version": 1, "generations": [1, 1], "free": [],
        "types": [{"name": NAME, "slots": [0, 1], "has_resource": false, "values": "0000af4200000080"}],
        "digest": format!("{:016x}", world.digest().unwrap()),
    });
    serde_json::from_value(form).unwrap()
}

#[derive(Clone, Debug, PartialEq, Persist)]
struct First {
    current: u16,
    max: u16,
}

const FIRST: First = First { current: 30, max: 100 };

#[test]
fn swapped_fields_keep_their_values() {
    #[derive(Clone, Debug, PartialEq)]
    struct Swapped {
        max: u16,
        current: u16,
    }
    persist!(Swapped { max, current });
    assert_eq!(reload(FIRST), Ok(Swapped { max: 100, current: 30 }));
}

#[test]
fn a_new_field_takes_its_own_default_or_its_types() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    struct Grown {
        armour: u8,
        #[persist(default = "none".into())]
        title: String,
        #[persist(default)]
        scars: Vec<u8>,
        current: u16,
        max: u16,
    }
    impl Default for Grown {
        fn default() -> Self {
            Self { armour: 7, title: String::new(), scars: vec![1], current: 1, max: 1 }
        }
    }
    let title = "none".into();
    assert_eq!(reload(FIRST), Ok(Grown { armour: 7, title, scars: vec![], current: 30, max: 100 }));

    #[derive(Clone, Debug, PartialEq, Persist)]
    struct Undecided {
        current: u16,
        max: u16,
        armour: u8,
    }
    let error = reload::<Undecided>(FIRST).unwrap_err();
    assert!(error.contains("\"armour\" is missing, and has no default"), "{error}");
}

#[test]
fn a_lost_field_is_dropped_and_a_renamed_one_kept() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    struct Shrunk {
        #[persist(was = "max", was = "top")]
        limit: u16,
    }
    assert_eq!(reload(FIRST), Ok(Shrunk { limit: 100 }));
}

#[test]
fn what_may_be_an_undeclared_rename_is_refused() {
    #[derive(Clone, Debug, Default, PartialEq, Persist)]
    struct Renamed {
        now: u16,
        max: u16,
    }
    let error = reload::<Renamed>(FIRST).unwrap_err();
    assert!(error.contains("\"current\" is gone and \"now\" is new"), "{error}");

    #[derive(Clone, Debug, Default, PartialEq, Persist)]
    #[persist(version = 2)]
    struct Replaced {
        armour: u16,
        max: u16,
    }
    assert_eq!(reload(FIRST), Ok(Replaced { armour: 0, max: 100 }));
    let error = reload::<First>(Replaced::default()).unwrap_err();
    assert!(error.contains("version 2, which is newer than this program's 1"), "{error}");
}

#[test]
fn a_field_changes_its_type_where_the_value_means_the_same() {
    assert_eq!(
        reload((200_u8, 3_i64, 'é', [1_u8, 2])),
        Ok((200_i32, 3.0_f32, "é".to_owned(), vec![1_u64, 2]))
    );
    assert_eq!(reload(vec![0.5_f32]), Ok(vec![Some(0.5_f64)]));
    for (error, expected) in [
        (reload::<(u8,)>((256,)).unwrap_err(), "in \"0\": expected an unsigned integer of 1 bytes"),
        (reload::<u128>(-1).unwrap_err(), "expected an unsigned integer"),
        (reload::<i128>(u128::MAX).unwrap_err(), "expected a signed integer"),
        (reload::<f32>((1 << 24) + 1).unwrap_err(), "16777217 would be rounded"),
        (reload::<f64>(u64::MAX).unwrap_err(), "would be rounded"),
        (reload::<BTreeSet<u8>>(vec![1_u8, 1]).unwrap_err(), "a key is repeated"),
        (reload::<BTreeMap<u8, u8>>(vec![(1, 2), (1, 3)]).unwrap_err(), "a key is repeated"),
        (reload::<f32>(1e300).unwrap_err(), "fits an f32"),
        (reload::<u32>(1.0_f32).unwrap_err(), "it was a number"),
        (reload::<[u8; 3]>([1_u8; 2]).unwrap_err(), "it was a list of 2 items"),
        (reload::<u8>(Some(1_u8)).unwrap_err(), "it was an option"),
    ] {
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn variants_and_the_fields_deep_in_a_recursive_type_go_by_name() {
    #[derive(Clone, Persist)]
    enum Old {
        Wait,
        Move { x: i8, y: i8 },
        Both(Vec<(Old, Option<Box<Old>>)>),
    }
    #[derive(Clone, Debug, PartialEq, Persist)]
    enum New {
        Both(Vec<(New, Option<Box<New>>)>),
        Flee,
        #[persist(was = "Move")]
        Walk {
            y: i8,
            x: i8,
        },
    }
    let old = Old::Both(vec![(Old::Both(vec![]), Some(Old::Move { x: 1, y: 2 }.into()))]);
    let new = New::Both(vec![(New::Both(vec![]), Some(New::Walk { x: 1, y: 2 }.into()))]);
    assert_eq!(reload(old), Ok(new));
    assert!(reload::<New>(Old::Wait).unwrap_err().contains("no variant \"Wait\""));
}

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(version = 2, from = First)]
struct Second {
    share: f32,
}

impl From<First> for Second {
    fn from(First { current, max }: First) -> Self {
        Self { share: f32::from(current) / f32::from(max) }
    }
}

#[test]
fn migrations_run_from_the_saved_version_on_at_any_depth() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    #[persist(version = 3, from = Second)]
    struct Third(String);
    impl From<Second> for Third {
        fn from(second: Second) -> Self {
            Self(format!("{:.0}%", 100.0 * second.share))
        }
    }
    assert_eq!(reload(vec![FIRST]), Ok(vec![Third("30%".into())]));
    assert_eq!(reload(Second { share: 0.5 }), Ok(Third("50%".into())));
    assert_eq!(reload(Third("full".into())), Ok(Third("full".into())));
}

#[test]
fn an_earlier_type_that_lacks_its_version_is_an_error_and_not_skipped() {
    #[derive(Clone, Persist)]
    struct Forgetful {
        share: f32,
    }
    #[derive(Clone, Debug, PartialEq, Persist)]
    #[persist(version = 3, from = Forgetful)]
    struct Percent {
        share: f32,
    }
    impl From<Forgetful> for Percent {
        fn from(old: Forgetful) -> Self {
            Self { share: 100.0 * old.share }
        }
    }
    let error = reload::<Percent>(Second { share: 0.5 }).unwrap_err();
    assert!(error.contains("`#[persist(version = 2)]`"), "{error}");
}

#[test]
fn version_1_of_the_form_is_read_as_the_earliest_type() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    #[persist(version = 2, from = f32)]
    struct Capped {
        max: u8,
        current: f32,
    }
    impl From<f32> for Capped {
        fn from(current: f32) -> Self {
            Self { max: 100, current }
        }
    }
    assert_eq!(load(&undescribed()), Ok(vec![Capped::from(87.5), Capped::from(-0.0)]));
}

#[test]
fn a_decode_that_upgrades_its_value_loads_either_form() {
    #[derive(Clone, Debug, PartialEq)]
    struct Whole(u64);
    impl Persist for Whole {
        fn encode(&self, output: &mut Encoder) {
            self.0.encode(output);
        }

        fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
            f32::decode(input).map(|points| Self(points as u64))
        }
    }
    assert_eq!(load(&undescribed()), Ok(vec![Whole(87), Whole(0)]));
    assert_eq!(reload((87.5_f32,)), Ok(Whole(87)));
}

#[derive(Clone, Debug, PartialEq)]
struct Fuse(Duration);
impl Persist for Fuse {
    fn encode(&self, output: &mut Encoder) {
        self.0.as_secs().to_string().encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        let seconds = String::decode(input)?.parse().map_err(|_| DecodeError::new("no time"))?;
        Ok(Self(Duration::from_secs(seconds)))
    }
}

fn fuse(seconds: u64) -> Fuse {
    Fuse(Duration::from_secs(seconds))
}

#[test]
fn an_opaque_field_can_be_moved_or_dropped() {
    #[derive(Clone, Persist)]
    struct Old {
        spares: Vec<Fuse>,
        fuse: Fuse,
        power: u8,
    }
    #[derive(Clone, Debug, PartialEq, Persist)]
    struct New {
        power: u8,
        fuse: Fuse,
    }
    let old = Old { spares: vec![fuse(1), fuse(1000)], fuse: fuse(30), power: 9 };
    assert_eq!(reload(old), Ok(New { power: 9, fuse: fuse(30) }));
}

#[test]
fn an_opaque_field_can_be_migrated_or_made_optional() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    #[persist(version = 2, from = Fuse)]
    struct Timer(String);
    impl From<Fuse> for Timer {
        fn from(Fuse(time): Fuse) -> Self {
            Self(format!("{time:?}"))
        }
    }
    assert_eq!(reload((fuse(3), fuse(4))), Ok((Timer("3s".into()), Some(fuse(4)))));
}

#[test]
fn an_opaque_field_cannot_lend_its_bytes_to_the_next() {
    let error = reload::<(u64, [u8; 10])>((fuse(3), fuse(4))).unwrap_err();
    assert!(error.contains("in \"0\": 1 bytes are left over"), "{error}");
}

#[test]
fn two_saved_fields_cannot_both_become_one() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    struct Merged {
        #[persist(was = "current")]
        max: u16,
    }
    let error = reload::<Merged>(FIRST).unwrap_err();
    assert!(error.contains("\"max\" was saved under two of its names"), "{error}");
}

#[test]
fn version_1_of_the_form_is_not_read_as_a_later_version_of_a_type() {
    #[derive(Clone, Debug, Default, Persist)]
    #[persist(version = 2)]
    struct Replaced {
        armour: u32,
    }
    let error = load::<(Replaced,)>(&undescribed()).unwrap_err();
    assert!(error.contains("needs a migration"), "{error}");
}

#[test]
fn a_deep_value_converts_and_a_deeper_one_is_refused() {
    #[derive(Clone, Persist)]
    struct Old(u8, Option<Box<Old>>);
    #[derive(Clone, Debug, PartialEq, Persist)]
    struct New(u16, Option<Box<New>>);
    let old = |depth| (0..depth).fold(Old(0, None), |rest, n| Old(n, Some(rest.into())));
    let new = (0..126).fold(New(0, None), |rest, n| New(n, Some(rest.into())));
    assert_eq!(reload(old(126)), Ok(new));
    let error = reload::<New>(old(200)).unwrap_err();
    assert!(error.contains("nest more than") && error.len() < 300, "{error}");
}
