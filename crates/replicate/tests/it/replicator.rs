//! Writes at schema offsets, and the checks of each trust level.

use bytemuck::{Pod, Zeroable};
use hierarchy::glam::Vec3;
use hierarchy::{Flag, LightKind, Name, Transform};
use renew_ecs::{Entity, World};
use renew_fixed::Fixed;
use replicate::ComponentTrustLevel::{self, AppRegistered, Builtin, External};
use replicate::{
    ApplyError, ClientEvent, ComponentHash, PropertyHash, PropertyType, PropertyValue,
    SceneReplicator, Text, component_schema,
};

use crate::session::{Health, Session};

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Lamp {
    colour: Vec3,
    level: i16,
    label: Text<6>,
    on: Flag,
    kind: LightKind,
    reach: Fixed,
}

const LAMP: ComponentHash = ComponentHash::of("test.Lamp");

/// Unless it is fully trusted, a lamp may not be at level 3.
fn with_lamps(trust: ComponentTrustLevel) -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    let schema = component_schema!(Lamp = Lamp::zeroed(), "test.Lamp", 1, {
        colour, level in -5..=5, label, on, kind, reach in 0.0..=1.5,
    });
    replicator.register_component::<Lamp>(schema, trust).unwrap();
    let lucky = |lamp: &Lamp| if lamp.level == 3 { Err("unlucky".into()) } else { Ok(()) };
    assert_eq!(replicator.register_validator(LAMP, lucky).is_ok(), trust != Builtin);
    replicator
}

fn lamp(trust: ComponentTrustLevel) -> (SceneReplicator, World, Entity) {
    let (mut replicator, mut world) = (with_lamps(trust), World::new());
    let entity = world.spawn();
    replicator.create_default_component(&mut world, entity, LAMP).unwrap();
    (replicator, world, entity)
}

#[test]
fn each_trust_level_adds_its_checks() {
    let accepted = |property: &str, value: PropertyValue<'_>| {
        [Builtin, AppRegistered, External].map(|trust| {
            let (mut replicator, mut world, entity) = lamp(trust);
            let result = replicator.apply_property(&mut world, entity, LAMP, property, value);
            assert_eq!(world.get(entity) == Some(&Lamp::zeroed()), result.is_err());
            result.is_ok()
        })
    };
    let text = |bytes| PropertyValue::new(PropertyType::Text, bytes);
    assert_eq!(accepted("level", (&-5i16).into()), [true; 3]);
    assert_eq!(accepted("reach", (&Fixed::ONE).into()), [true; 3]);
    assert_eq!(accepted("label", (&Text::<6>::new("é").unwrap()).into()), [true; 3]);
    assert_eq!(accepted("level", (&1u16).into()), [false; 3]);
    assert_eq!(accepted("label", text(b"short")), [false; 3]);
    assert_eq!(accepted("level", (&3i16).into()), [true, false, false]);

    let only_if_trusted = [true, true, false];
    assert_eq!(accepted("level", (&-6i16).into()), only_if_trusted);
    assert_eq!(accepted("reach", (&Fixed::from_int(2)).into()), only_if_trusted);
    assert_eq!(accepted("colour", (&Vec3::new(0.0, 0.0, f32::NAN)).into()), only_if_trusted);
    assert_eq!(accepted("colour", (&Vec3::INFINITY).into()), only_if_trusted);
    assert_eq!(accepted("on", (&Flag(2)).into()), only_if_trusted);
    assert_eq!(accepted("kind", (&LightKind(LightKind::ALL.len() as u32)).into()), only_if_trusted);
    assert_eq!(accepted("label", text(b"\xff\0\0\0\0\0")), only_if_trusted);
    assert_eq!(accepted("label", text(b"a\0b\0\0\0")), only_if_trusted);
}

#[test]
fn range_in_the_manuals_example_is_enforced() {
    let manual = include_str!("../../../../docs/replication.md");
    let (_, example) = manual.split_once("current in 0.0..=100.0").unwrap();
    let (_, level) = example.split_once("ComponentTrustLevel::").unwrap();
    let named = |trust: &ComponentTrustLevel| level.starts_with(&format!("{trust:?}"));
    let trust = [Builtin, AppRegistered, External].into_iter().find(named).unwrap();

    let (mut replicator, mut world) = (SceneReplicator::new(), World::new());
    let schema = component_schema!(Health, "game.Health", 1, { current in 0.0..=100.0, max });
    let (health, hero) =
        (replicator.register_component::<Health>(schema, trust).unwrap(), world.spawn());
    replicator.create_default_component(&mut world, hero, health).unwrap();
    let mut set =
        |to: f32| replicator.apply_property(&mut world, hero, health, "current", &to).is_ok();
    assert_eq!([set(100.0), set(5000.0)], [true, false]);
}

#[test]
fn value_from_the_network_is_written_as_a_property_update_is() {
    for trust in [Builtin, AppRegistered, External] {
        for level in [1i16, 3, 99] {
            let [(mut by_call, called), (by_wire, sent)] = [(); 2].map(|()| {
                let (mut replicator, (set, sets)) = (with_lamps(trust), std::sync::mpsc::channel());
                let observer =
                    move |world: &World, e| set.send(world.get::<Lamp>(e).copied()).unwrap();
                replicator.on_set(LAMP, observer).unwrap();
                (replicator, sets)
            });
            let mut session = Session::between(&with_lamps(Builtin), by_wire);
            let (entity, mut world) = (session.scene.spawn(), World::new());
            assert_eq!(world.spawn(), entity);
            by_call.create_default_component(&mut world, entity, LAMP).unwrap();
            session.scene.insert(entity, Lamp::zeroed()).unwrap();
            session.settle();
            session.events();

            let property = PropertyHash::of("test.Lamp", "level");
            let refusal = by_call.apply_property_update(&mut world, entity, property, &level).err();
            session.scene.get_mut::<Lamp>(entity).unwrap().level = level;
            session.settle();
            assert_eq!(session.events(), Vec::from_iter(refusal.map(ClientEvent::Refused)));
            assert_eq!(session.mirror.get::<Lamp>(entity), world.get(entity));
            assert!(sent.try_iter().eq(called.try_iter()));
        }
    }
}

