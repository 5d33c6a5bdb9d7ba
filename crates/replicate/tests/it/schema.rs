//! Declaring and registering schemas.

use hierarchy::Transform;
use renew_ecs::{Cursor, World};
use renew_scene::Parent;
use replicate::PropertyType::{Bytes, F32, U8, U32};
use replicate::{
    ComponentHash, ComponentSchema, ComponentTrustLevel, Property, PropertyHash, PropertyType,
    SceneReplicator, SchemaError, component_schema,
};

use crate::session::{Health, replicator};

fn schema(name: &str, properties: impl IntoIterator<Item = Property>) -> ComponentSchema {
    properties.into_iter().fold(ComponentSchema::new(name, 1, &[0; 128]), ComponentSchema::with)
}

#[test]
fn hashes_are_fnv_1a() {
    assert_eq!(ComponentHash::of("a").0, 0xaf63_dc4c_8601_ec8c);
    assert_eq!(ComponentHash::of("foobar").0, 0x8594_4171_f739_67e8);
    assert_eq!(PropertyHash::of("foo", "bar").0, ComponentHash::of("foo/bar").0);
}

#[test]
fn built_in_schemas_cover_every_byte_of_their_components() {
    for schema in SceneReplicator::new().registry().iter() {
        let local = if schema.name() == "renew.Teleport" { 4 } else { 0 };
        let covered: usize = schema.properties().iter().map(Property::size).sum();
        assert_eq!(covered + local, schema.size(), "{}", schema.name());
    }
}

/// Peers match on these, so a released one may never be renamed or change its type or size.
#[test]
fn built_in_properties_are_those_of_version_1() {
    let replicator = SceneReplicator::new();
    let mut listed = String::new();
    for schema in replicator.registry().iter() {
        listed += &format!("{}\n", schema.name());
        for property in schema.properties() {
            listed += &format!("    {} {} {}\n", property.name(), property.ty(), property.size());
        }
    }
    assert_eq!(listed, include_str!("built_in_v1.txt"));
}

#[test]
fn bad_layouts_are_refused_by_name() {
    let (a, b) = (Property::new("a", U32, 0, 4), |ty, at, size| Property::new("b", ty, at, size));
    let cases = [
        (b(U32, 3, 4), "overlaps another"),
        (b(U32, 125, 4), "reaches beyond the component"),
        (b(Bytes, usize::MAX, 2), "reaches beyond the component"),
        (b(F32, 8, 8), "has a size that does not suit its type"),
        (b(PropertyType::String, 8, 0), "has a size that does not suit its type"),
        (b(F32, 8, 4).with_range(0.0..=f32::NAN), "has an empty range"),
        (b(Bytes, 8, 4).with_range(0..=1), "has a range but is not a number"),
        (Property::new("a", U32, 8, 4), "is declared twice"),
        (Property::new("", U32, 8, 4), "needs a name of 1 to 255 bytes"),
    ];
    let mut replicator = SceneReplicator::new();
    for (bad, reason) in cases {
        let (component, property) = ("x".into(), bad.name().into());
        let result = replicator.register_external(schema("x", [a.clone(), bad]));
        assert_eq!(result, Err(SchemaError::Property { component, property, reason }));
    }
    assert_eq!(replicator.register_external(schema("x", [a])), Ok(ComponentHash::of("x")));
}

#[test]
fn unsound_components_are_refused_by_name() {
    let (mut replicator, trust) = (replicator(), ComponentTrustLevel::AppRegistered);
    let wide = |count: usize| (0..count).map(|at| Property::new(&at.to_string(), U8, at, 1));
    let positive = Property::new("p", U8, 0, 1).with_range(1..=9);
    let results = [
        replicator.register_external(schema("x", wide(65))),
        replicator.register_external(schema("x", [positive])),
        replicator.register_external(schema("renew.Name", [])),
        replicator.register_component::<u32>(schema("x", []), trust),
        replicator.register_component::<Health>(component_schema!(Health, "x", 1, {}), trust),
        replicator.register_component::<Parent>(ComponentSchema::new("x", 1, &[0; 8]), trust),
    ];
    assert_eq!(
        results.map(|result| result.unwrap_err().to_string()),
        [
            "component \"x\" has more than 64 properties",
            "component \"x\" has a default \"p\" that is out of its range",
            "component \"renew.Name\" is already registered",
            "component \"x\" has 128 bytes, but u32 has 4",
            "component \"test.Health\" is already registered",
            "component \"x\" is part of the structure, which needs no schema",
        ]
    );
    assert!(replicator.register_external(schema("x", wide(64))).is_ok());
}

