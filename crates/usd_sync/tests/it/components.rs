use bytemuck::{Pod, Zeroable};
use hierarchy::{Entity, Flag, Name, World, spawn_named};
use replicate::renew_fixed::{self, Fixed};
use replicate::{ComponentTrustLevel, SceneReplicator, SchemaRegistry, Text, component_schema};
use usd_sync::{ExportOptions, ImportOptions, export_world_to_writer};

use crate::support::{Session, import_with, layer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Health {
    current: f32,
    max: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Follows {
    leader: Entity,
}

impl Default for Follows {
    fn default() -> Self {
        Self { leader: Entity::NULL }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Everything {
    big: u64,
    precise: f64,
    spot: renew_fixed::Vec2,
    colour: [f32; 3],
    armed: Flag,
    label: Text<8>,
    raw: [u8; 5],
    tiny: i8,
    small: u16,
}

fn registry() -> Option<SchemaRegistry> {
    let (mut replicator, trust) = (SceneReplicator::new(), ComponentTrustLevel::External);
    let health = component_schema!(Health, "game.Health", 1, { current in 0.0..=100.0, max });
    let follows = component_schema!(Follows, "game.Follows", 1, { leader });
    let everything = component_schema!(Everything, "1 odd..näme", 1, {
        big, precise, spot, colour, armed, label, raw, tiny, small
    });
    replicator.register_component::<Health>(health, trust).unwrap();
    replicator.register_component::<Follows>(follows, trust).unwrap();
    replicator.register_component::<Everything>(everything, trust).unwrap();
    Some(replicator.registry().clone())
}

fn options() -> ImportOptions {
    let mut options = ImportOptions::default();
    options.schemas = registry();
    options
}

fn export(world: &World) -> String {
    let (mut options, mut text) = (ExportOptions::default(), Vec::new());
    options.schemas = registry();
    export_world_to_writer(world, &mut text, &options).unwrap();
    String::from_utf8(text).unwrap()
}

fn hero(current: u32, max: u32) -> String {
    format!(
        r#"def Xform "Hero" {{; float renew:game:Health:current = {current}
        float renew:game:Health:max = {max};}}; def Xform "Dog" {{;}}"#
    )
}

#[test]
fn every_type_of_property_survives_an_export() {
    let mut world = World::new();
    let [dog, hero] = ["Dog", "The hero"].map(|name| spawn_named(&mut world, name));
    let everything = Everything {
        big: u64::MAX,
        precise: 0.1,
        spot: renew_fixed::Vec2::new(Fixed::MIN, Fixed::EPSILON),
        colour: [0.1, -2.0, 3e20],
        armed: Flag::TRUE,
        label: Text::new("é\"\n").unwrap(),
        raw: [0, 255, 1, 2, 3],
        tiny: -128,
        small: u16::MAX,
    };
    world.insert(hero, everything).unwrap();
    world.insert(hero, Follows { leader: Entity::NULL }).unwrap();
    world.insert(dog, Follows { leader: hero }).unwrap();

    let text = export(&world);
    assert!(text.contains("custom rel renew:game:Follows:leader = </The_hero>"), "{text}");
    let (read, imported) = import_with(&text, &options());
    let [dog, hero] = ["/Dog", "/The_hero"].map(|path| imported.entity(path).unwrap());
    assert_eq!(read.get(hero), Some(&everything));
    assert_eq!(read.get(dog), Some(&Follows { leader: hero }));
    assert!(imported.left_out().is_empty());
    assert_eq!(export(&read), text);
}

#[test]
fn a_component_of_builtin_trust_is_treated_like_the_others() {
    let (mut replicator, mut options) = (SceneReplicator::new(), ImportOptions::default());
    let health = component_schema!(Health, "game.Health", 1, { current, max });
    replicator.register_component::<Health>(health, ComponentTrustLevel::Builtin).unwrap();
    options.schemas = Some(replicator.registry().clone());
    let mut s = Session::with(&[("root.usda", &layer(&hero(50, 60)))], options);
    let entity = s.at("/Hero");
    s.world.get_mut::<Health>(entity).unwrap().current = 10.0;
    assert!(s.text().contains("Health:current = 10"));

    let (mut options, mut text) = (ExportOptions::default(), Vec::new());
    options.schemas = Some(replicator.registry().clone());
    export_world_to_writer(&s.world, &mut text, &options).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("Health:max = 60") && !text.contains("renew:renew"), "{text}");
}

#[test]
fn a_component_that_fails_its_checks_is_reported_and_left_out() {
    let (world, imported) = import_with(&layer(&hero(101, 5)), &options());
    assert_eq!(world.query::<&Health>().count(), 0);
    assert!(imported.report().notes()[0].to_string().starts_with("/Hero: game.Health fails"));
}

#[test]
fn components_are_synced_both_ways_property_by_property() {
    let mut s = Session::with(&[("root.usda", &layer(&hero(50, 60)))], options());
    let (hero_entity, dog) = (s.at("/Hero"), s.at("/Dog"));
    s.world.get_mut::<Health>(hero_entity).unwrap().current = 10.0;
    s.world.insert(dog, Follows { leader: hero_entity }).unwrap();
    assert!(!s.text().contains("Health:max"));

    s.rewrite(&hero(70, 80));
    assert_eq!(s.sync.sync_stage_to_world(&mut s.world).unwrap().report.notes().len(), 1);
    s.world.insert(hero_entity, Name::new("Knight")).unwrap();
    let (read, imported) = s.round_trip();
    let knight = imported.entity("/Knight").unwrap();
    assert_eq!(read.get(knight), Some(&Health { current: 10.0, max: 80.0 }));
    assert_eq!(read.get(imported.entity("/Dog").unwrap()), Some(&Follows { leader: knight }));

    s.world.remove::<Health>(hero_entity);
    assert_eq!(s.round_trip().0.query::<&Health>().count(), 0);
}
