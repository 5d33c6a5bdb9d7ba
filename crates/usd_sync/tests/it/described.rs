//! An application's `#[derive(Persist)]` components, as attributes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use hierarchy::glam::Vec3;
use hierarchy::{Name, spawn_named};
use renew_ecs::{Described, Descriptor, Entity, Persist, World};
use usd_sync::{ExportError, ExportOptions, ImportOptions, export_world_to_writer};

use crate::support::{Session, causes, import_with, layer};

#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "game.Quest")]
struct Quest {
    title: String,
    tags: Vec<String>,
    party: Vec<Entity>,
    loot: Vec<Item>,
    #[hint(usd = "float physics:mass")]
    weight: f32,
    #[persist(default = Some(3))]
    tries: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Persist)]
struct Item {
    name: String,
    #[persist(default = 1)]
    count: u32,
    owner: Option<Entity>,
}

#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "game.Order")]
enum Order {
    Wait,
    Patrol { route: Vec<Vec3>, with: Entity },
    Say(String),
}

/// It has no default.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(name = "game.Maze")]
struct Maze {
    rows: Vec<Vec<Vec<bool>>>,
    orders: BTreeMap<String, Order>,
    friends: BTreeSet<Entity>,
    door: Door,
    seeds: Vec<u64>,
    plan: Option<Plan>,
}

#[derive(Clone, Debug, PartialEq, Persist)]
struct Door {
    at: [f64; 3],
    key: Entity,
    code: Option<i16>,
}

/// A type that holds itself has no columns.
#[derive(Clone, Debug, PartialEq, Persist)]
struct Plan {
    actor: Entity,
    then: Vec<Plan>,
}

fn components() -> Vec<Descriptor> {
    vec![Descriptor::of::<Quest>(), Descriptor::of::<Order>(), Descriptor::of::<Maze>()]
}

fn options() -> ImportOptions {
    let mut options = ImportOptions::default();
    options.components = components();
    options
}

fn export(world: &World, components: &[Descriptor]) -> Result<String, ExportError> {
    let (mut options, mut text) = (ExportOptions::default(), Vec::new());
    options.components = components.into();
    assert!(export_world_to_writer(world, &mut text, &options)?.is_empty());
    Ok(String::from_utf8(text).unwrap())
}

fn quest([a, b]: [Entity; 2]) -> Quest {
    let item = |name: &str, count, owner| Item { name: name.into(), count, owner };
    Quest {
        title: "Find the \"é\"\n".into(),
        tags: vec!["main".into(), String::new()],
        party: vec![b, a, Entity::NULL, b],
        loot: vec![item("rope", 2, None), item("lamp", u32::MAX, Some(a))],
        weight: 0.1,
        tries: None,
    }
}

fn maze([a, b]: [Entity; 2]) -> Maze {
    let patrol = Order::Patrol { route: vec![Vec3::X, Vec3::splat(0.3)], with: b };
    let orders = [("x", patrol), ("y", Order::Wait), ("z", Order::Say("hi".into()))];
    let step = |actor, then| Plan { actor, then };
    Maze {
        rows: vec![vec![], vec![vec![true, false], vec![]], vec![vec![true]]],
        orders: orders.map(|(key, order)| (key.to_owned(), order)).into(),
        friends: [a, b].into(),
        door: Door { at: [0.1; 3], key: a, code: None },
        seeds: vec![u64::MAX, 1],
        plan: Some(step(b, vec![step(a, vec![]), step(Entity::NULL, vec![step(b, vec![])])])),
    }
}

/// Exports the component that `make` gives, checks that it reads back, and returns the text.
fn round_trip<T: Described + PartialEq + Debug>(make: fn([Entity; 2]) -> T) -> String {
    let mut world = World::new();
    world.register_descriptor(Descriptor::of::<T>()).unwrap();
    hierarchy::register_components(&mut world).unwrap();
    // So that the handles differ from those that an import gives, and come in another order.
    let [_, b, a] = ["Spare", "B", "A"].map(|name| spawn_named(&mut world, name));
    hierarchy::set_parent_local(&mut world, b, Some(a));
    world.insert(a, make([a, b])).unwrap();
    let text = export(&world, world.descriptors()).unwrap();
    let (read, imported) = import_with(&text, &options());
    let pair = ["/A", "/A/B"].map(|path| imported.entity(path).unwrap());
    assert_eq!(read.get(pair[0]), Some(&make(pair)), "{text}");
    assert!(imported.report().is_empty() && imported.left_out().is_empty());
    text
}

