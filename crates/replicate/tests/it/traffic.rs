//! What goes on the wire, and what does not.

use hierarchy::glam::Vec3;
use hierarchy::{GeometryTable, Mesh, Transform, add_geometry, geometry_of};
use renew_ecs::Entity;

use crate::session::{Session, geometry};

fn crowd(count: usize) -> (Session, Vec<Entity>) {
    let mut session = Session::new();
    let entities = (0..count).map(|_| session.spawn(0.0, None)).collect();
    session.settle();
    (session, entities)
}

#[test]
fn changed_translations_cost_under_15_bytes_an_entity() {
    let (mut session, entities) = crowd(2000);
    entities.iter().for_each(|&entity| session.place(entity, 1.0));
    let bytes = session.step();
    assert!((12 * 2000..15 * 2000).contains(&bytes), "{bytes}");
    assert!(session.digests_agree());
}

#[test]
fn write_that_changes_nothing_sends_nothing() {
    let (mut session, entities) = crowd(10);
    session.place(entities[0], 0.0);
    assert_eq!(session.step(), 0);
}

#[test]
fn field_is_repeated_until_acknowledged_and_then_dropped() {
    let (mut session, entities) = crowd(1);
    session.scene.get_mut::<Transform>(entities[0]).unwrap().scale = Vec3::splat(2.0);
    session.tick();
    assert_eq!(session.take_datagrams().len(), 1);

    let sizes = [1.0, 2.0, 3.0, 4.0].map(|x| {
        session.scene.get_mut::<Transform>(entities[0]).unwrap().translation.x = x;
        let size = session.step();
        assert!(session.digests_agree());
        size
    });
    assert_eq!(sizes[0] - sizes[3], 12);
}

#[test]
fn values_reach_their_components_with_no_allocation() {
    let (mut session, entities) = crowd(500);
    for (x, is_warm) in [(1.0, false), (2.0, true)] {
        entities.iter().for_each(|&entity| session.place(entity, x));
        session.tick();
        let datagrams = session.take_datagrams();
        let allocations = allocation_counter::measure(|| session.deliver(&[], &datagrams));
        assert!(!is_warm || allocations.count_total == 0, "{allocations:?}");
        assert_eq!(session.x(entities[499]), x);
    }
}

#[test]
fn geometry_is_sent_once_however_many_use_it() {
    let (mut session, entities) = crowd(3);
    let meshes = [1, 2].map(|seed| add_geometry(&mut session.scene, geometry(seed, 1000)));
    let sizes = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0)].map(|(entity, mesh)| {
        session.scene.insert(entities[entity], meshes[mesh]).unwrap();
        session.settle() / 12_000
    });
    assert_eq!(sizes, [1, 0, 1, 0, 0]);
    assert!(session.digests_agree());
}

#[test]
fn geometry_that_follows_its_mesh_still_arrives() {
    let (mut session, entities) = crowd(1);
    session.scene.insert(entities[0], GeometryTable::new().insert(geometry(1, 3))).unwrap();
    session.settle();
    assert_eq!(geometry_of(&session.mirror, session.local(entities[0])), None);
    add_geometry(&mut session.scene, geometry(1, 3));
    session.run(1);
    assert_eq!(**geometry_of(&session.mirror, session.local(entities[0])).unwrap(), geometry(1, 3));
}

#[test]
fn all_late_geometry_arrives_in_the_next_tick_as_a_change_to_its_meshes() {
    let (mut session, entities) = crowd(100);
    for (seed, &entity) in (0..).zip(&entities) {
        session.scene.insert(entity, GeometryTable::new().insert(geometry(seed / 2, 3))).unwrap();
    }
    session.settle();
    let mut cursor = renew_ecs::Cursor::new();
    assert_eq!(session.mirror.changes::<Mesh>(&mut cursor).count(), 100);

    (1..50).for_each(|seed| _ = add_geometry(&mut session.scene, geometry(seed, 3)));
    session.step();
    let has = |&&entity: &&Entity| geometry_of(&session.mirror, session.local(entity)).is_some();
    assert_eq!(entities.iter().filter(has).count(), 98);
    assert_eq!(session.mirror.changes::<Mesh>(&mut cursor).count(), 98);
}

#[test]
fn all_dropped_geometry_leaves_in_the_next_tick() {
    let (mut session, entities) = crowd(100);
    for (seed, &entity) in (0..).zip(&entities) {
        let mesh = add_geometry(&mut session.scene, geometry(seed, 3));
        session.scene.insert(entity, mesh).unwrap();
    }
    session.settle();
    entities.iter().for_each(|&entity| assert!(session.scene.despawn(entity)));
    session.scene.resource_mut::<GeometryTable>().unwrap().retain(|_| false);
    session.step();
    assert!(session.mirror.resource::<GeometryTable>().unwrap().is_empty());
}

#[test]
fn geometry_that_the_server_drops_leaves_the_client_too() {
    let (mut session, entities) = crowd(1);
    let own = add_geometry(&mut session.mirror, geometry(0, 3));
    for seed in 0..100 {
        session.scene.insert_resource(GeometryTable::new());
        let mesh = add_geometry(&mut session.scene, geometry(seed, 3));
        session.scene.insert(entities[0], mesh).unwrap();
        session.step();
    }
    session.run(1);
    let table = session.mirror.resource::<GeometryTable>().unwrap();
    assert_eq!(table.len(), 2);
    assert!(table.get(own).is_some() && session.digests_agree());
}

#[test]
fn geometry_in_use_on_the_client_stays_until_it_is_not() {
    let (mut session, entities) = crowd(1);
    let user = session.mirror.spawn();
    let held = [1, 2, 3].map(|seed| {
        session.scene.insert_resource(GeometryTable::new());
        let mesh = add_geometry(&mut session.scene, geometry(seed, 3));
        session.scene.insert(entities[0], mesh).unwrap();
        session.run(1);
        match seed {
            1 => _ = session.mirror.insert(user, mesh),
            _ => _ = session.mirror.despawn(user),
        }
        session.mirror.resource::<GeometryTable>().unwrap().len()
    });
    assert_eq!(held, [1, 2, 1]);
}

#[test]
fn geometry_that_the_client_pruned_comes_back_when_needed() {
    let (mut session, entities) = crowd(2);
    let mesh = add_geometry(&mut session.scene, geometry(1, 3));
    for entity in entities {
        session.mirror.remove_resource::<GeometryTable>();
        session.scene.insert(entity, mesh).unwrap();
        session.step();
        assert!(geometry_of(&session.mirror, session.local(entity)).is_some());
    }
}