#[test]
fn refusals_name_their_cause() {
    let (mut replicator, mut world, entity) = lamp(External);
    let (bare, world) = (world.spawn(), &mut world);
    let (name, nothing) = (ComponentHash::of("renew.Name"), ComponentHash(1));
    let results = [
        replicator.create_default_component(world, Entity::NULL, LAMP),
        replicator.create_default_component(world, entity, nothing),
        replicator.apply_property_update(world, entity, PropertyHash(2), &0u8),
        replicator.apply_property(world, entity, LAMP, "watts", &0u8),
        replicator.apply_property(world, bare, LAMP, "level", &0i16),
        replicator.apply_property(world, entity, LAMP, "level", &0f32),
        replicator.apply_property(world, entity, LAMP, "level", &9i16),
        replicator.apply_property(world, entity, LAMP, "level", &3i16),
        replicator.apply_component(world, entity, LAMP, &[0; 3]),
        replicator.apply_component(world, entity, name, &[0xff]),
    ];
    assert_eq!(
        results.map(|result| result.unwrap_err().to_string()),
        [
            "entity 0v0 is not alive",
            "no component has the hash 0000000000000001",
            "no property has the hash 0000000000000002",
            "component \"test.Lamp\" has no property \"watts\"",
            "entity 1v1 has no component \"test.Lamp\"",
            "property \"level\" of \"test.Lamp\" is of type I16, not F32",
            "property \"level\" of \"test.Lamp\" on entity 0v1 is out of its range",
            "component \"test.Lamp\" on entity 0v1 was refused: unlucky",
            "a value for \"test.Lamp\" has 3 bytes, not 36",
            "property \"text\" of \"renew.Name\" on entity 0v1 is not UTF-8",
        ]
    );
}

#[test]
fn component_is_created_written_and_removed() {
    let (mut replicator, mut world, entity) = lamp(Builtin);
    let [transform, name] = ["renew.Transform", "renew.Name"].map(ComponentHash::of);
    replicator.create_default_component(&mut world, entity, transform).unwrap();
    replicator.apply_property(&mut world, entity, transform, "scale", &Vec3::Y).unwrap();
    replicator.create_default_component(&mut world, entity, transform).unwrap();
    assert_eq!(world.get(entity), Some(&Transform::IDENTITY.with_scale(Vec3::Y)));

    replicator.create_default_component(&mut world, entity, name).unwrap();
    replicator.apply_property(&mut world, entity, name, "text", "lamp").unwrap();
    assert_eq!(world.get(entity), Some(&Name::new("lamp")));
    replicator.remove_component(&mut world, entity, name).unwrap();
    assert_eq!(world.get::<Name>(entity), None);
}

#[test]
fn writes_do_not_allocate_at_any_trust_level() {
    for trust in [Builtin, AppRegistered, External] {
        let (mut replicator, mut world, entity) = lamp(trust);
        let level = PropertyHash::of("test.Lamp", "level");
        let mut write = |value: i16| {
            replicator.apply_property_update(&mut world, entity, level, &value).unwrap();
        };
        write(1);
        assert_eq!(allocation_counter::measure(|| write(2)).count_total, 0);
        assert_eq!(world.get::<Lamp>(entity).unwrap().level, 2);
    }
}

#[test]
fn client_keeps_a_refused_value_out_and_catches_up_once_it_is_valid() {
    let mut session = Session::between(&with_lamps(Builtin), with_lamps(External));
    let entity = session.spawn(0.0, None);
    session.scene.insert(entity, Lamp::zeroed()).unwrap();
    session.settle();
    session.events();

    session.scene.insert(entity, Lamp { level: 99, on: Flag::TRUE, ..Lamp::zeroed() }).unwrap();
    session.place(entity, 1.0);
    session.run(3);
    let events = session.events();
    assert!(matches!(events[..], [ClientEvent::Refused(ApplyError::InvalidValue { .. })]));
    assert_eq!(session.mirror.get(session.local(entity)), Some(&Lamp::zeroed()));
    assert_eq!(session.x(entity), 1.0);

    session.scene.get_mut::<Lamp>(entity).unwrap().level = 4;
    session.step();
    assert!(session.digests_agree());
}

#[test]
fn text_holds_only_what_fits() {
    assert_eq!(Text::<3>::new("aé").unwrap().as_str(), "aé");
    assert_eq!([Text::<2>::new("aé"), Text::new("a\0")], [None, None]);
    assert_eq!(bytemuck::cast::<_, Text<3>>(*b"a\xffb").as_str(), "a");
}

#[test]
fn float_that_is_written_as_its_bound_is_within_its_range() {
    let (mut replicator, mut world) = (SceneReplicator::new(), World::new());
    let schema = component_schema!(Lamp = Lamp::zeroed(), "test.Lamp", 1, { colour in -0.1..=0.1 });
    replicator.register_component::<Lamp>(schema, External).unwrap();
    let entity = world.spawn_with((Lamp::zeroed(),));
    let is_taken = [0.1, -0.1, 0.1_f32.next_up(), -0.1_f32.next_up()].map(|red| {
        replicator.apply_property(&mut world, entity, LAMP, "colour", &(Vec3::X * red)).is_ok()
    });
    assert_eq!(is_taken, [true, true, false, false]);
}
