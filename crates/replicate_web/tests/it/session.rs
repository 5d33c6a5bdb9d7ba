//! What a client that is in gets.

use std::time::Duration;

use renew_ecs::{Descriptor, Persist, World};
use replicate::hierarchy::Transform;
use replicate_web::{WebError, WebEvent};
use tungstenite::Message;

use crate::rig::{Rig, TOKEN};

fn shift(world: &mut World, x: f32) {
    for entity in Vec::from_iter(world.entities().iter()) {
        world.insert(entity, Transform::from_xyz(x, 0.0, 0.0)).unwrap();
    }
}

fn is_at(world: &World, x: f32) -> bool {
    world.query::<&Transform>().all(|(_, it)| it.translation.x == x)
}

#[test]
fn slow_tab_is_sent_one_window_and_then_the_latest_values() {
    let mut rig = Rig::new(5_000, |_, limits| limits.bytes_per_second = u64::MAX);
    let (mut slow, mut quick) = (rig.dial(TOKEN), rig.dial(TOKEN));
    rig.join(&mut slow).and(rig.join(&mut quick)).unwrap();
    assert_eq!(slow.world.entities().len(), 5_000);

    // Each tick is 70 kB. The clock stands nearly still, so that only the window holds values back.
    let mut queued = Vec::new();
    for tick in 1..=60 {
        shift(&mut rig.world, tick as f32);
        rig.step();
        queued.extend(std::iter::from_fn(|| slow.receive().unwrap()));
        quick.update().unwrap();
    }
    rig.run_until(|_| (quick.update().is_ok() && is_at(&quick.world, 60.0)).then_some(()));
    let bytes: usize = queued.iter().map(Vec::len).sum();
    assert!((1..(1 << 20) + (64 << 10)).contains(&bytes), "{bytes} bytes");

    let before = slow.client.progress().bytes;
    queued.iter().for_each(|message| slow.handle(message).unwrap());
    rig.run_until(|_| (slow.update().is_ok() && is_at(&slow.world, 60.0)).then_some(()));
    assert!(slow.client.progress().bytes - before < bytes as u64 + 200_000);
}

#[test]
fn silent_tab_is_dropped_and_one_that_answers_is_kept() {
    let mut rig = Rig::new(1, |_, _| {});
    let (mut silent, mut awake) = (rig.dial(TOKEN), rig.dial(TOKEN));
    rig.join(&mut silent).and(rig.join(&mut awake)).unwrap();
    let left = rig.run_until(|rig| {
        rig.skipped += Duration::from_millis(100);
        awake.update().unwrap();
        rig.events.pop().filter(|event| matches!(event, WebEvent::Left(..)))
    });
    assert!(matches!(left, WebEvent::Left(_, WebError::TimedOut)), "{left:?}");
    assert_eq!(rig.server.clients().count(), 1);
}

#[test]
fn misuse_ends_only_that_connection() {
    let mut rig = Rig::new(1, |_, _| {});
    for (message, fault) in [
        (Message::text("hello"), "a message is text"),
        (Message::binary(vec![]), "a message is empty"),
        (Message::binary(vec![3, 1]), "a bad receipt"),
        (Message::binary(vec![2]), "out of turn"),
        (Message::binary(vec![0; 62_000]), "too long"),
        (Message::binary(vec![0, 0, 0, 0, 0, 99]), "an unknown kind"),
    ] {
        let mut page = rig.dial(TOKEN);
        rig.join(&mut page).unwrap();
        page.socket.send(Message::binary(vec![200, 1, 2])).unwrap();
        _ = page.socket.send(message);
        let reason = rig.run_until(|rig| match (page.socket.flush(), rig.events.pop()?) {
            (_, WebEvent::Left(_, reason)) => Some(reason.to_string()),
            _ => None,
        });
        assert!(reason.contains(fault), "{reason}");
        assert_eq!(rig.server.clients().count(), 0);
    }
}

#[test]
fn components_are_announced_without_their_local_fields() {
    #[derive(Clone, Persist)]
    #[persist(name = "plant.Pump")]
    struct Pump {
        #[persist(local, default)]
        cache: String,
        #[persist(range = 0..=9, default = 3)]
        gear: u8,
    }

    let mut rig = Rig::new(0, |options, _| options.components = vec![Descriptor::of::<Pump>()]);
    let mut page = rig.dial(TOKEN);
    rig.join(&mut page).unwrap();
    let [pump] = &page.announced[..] else { panic!("{:?}", page.announced) };
    assert!(pump.ty().unwrap().fields().iter().map(|it| it.name()).eq(["gear"]));
    let told = (pump.name(), pump.range("gear"), pump.default_bytes());
    assert_eq!(told, ("plant.Pump", Some([0.0, 9.0]), Some(&[3][..])));
}
