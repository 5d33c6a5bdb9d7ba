//! No message may panic a guest or a host, and a host never stores an entry that it cannot apply.
//!
//! The input is a script for a synced pair: steps of a byte each of action and length, and damage.

#![no_main]

use std::time::{Duration, UNIX_EPOCH};

use hierarchy::{Transform, World, set_parent_local, spawn_named};
use libfuzzer_sys::fuzz_target;
use renew_collab::{Guest, Host, Scene, User, json};
use renew_ecs::{Descriptor, Encoder};
use renew_fuzz::{Pump, components, damaged, draw};
use replicate::{Client, ClientId, Server, ServerEvent};
use replicate_web::{Announcement, Tab};

const MAX_STEPS: usize = 12;

struct Pair {
    host: Host,
    server: Server,
    id: ClientId,
    guest: Guest,
    client: Client,
    world: World,
    now: Duration,
}

impl Pair {
    fn new() -> Self {
        let (mut first, mut world) = (World::new(), World::new());
        spawn_named(&mut first, "Root");
        let host = Host::new(Scene::begin(&mut first, &components(), 7, [0; 32]), 1);
        let mut server = Server::new(&components().replicator(), host.server_options());
        let guest = Guest::with_seat(&mut world, &components(), 2).unwrap();
        let client = Client::new(guest.replicator(), Default::default());
        let (id, now) = (server.connect(Duration::ZERO).unwrap(), Duration::ZERO);
        Self { host, server, id, guest, client, world, now }
    }

    /// What the user does.
    fn act(&mut self, action: u8) {
        let Self { guest, world, .. } = self;
        let Some(last) = world.entities().iter().last() else { return };
        match action {
            0 => _ = world.insert(last, Transform::from_xyz(self.now.as_secs_f32(), 0.0, 0.0)),
            1 => {
                let new = spawn_named(world, "Pump");
                set_parent_local(world, new, Some(last));
                world.insert(new, Pump { feeds: vec![last], ..Pump::default() }).unwrap();
            }
            2 => _ = guest.commit(world, "Edit"),
            3 => _ = guest.undo(world),
            4 => guest.select(world, &[last]),
            5 => guest.seek(Some(1.0)),
            6 => _ = hierarchy::despawn_recursive(world, last),
            _ => {
                guest.disconnect("it was cut");
                self.server.disconnect(self.id);
                self.host.dismiss(self.id);
                self.id = self.server.connect(self.now).unwrap();
                self.client.reconnect();
            }
        }
    }

    /// One honest tick, but for the damage to one of the four channels.
    fn exchange(&mut self, channel: u8, damage: &[u8]) {
        self.now += Duration::from_millis(200);
        let Self { host, server, guest, client, world, .. } = self;
        let (id, now, mut buffer) = (self.id, self.now, [0; 4096]);
        let on = |it| if it == channel { damage } else { &[] };
        guest.update(client, world, now);
        while let length @ 1.. = client.poll_stream(&mut buffer) {
            _ = server.handle_stream(id, now, damaged(&mut buffer[..length], on(0)));
        }
        while let length @ 1.. = client.poll_datagram(now, &mut buffer) {
            _ = server.handle_datagram(id, now, damaged(&mut buffer[..length], on(1)));
        }
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Asked { client, .. } = event {
                _ = host.admit(server, client, User::new("ada", ["/"]));
            }
        }
        host.update(server, now);
        server.tick(host.scene().world(), now);
        if let Some(entry) = host.poll_entry(UNIX_EPOCH) {
            host.handle_appended(Ok(()));
            host.handle_entry(host.scene().position() + 1, &entry).unwrap();
        }
        while let length @ 1.. = server.poll_stream(id, now, &mut buffer) {
            _ = client.handle_stream(guest.replica_mut(), damaged(&mut buffer[..length], on(2)));
        }
        while let length @ 1.. = server.poll_datagram(id, now, &mut buffer) {
            _ = client.handle_datagram(guest.replica_mut(), damaged(&mut buffer[..length], on(3)));
        }
        client.end_batch(guest.replica_mut());
    }
}

/// A server's first message to a browser, which describes the components.
fn greet(damage: &[u8]) {
    let announcements = vec![Announcement::of(Descriptor::of::<Pump>())];
    let mut greeting = [vec![2], Encoder::bytes_of(&announcements)].concat();
    assert!(Tab::accept(&greeting).is_ok());
    for it in Tab::accept(damaged(&mut greeting, damage)).into_iter().flat_map(|it| it.1) {
        if let Ok(ty) = it.ty() {
            _ = json::to_string(&ty, it.default_bytes().unwrap_or_default(), |_| None);
            _ = json::from_str(&ty, "{}", None, |_| None);
        }
    }
}

fuzz_target!(|script: &[u8]| {
    greet(script);
    let (mut script, mut pair) = (script, Pair::new());
    (0..4).for_each(|_| pair.exchange(0, &[]));
    assert!(pair.guest.is_synced());
    for _ in 0..MAX_STEPS {
        let [action, length, rest @ ..] = script else { break };
        let damage;
        (damage, script) = rest.split_at(rest.len().min(usize::from(length % 16)));
        pair.act(action % 8);
        pair.exchange(action / 8 % 4, damage);
    }
    draw(&mut pair.world);
});
