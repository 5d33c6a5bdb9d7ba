//! Faults that users have reported against other libraries.

use std::time::Duration;

use hierarchy::{Name, ordered_children, ordered_roots, set_parent_local};
use renew_ecs::{Entity, World};
use renew_scene::{Parent, SiblingOrder, Teleport};
use replicate::{ComponentSchema, Interest, Property, PropertyType};

use crate::oracle::{Choice, assert_mirrors};
use crate::session::{Aim, MTU, Session, geometry, replicator};

fn parent_of(session: &Session, entity: Entity) -> Option<Entity> {
    session.mirror.get::<Parent>(session.local(entity)).map(|parent| parent.0)
}

#[test]
fn child_before_its_parent_attaches_to_it_and_not_to_a_local_namesake() {
    let mut session = Session::new();
    let child = session.spawn(1.0, None);
    let locals = [session.mirror.spawn(), session.mirror.spawn()];
    session.settle();

    let parent = session.spawn(2.0, None);
    assert_eq!(parent, locals[1]);
    set_parent_local(&mut session.scene, child, Some(parent));
    session.tick();
    let record = session.take_stream();
    let (last, first) = record.split_last().unwrap();
    session.deliver(first, &[]);
    assert_eq!(parent_of(&session, child), None);

    session.deliver(&[*last], &[]);
    assert_eq!(parent_of(&session, child), Some(session.local(parent)));
    assert!(!locals.contains(&session.local(parent)));
}

#[test]
fn datagram_before_its_entity_waits_for_it() {
    let mut session = Session::new();
    session.settle();
    let entity = session.spawn(1.0, None);
    session.tick();
    let record = session.take_stream();
    session.place(entity, 2.0);
    session.tick();
    let datagrams = session.take_datagrams();

    session.deliver(&[], &datagrams);
    assert!(session.mirror.entities().is_empty());
    session.deliver(&record, &[]);
    assert_eq!(session.x(entity), 2.0);
}

#[test]
fn child_that_moves_as_its_old_parent_dies_survives() {
    let mut session = Session::new();
    let (old, new) = (session.spawn(1.0, None), session.spawn(2.0, None));
    let child = session.spawn(3.0, Some(old));
    session.settle();
    let twin = session.local(child);

    set_parent_local(&mut session.scene, child, Some(new));
    hierarchy::despawn_recursive(&mut session.scene, old);
    session.step();
    assert_eq!(session.local(child), twin);
    assert_eq!(parent_of(&session, child), Some(session.local(new)));
    assert_eq!(session.mirror.entities().len(), 2);
}

#[test]
fn reordered_siblings_keep_the_servers_order_and_keys() {
    let mut session = Session::new();
    let parent = session.spawn(0.0, None);
    let [a, b, c] = [1.0, 2.0, 3.0].map(|x| session.spawn(x, Some(parent)));
    session.settle();
    hierarchy::set_sibling_index(&mut session.scene, c, 0).unwrap();
    session.step();

    let children: Vec<_> = ordered_children(&session.mirror, session.local(parent)).collect();
    assert_eq!(children, [c, a, b].map(|child| session.local(child)));
    for child in [a, b, c] {
        let key = session.mirror.get::<SiblingOrder>(session.local(child));
        assert_eq!(key, session.scene.get(child));
    }
}

#[test]
fn roots_in_index_order_keep_it_whatever_slots_the_client_has() {
    let mut session = Session::new();
    // The client's slots come out highest first, and the server's roots arrive in a shuffled order.
    let freed: Vec<_> = (0..1000).map(|_| session.mirror.spawn()).collect();
    freed.into_iter().for_each(|entity| assert!(session.mirror.despawn(entity)));
    let roots: Vec<_> = (0..1000).map(|_| session.scene.spawn()).collect();
    let mut hidden = roots.clone();
    hidden[..500].reverse();
    fastrand::Rng::with_seed(1).shuffle(&mut hidden[500..]);
    while !hidden.is_empty() {
        hidden.drain(..10);
        session.server.set_interest(session.id, Interest::all().except(hidden.clone()));
        session.step();
    }
    let mirrored = ordered_roots(&session.mirror);
    assert_eq!(mirrored, roots.iter().map(|&root| session.local(root)).collect::<Vec<_>>());
}

#[test]
fn parent_and_child_swap_with_no_loop_in_between() {
    for parent_first in [true, false] {
        let mut session = Session::new();
        let (first, second) = (session.spawn(1.0, None), session.spawn(2.0, None));
        let (a, b) = if parent_first { (first, second) } else { (second, first) };
        set_parent_local(&mut session.scene, b, Some(a));
        session.settle();
        let before = (None, Some(session.local(a)));
        let after = (Some(session.local(b)), None);

        set_parent_local(&mut session.scene, b, None);
        set_parent_local(&mut session.scene, a, Some(b));
        session.tick();
        let links = |session: &Session| (parent_of(session, a), parent_of(session, b));
        for byte in session.take_stream() {
            assert_eq!(links(&session), before);
            session.deliver(&[byte], &[]);
        }
        assert_eq!(links(&session), after);
    }
}