#[test]
fn colliding_hashes_are_refused() {
    let mut replicator = SceneReplicator::new();
    let field = |name| [Property::new(name, U8, 0, 1)];
    let collision = |name: &str, other: &str| {
        Err(SchemaError::Collision { name: name.into(), other: other.into() })
    };
    let (first, second) = ("8yn0iYCKYHlIj4-BwPqk", "GReLUrM4wMqfg9yzV3KQ");
    replicator.register_external(schema(first, [])).unwrap();
    assert_eq!(replicator.register_external(schema(second, [])), collision(second, first));

    replicator.register_external(schema("a/b", field("c"))).unwrap();
    assert_eq!(
        replicator.register_external(schema("a", field("b/c"))),
        collision("a/b/c", "a/b/c")
    );
    assert!(replicator.registry().get(ComponentHash::of("a")).is_none());
}

#[test]
fn registry_reads_values_and_changes_with_no_rust_type_in_sight() {
    let (registry, mut world) = (SceneReplicator::new().registry().clone(), World::new());
    let (entity, transform) = (world.spawn(), registry.hash_of::<Transform>().unwrap());
    world.insert(entity, Transform::IDENTITY).unwrap();
    let scale =
        registry.read_property(&world, entity, PropertyHash::of("renew.Transform", "scale"));
    assert_eq!(scale, Some(bytemuck::bytes_of(&[1f32; 3])));

    let mut cursor = Cursor::new();
    let mut changes = |world: &World| {
        let mut seen = Vec::new();
        registry.changes(world, transform, &mut cursor, |_, now| seen.push(now.map(|(e, _)| e)));
        seen
    };
    assert_eq!([changes(&world), changes(&world)], [vec![Some(entity)], vec![]]);
    world.despawn(entity);
    assert_eq!(changes(&world), [None]);
}

#[test]
fn a_description_gives_a_property_for_each_shared_field() {
    use bytemuck::{Pod, Zeroable};
    use renew_ecs::{Entity, Persist};

    #[derive(Clone, Copy, Default, Pod, Zeroable, Persist)]
    #[repr(C)]
    struct Post {
        guard: Entity,
        #[persist(local)]
        seen: u32,
    }
    #[derive(Clone, Copy, Pod, Zeroable, Persist)]
    #[persist(name = "game.Fort", version = 3)]
    #[repr(C)]
    struct Fort {
        #[persist(range = 0..=9, default = [7; 2])]
        stock: [u16; 2],
        gate: Post,
        motto: replicate::Text<4>,
    }
    let schema = ComponentSchema::described::<Fort>().unwrap();
    let rows = schema.properties().iter().map(|it| (it.name(), it.ty(), it.offset(), it.range()));
    let expected = [
        ("stock.0", PropertyType::U16, 0, Some(0.0..=9.0)),
        ("stock.1", PropertyType::U16, 2, Some(0.0..=9.0)),
        ("gate.guard", PropertyType::Entity, 4, None),
        ("motto", PropertyType::Text, 16, None),
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
    assert_eq!((schema.version(), &schema.default_bytes()[..6]), (3, &[7, 0, 7, 0, 0, 0][..]));

    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    struct Swapped {
        a: u32,
        b: u32,
    }
    renew_ecs::persist!(Swapped { b, a });
    impl renew_ecs::Described for Swapped {
        const NAME: &str = "game.Swapped";
    }
    assert!(ComponentSchema::described::<Swapped>().is_err());
}