#[test]
fn text_lists_and_entities_are_attributes_that_a_person_can_read() {
    let text = round_trip(quest);
    for line in [
        r#"custom string[] renew:game:Quest:tags = ["main", ""]"#,
        "custom rel renew:game:Quest:party = [</A/B>, </A>, </Missing_2>]",
        "custom uint[] renew:game:Quest:party:__indices = [0, 1, 2, 0]",
        r#"custom string[] renew:game:Quest:loot:name = ["rope", "lamp"]"#,
        "custom rel renew:game:Quest:loot:owner = </A>",
        "float physics:mass = 0.1",
    ] {
        assert!(text.contains(line), "{line}\n{text}");
    }
}

#[test]
fn any_described_type_survives_an_export() {
    assert!(
        round_trip(maze).contains("custom rel renew:game:Maze:plan:__entities = [</A/B>, </A>]")
    );
    round_trip(|_| Quest::default());
    round_trip(|_| Order::Wait);
    round_trip(|[_, with]| Order::Patrol { route: Vec::new(), with });
}

#[test]
fn columns_that_are_missing_take_defaults_and_those_that_disagree_are_reported() {
    let (world, imported) = import_with(
        &layer(
            r#"def "Short" { string[] renew:game:Quest:loot:name = ["a", "b"]; }
            def "Ragged" {
                string[] renew:game:Quest:loot:name = ["a"]; int[] renew:game:Quest:loot:count = [1, 2]
            }
            def "Huge" {
                uint[] renew:game:Maze:rows:__counts = [4000000000]
                uchar[] renew:game:Maze:plan = [1, 2]
            }"#,
        ),
        &options(),
    );
    let loot = |path| &world.get::<Quest>(imported.entity(path).unwrap()).unwrap().loot;
    assert_eq!(loot("/Short")[1], Item { name: "b".into(), count: 1, owner: None });
    assert_eq!(loot("/Ragged"), &[]);
    let names = causes(imported.report()).into_iter().map(|it| it.split(' ').next().unwrap());
    assert!(names.eq(["renew:game:Quest:loot", "renew:game:Maze:rows", "renew:game:Maze:plan"]));
}

#[test]
fn edits_are_synced_both_ways_field_by_field_and_follow_a_rename() {
    let source = |title: &str| {
        format!(
            r#"def Xform "A" {{ string renew:game:Quest:title = "{title}"; }}; def Xform "B" {{}}"#
        )
    };
    let mut s = Session::with(&[("root.usda", &layer(&source("old")))], options());
    let pair = [s.at("/A"), s.at("/B")];
    s.world.insert(pair[0], Quest { title: "old".into(), ..quest(pair) }).unwrap();
    s.world.insert(pair[1], maze(pair)).unwrap();
    assert!(!s.text().contains("title"));

    s.rewrite(&source("new"));
    assert!(s.sync.sync_stage_to_world(&mut s.world).unwrap().report.is_empty());
    s.world.insert(pair[1], Name::new("C")).unwrap();
    let (read, imported) = s.round_trip();
    let now = ["/A", "/C"].map(|path| imported.entity(path).unwrap());
    assert_eq!(read.get(now[0]), Some(&Quest { title: "new".into(), ..quest(now) }));
    assert_eq!(read.get(now[1]), Some(&maze(now)));

    s.world.remove::<Quest>(pair[0]);
    assert_eq!(s.round_trip().0.query::<&Quest>().count(), 0);
}

#[test]
fn a_wrong_hint_is_an_error_that_names_its_component() {
    macro_rules! refusal {
        ($hint:literal) => {{
            #[derive(Clone, Persist)]
            #[persist(name = "game.Odd")]
            struct Odd(#[hint(usd = $hint)] f32);
            let both = [Descriptor::of::<Odd>(), Descriptor::of::<Quest>()];
            export(&World::new(), &both).unwrap_err().to_string()
        }};
    }
    let wrong_type = "game.Odd cannot be USD attributes: `token odd` cannot hold its field's type";
    assert_eq!(refusal!("token odd"), wrong_type);
    assert!(refusal!("float").contains("is not a type and an attribute's name"));
    assert!(refusal!("float odd if even").contains("no boolean field"));
    assert!(refusal!("float xformOp:rotateX").contains("belongs to a built-in"));
    assert!(refusal!("float physics:mass").contains("another field is the attribute physics:mass"));
}