#[test]
fn keep_world_reparent_never_shows_a_jump() {
    let mut session = Session::new();
    let (parent, child) = (session.spawn(10.0, None), session.spawn(1.0, None));
    session.settle();
    assert!(hierarchy::set_parent(&mut session.scene, child, Some(parent)));
    session.tick();

    let (datagrams, record) = (session.take_datagrams(), session.take_stream());
    for (stream, x) in [(&[][..], 1.0), (&record, -9.0)] {
        session.deliver(stream, &datagrams);
        assert_eq!(session.x(child), x);
        assert_eq!(hierarchy::global_matrix(&session.mirror, session.local(child)).w_axis.x, 1.0);
    }
}

#[test]
fn sword_that_a_flipped_hero_picks_up_never_shows_a_jump() {
    use renew_scene::{
        Angle, Global, GlobalScale, Keep, Local, Scale, Vec2, propagate_world, reparent,
    };

    let mut session = Session::new();
    let at = |x| Local::new(Vec2::from_ints(x, 1), Angle::from_degrees(90));
    let [hero, sword] = [10, 2].map(|x| session.scene.spawn_with((at(x), Scale::IDENTITY)));
    session.settle();
    session.scene.insert(hero, Scale { factor: 2.into(), ..Scale::FLIP_X }).unwrap();
    session.settle();
    reparent(&mut session.scene, sword, Some(hero), Keep::World).unwrap();
    session.tick();

    propagate_world(&mut session.scene);
    let (datagrams, record) = (session.take_datagrams(), session.take_stream());
    for stream in [&[][..], &record] {
        session.deliver(stream, &datagrams);
        propagate_world(&mut session.mirror);
        for node in [hero, sword] {
            let (scene, mirror, twin) = (&session.scene, &session.mirror, session.local(node));
            assert_eq!(mirror.get::<Global>(twin), scene.get(node));
            assert_eq!(mirror.get::<GlobalScale>(twin), scene.get(node));
        }
    }
    assert_eq!(parent_of(&session, sword), Some(session.local(hero)));
}

#[test]
fn teleport_arrives_with_its_pose() {
    let mut session = Session::new();
    let entity = session.spawn(0.0, None);
    for x in [100.0, 200.0] {
        session.place(entity, x);
        renew_scene::mark_teleported(&mut session.scene, entity);
        session.tick();
        let record = session.take_stream();
        session.deliver(&record, &[]);
        let twin = session.local(entity);
        assert!(session.mirror.get(twin).is_some_and(Teleport::is_pending));
        assert!(renew_scene::take_teleport(&mut session.mirror, twin));
        assert_eq!(session.x(entity), x);
    }
}

#[test]
fn subtree_changed_while_hidden_arrives_current() {
    let mut session = Session::new();
    let (root, watcher) = (session.spawn(1.0, None), session.spawn(0.0, None));
    let leaf = session.spawn(2.0, Some(root));
    session.scene.insert(watcher, Aim { target: leaf, range: 1 }).unwrap();
    session.settle();
    let target = |s: &Session| s.mirror.get::<Aim>(s.local(watcher)).unwrap().target;

    session.server.set_interest(session.id, Interest::all().except([root]));
    session.place(leaf, 5.0);
    session.settle();
    assert_eq!((session.mirror.entities().len(), target(&session)), (1, Entity::NULL));

    session.server.set_interest(session.id, Interest::all());
    session.settle();
    assert_eq!((session.x(leaf), target(&session)), (5.0, session.local(leaf)));
}

#[test]
fn late_joiner_equals_an_early_one_even_in_bare_entities() {
    let mut session = Session::new();
    let mut parent = None;
    for step in 0..20 {
        let (bare, doomed) = (session.scene.spawn(), session.spawn(0.0, parent));
        parent = Some(session.spawn(step as f32, Some(bare)));
        session.step();
        session.scene.despawn(doomed);
    }
    session.settle();
    let early = std::mem::take(&mut session.mirror);

    session.client = replicate::Client::new(replicator(), Default::default());
    session.reconnect();
    session.settle();
    assert_eq!(session.mirror.entities().len(), 40);
    assert_eq!(replicator().digest(&session.mirror), replicator().digest(&early));
    assert_mirrors(&session.scene, &Choice::default(), &session.client, &session.mirror);
}

