//! Observers and post-processors.

use std::sync::mpsc::{Receiver, channel};

use hierarchy::glam::Vec3;
use hierarchy::{GeometryTable, Transform, add_geometry, geometry_of};
use renew_ecs::{Entity, World};
use replicate::{ComponentHash, SceneReplicator, SchemaError};

use crate::session::{Session, geometry, replicator};

const TRANSFORM: ComponentHash = ComponentHash::of("renew.Transform");

/// A replicator that reports the world x of each transform that is set, and whom it post-processes.
fn hooked() -> (SceneReplicator, Receiver<f32>, Receiver<Entity>) {
    let ((set, sets), (processed, all_processed)) = (channel(), channel());
    let mut replicator = replicator();
    let observer = move |world: &World, entity| {
        set.send(hierarchy::global_matrix(world, entity).w_axis.x).unwrap();
    };
    replicator.on_set(TRANSFORM, observer).unwrap();
    replicator.register_post_processor(TRANSFORM, move |_, e| processed.send(e).unwrap()).unwrap();
    (replicator, sets, all_processed)
}

fn read<T>(receiver: &Receiver<T>) -> Vec<T> {
    receiver.try_iter().collect()
}

#[test]
fn observers_see_every_write_and_post_processors_each_component_once_a_batch() {
    let ((mut replicator, sets, processed), mut world) = (hooked(), World::new());
    let [a, b, gone] = [(); 3].map(|()| world.spawn());
    for entity in [b, a, gone] {
        replicator.create_default_component(&mut world, entity, TRANSFORM).unwrap();
        replicator.apply_property(&mut world, entity, TRANSFORM, "translation", &Vec3::X).unwrap();
    }
    world.remove::<Transform>(gone);
    assert_eq!((read(&sets), read(&processed)), ([0.0, 1.0].repeat(3), vec![]));
    replicator.end_batch(&mut world);
    assert_eq!(read(&processed), [a, b]);

    assert!(replicator.apply_property(&mut world, a, TRANSFORM, "scale", &1u8).is_err());
    replicator.end_batch(&mut world);
    assert_eq!((read(&sets), read(&processed)), (vec![], vec![]));
}

#[test]
fn hooks_on_a_client_see_only_whole_messages() {
    let (hooked, sets, processed) = hooked();
    let mut session = Session::between(&replicator(), hooked);
    let child = session.spawn(1.0, None);
    session.settle();
    assert_eq!((read(&sets), read(&processed)), (vec![1.0], vec![session.local(child)]));

    let parent = session.spawn(10.0, None);
    assert!(hierarchy::set_parent(&mut session.scene, child, Some(parent)));
    session.tick();
    let record = session.take_stream();
    session.place(child, 5.0);
    session.tick();
    let datagrams = session.take_datagrams();
    session.deliver(&record, &datagrams);
    assert_eq!(read(&sets), [1.0, 10.0, 15.0]);
    assert_eq!(read(&processed), [child, parent].map(|entity| session.local(entity)));
}

#[test]
fn mesh_is_post_processed_again_when_its_geometry_follows() {
    let ((upload, uploads), mut hooked) = (channel(), replicator());
    let hook = move |world: &mut World, entity| {
        upload.send((entity, geometry_of(world, entity).is_some())).unwrap();
    };
    hooked.register_post_processor(ComponentHash::of("renew.Mesh"), hook).unwrap();
    let mut session = Session::between(&replicator(), hooked);
    let entities = [0, 1, 2].map(|seed| {
        let entity = session.spawn(0.0, None);
        session.scene.insert(entity, GeometryTable::new().insert(geometry(seed, 3))).unwrap();
        entity
    });
    add_geometry(&mut session.scene, geometry(0, 3));
    session.settle();
    let [prompt, late, later] = entities.map(|entity| session.local(entity));
    assert_eq!(read(&uploads), [(prompt, true), (late, false), (later, false)]);

    for (seed, entity) in [(1, late), (2, later)] {
        add_geometry(&mut session.scene, geometry(seed, 3));
        session.run(1);
        assert_eq!(read(&uploads), [(entity, true)]);
    }
}

#[test]
fn hook_for_an_unknown_component_is_refused() {
    let unknown = ComponentHash::of("nothing");
    assert_eq!(replicator().on_set(unknown, |_, _| {}), Err(SchemaError::Unknown(unknown)));
}
