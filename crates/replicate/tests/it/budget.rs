//! Byte budgets, and clients that cannot keep up.

use hierarchy::Name;
use renew_ecs::Entity;
use replicate::{Client, ClientId};

use crate::session::{Health, MTU, Session, drain, geometry, replicator};

fn animate(session: &mut Session, entities: &[Entity], frame: usize) {
    entities.iter().for_each(|&entity| session.place(entity, frame as f32));
}

/// Connects one more client, which says no more than its greeting.
fn greet(session: &mut Session) -> ClientId {
    let id = session.server.connect(session.now).unwrap();
    let mut client = Client::new(replicator(), Default::default());
    let hello = drain(MTU, |buffer| client.poll_stream(buffer)).concat();
    session.server.handle_stream(id, session.now, &hello).unwrap();
    id
}

#[test]
fn tight_budget_is_kept_and_starves_nobody() {
    const RATE: usize = 20_000;
    let mut session = Session::new();
    let entities: Vec<_> = (0..1000).map(|_| session.spawn(0.0, None)).collect();
    let (first, last) = (entities[0], entities[999]);
    session.scene.insert(last, Health::default()).unwrap();
    session.settle();
    session.server.set_budget(session.id, RATE as u64);

    // Every tick has more structure, and more values, than the budget of several.
    let mut bytes = 0;
    for frame in 1..=150 {
        animate(&mut session, &entities, frame);
        session.scene.insert(last, Health { current: frame as f32, max: 0.0 }).unwrap();
        let named = entities[500];
        session.scene.insert(named, Name::from(format!("{frame:1000}"))).unwrap();
        bytes += session.step();
    }
    assert!((3 * RATE..3 * RATE + RATE / 4 + MTU).contains(&bytes), "{bytes}");
    let stalest = entities.iter().map(|&entity| session.x(entity)).fold(f32::MAX, f32::min);
    assert!(stalest > 70.0, "{stalest}, where the first is at {}", session.x(first));
    assert!(session.mirror.get::<Health>(session.local(last)).unwrap().current > 70.0);
    let name = session.mirror.get::<Name>(session.local(entities[500])).unwrap();
    assert!(name.as_str().trim().parse::<u32>().unwrap() > 130);
}

#[test]
fn one_busy_channel_gets_the_whole_budget() {
    let mut session = Session::with_options(|server, _| server.bytes_per_second = 50_000);
    (0..5000).for_each(|_| _ = session.spawn(0.0, None));
    let bytes = session.run(2);
    assert!((100_000..113_000).contains(&bytes), "{bytes}");
}

#[test]
fn stalled_clients_cost_flat_memory_and_hold_nobody_up() {
    let mut session = Session::with_options(|server, _| server.max_unacknowledged_bytes = 20_000);
    let mut entities: Vec<_> = (0..200).map(|_| session.spawn(0.0, None)).collect();
    // Both sync. Then one is never polled again, and the other is but never answers.
    let [_, deaf] = [(); 2].map(|()| {
        let id = greet(&mut session);
        session.step();
        drain(MTU, |buffer| session.server.poll_stream(id, session.now, buffer));
        id
    });

    let mut churn = |frames: std::ops::Range<usize>| {
        for frame in frames {
            session.scene.despawn(entities[frame % 200]);
            entities[frame % 200] = session.spawn(0.0, None);
            animate(&mut session, &entities, frame);
            session.step();
            drain(MTU, |buffer| session.server.poll_stream(deaf, session.now, buffer));
            drain(MTU, |buffer| session.server.poll_datagram(deaf, session.now, buffer));
            assert_eq!(session.x(entities[0]), frame as f32);
        }
    };
    churn(0..200);
    let growth = allocation_counter::measure(|| churn(200..600)).bytes_current;
    assert!(growth < 4096, "grew by {growth} bytes");
}

#[test]
fn unanswered_values_cost_under_two_bytes_each() {
    let mut session = Session::new();
    let entities: Vec<_> = (0..5000).map(|_| session.spawn(0.0, None)).collect();
    session.settle();
    let mut sent = 0;
    let held = allocation_counter::measure(|| {
        for frame in 1..=40 {
            animate(&mut session, &entities, frame);
            session.tick();
            sent += session.take_datagrams().concat().len() / 14;
        }
    });
    assert!(sent >= 40 * 5000, "{sent}");
    assert!(held.bytes_current < 2 * sent as i64, "{held:?}");
}

#[test]
fn clients_share_the_geometry_on_its_way_to_them_and_keep_none_of_it() {
    const BYTES: i64 = 12 * 100_000;
    let mut session = Session::new();
    let entity = session.spawn(0.0, None);
    let mesh = hierarchy::add_geometry(&mut session.scene, geometry(1, 100_000));
    session.scene.insert(entity, mesh).unwrap();
    session.settle();
    let ids = [(); 8].map(|()| greet(&mut session));
    let Session { server, now, .. } = &mut session;

    let begun = allocation_counter::measure(|| {
        for id in ids {
            // The first piece ends the server's greeting.
            let pieces = [(); 2].map(|()| server.poll_stream(id, *now, &mut [0; 8192]));
            assert_eq!(pieces[1], 8192);
        }
    });
    assert!((BYTES..BYTES + 8 * 16_384).contains(&begun.bytes_current), "{begun:?}");
    let ended = allocation_counter::measure(|| {
        let streams = ids.map(|id| drain(MTU, |buffer| server.poll_stream(id, *now, buffer)));
        assert!(streams.iter().all(|stream| *stream == streams[0]));
    });
    assert!(begun.bytes_current + ended.bytes_current < 8 * 16_384, "{ended:?}");
}