#[test]
fn ten_megabytes_arrive_while_other_values_keep_flowing() {
    const SIZE: usize = 10_000_000;
    let with_blob = || {
        let mut replicator = replicator();
        let data = Property::new("data", PropertyType::Bytes, 0, SIZE);
        let schema = ComponentSchema::new("test.Blob", 1, &vec![0; SIZE]).with(data);
        (replicator.register_external(schema).unwrap(), replicator)
    };
    let (blob, mut writer) = with_blob();
    let mut session = Session::between(&writer, with_blob().1);
    let (runner, heavy) = (session.spawn(0.0, None), session.spawn(0.0, None));
    session.settle();

    let (name, shape) = (Name::new(&"n".repeat(SIZE)), geometry(1, SIZE / 12));
    let mesh = hierarchy::add_geometry(&mut session.scene, shape.clone());
    writer.apply_component(&mut session.scene, heavy, blob, &vec![7; SIZE]).unwrap();
    session.scene.insert(heavy, name.clone()).unwrap();
    session.scene.insert(heavy, mesh).unwrap();
    let mut ticks = 0;
    while session.mirror.get::<Name>(session.local(heavy)).is_none() {
        ticks += 1;
        session.place(runner, ticks as f32);
        session.step();
        assert_eq!(session.x(runner), ticks as f32);
    }
    assert!((20..60).contains(&ticks), "30 MB at the default budget took {ticks} ticks");

    let twin = session.local(heavy);
    assert!(session.mirror.get(twin) == Some(&name));
    assert!(**hierarchy::geometry_of(&session.mirror, twin).unwrap() == shape);
    assert!(writer.registry().component_bytes(&session.mirror, twin, blob) == Some(&vec![7; SIZE]));
}

/// Serves one chain, with each parent in a higher slot than its child, which is the worst order.
fn assert_chain_streams_in_pieces(length: u32) {
    let mut session = Session::new();
    let chain: Vec<_> = (0..length).map(|_| session.spawn(1.0, None)).collect();
    for pair in chain.windows(2) {
        session.scene.insert(pair[0], Parent(pair[1])).unwrap();
    }
    session.tick();
    let (mut buffer, mut arrived) = ([0; MTU], 0);
    while !session.client.is_synced() {
        session.now += Duration::from_millis(1);
        let length = session.server.poll_stream(session.id, session.now, &mut buffer);
        assert_ne!(length, 0, "stalled at {arrived}");
        session.deliver(&buffer[..length], &[]);
        let progress = session.client.progress();
        assert!(progress.entities - arrived < 2000);
        arrived = progress.entities;
    }
    assert_eq!((arrived, session.client.progress().total), (length, length));
    assert!(session.digests_agree());
}

#[test]
fn large_scene_streams_in_pieces() {
    assert_chain_streams_in_pieces(20_000);
}

#[test]
#[ignore = "wants a release build: `cargo xtask simulation` runs it"]
fn scene_of_a_million_streams_in_pieces() {
    assert_chain_streams_in_pieces(1_000_000);
}

#[test]
fn entity_idle_while_the_tick_outgrows_its_width_still_updates() {
    for last in [u16::MAX.into(), u32::MAX] {
        let mut session = Session::with_options(|server, _| server.first_tick = last - 5);
        let entity = session.spawn(1.0, None);
        session.run(1);
        session.place(entity, 2.0);
        session.step();
        assert_eq!(session.x(entity), 2.0);
        assert_eq!(session.client.last_tick(), u64::from(last) + 45);
    }
}

#[test]
fn lost_last_update_is_sent_again() {
    let mut session = Session::new();
    let entity = session.spawn(1.0, None);
    session.settle();
    session.place(entity, 2.0);
    let mut lost = 0;
    while lost < 3 {
        session.tick();
        lost += session.take_datagrams().len();
    }
    assert_eq!(session.x(entity), 1.0);
    session.settle();
    assert_eq!(session.x(entity), 2.0);
}

#[test]
fn stale_datagram_touches_neither_a_newer_value_nor_the_slots_next_occupant() {
    let mut session = Session::new();
    let first = session.spawn(1.0, None);
    session.settle();
    session.place(first, 2.0);
    session.tick();
    let stale = session.take_datagrams();
    session.place(first, 3.0);
    session.step();
    session.deliver(&[], &stale);
    assert_eq!(session.x(first), 3.0);

    session.scene.despawn(first);
    let second = session.spawn(4.0, None);
    assert_eq!(second.index(), first.index());
    session.step();
    session.deliver(&[], &stale);
    assert_eq!((session.x(second), session.client.local_entity(first)), (4.0, None));
}

#[test]
fn server_can_switch_to_a_smaller_world() {
    let mut session = Session::new();
    (0..5).for_each(|x| _ = session.spawn(x as f32, None));
    session.settle();
    session.scene = World::new();
    session.scene.spawn();
    session.settle();
    assert_mirrors(&session.scene, &Choice::default(), &session.client, &session.mirror);
}
