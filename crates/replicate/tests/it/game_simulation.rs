//! Random messages, inputs, admissions and edits for three players on a bad network, in virtual time.

use std::collections::VecDeque;

use fastrand::Rng;
use renew_ecs::{Entity, Persist, World};
use replicate::Delivery::{Reliable, Unreliable};
use replicate::{
    ClientEvent, Credential, Interest, Owner, Prediction, SceneReplicator, ServerEvent,
};

use crate::network::{Network, Path};
use crate::session::{self, Aim, Health};

const PLAYERS: usize = 3;

/// `Health::current` of its subject was `number` when the server sent it, and never falls.
#[derive(Clone, Persist)]
#[persist(name = "test.Report")]
struct Report {
    number: u32,
    is_reliable: bool,
    subject: Entity,
    padding: String,
}

/// Adds its number to the avatar's `Aim::range`.
#[derive(Clone, Persist)]
#[persist(name = "test.Add")]
struct Add(u32);

fn step(world: &mut World, avatar: Entity, &Add(number): &Add) {
    world.get_mut::<Aim>(avatar).unwrap().range += number;
}

fn replicator() -> SceneReplicator {
    let mut replicator = session::replicator();
    replicator.register_message::<Report>().unwrap();
    replicator.register_input::<Add>().unwrap();
    replicator
}

/// What is on its way, in one direction of one connection.
#[derive(Default)]
struct Expected {
    reliable: VecDeque<u32>,
    last_unreliable: u32,
}

impl Expected {
    fn send(
        &mut self,
        number: u32,
        subject: Entity,
        rng: &mut Rng,
    ) -> (Report, replicate::Delivery) {
        let (is_reliable, padding) = (rng.bool(), "x".repeat([0, 0, 0, 900, 3000][rng.usize(..5)]));
        self.reliable.extend(is_reliable.then_some(number));
        (
            Report { number, is_reliable, subject, padding },
            if is_reliable { Reliable } else { Unreliable },
        )
    }

    fn receive(&mut self, report: &Report) {
        if report.is_reliable {
            assert_eq!(self.reliable.pop_front(), Some(report.number));
        } else {
            assert!(std::mem::replace(&mut self.last_unreliable, report.number) < report.number);
        }
    }
}

/// One connection, as the two applications see it.
#[derive(Default)]
struct Seat {
    avatar: Option<Entity>,
    up: Expected,
    down: Expected,
    inputs: VecDeque<u32>,
    /// The sum of its inputs.
    sum: u32,
}

struct Simulation {
    network: Network,
    seats: [Seat; PLAYERS],
    things: Vec<Entity>,
    /// The last that was used.
    number: u32,
    delivered: usize,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut network =
            Network::with(replicator, PLAYERS, Path::BAD, |it| it.judges_credentials = true);
        network.rng = Rng::with_seed(seed);
        for (seat, player) in network.players.iter_mut().enumerate() {
            let prediction = Prediction::new(step).with::<Aim>();
            player.client.set_prediction(&mut player.world, Some(prediction)).unwrap();
            player.client.set_credential(Some(Credential::new([seat as u8])));
            player.client.reconnect();
        }
        let things = (0..20).map(|_| network.scene.spawn_with((Health::default(),))).collect();
        Self { network, seats: Default::default(), things, number: 0, delivered: 0 }
    }

    fn act(&mut self) {
        let Network { server, scene, players, rng, .. } = &mut self.network;
        let (which, thing) = (rng.usize(..PLAYERS), rng.usize(..self.things.len()));
        let (seat, player, subject) =
            (&mut self.seats[which], &mut players[which], self.things[thing]);
        self.number += 1;
        match rng.u32(..400) {
            0 => {
                seat.avatar.map(|avatar| scene.despawn(avatar));
                *seat = Seat::default();
                server.kick(player.id, "at random");
                self.network.reconnect(which);
            }
            1..5 => server.set_budget(player.id, [3_000, 30_000, u64::MAX][rng.usize(..3)]),
            5..15 => server.set_interest(player.id, Interest::all().except([subject])),
            15..60 => {
                scene.despawn(subject);
                self.things[thing] = scene.spawn_with((Health::default(),));
            }
            60..140 if seat.avatar.is_some() => {
                scene.get_mut::<Health>(subject).unwrap().current = self.number as f32;
                let (report, delivery) = seat.down.send(self.number, subject, rng);
                assert_eq!(server.send(player.id, &report, delivery), Ok(1));
            }
            140..220 => {
                let local = player.client.local_entity(subject).unwrap_or(Entity::NULL);
                let (mut report, delivery) = seat.up.send(self.number, local, rng);
                report.padding.insert_str(0, &format!("{subject} "));
                player.client.send(&report, delivery).unwrap();
            }
            _ => scene.get_mut::<Health>(subject).unwrap().max += 1.0,
        }
    }

    fn serve(&mut self) {
        let is_tick = self.network.is_tick_next();
        let Network { server, scene, players, .. } = &mut self.network;
        let seat_of = |client| players.iter().position(|player| player.id == client).unwrap();
        while let Some(event) = server.poll_event() {
            assert!(!matches!(event, ServerEvent::Closed { .. }), "{event:?}");
            let ServerEvent::Asked { client, credential, .. } = event else { continue };
            assert_eq!(credential.as_bytes(), [seat_of(client) as u8]);
            assert_eq!(players[seat_of(client)].client.progress().bytes, 0);
            server.admit(client).unwrap();
            let aim = Aim { target: Entity::NULL, range: 0 };
            self.seats[seat_of(client)].avatar = Some(scene.spawn_with((aim, Owner(client))));
        }
        for report in server.receive::<Report>() {
            self.seats[seat_of(report.client)].up.receive(&report.message);
            let Report { subject, padding, .. } = report.message;
            assert!(subject == Entity::NULL || padding.starts_with(&format!("{subject} ")));
        }
        for input in if is_tick { server.next_inputs::<Add>() } else { Vec::new() } {
            let seat = &mut self.seats[seat_of(input.client)];
            assert_eq!(seat.inputs.pop_front(), Some(input.message.0));
            step(scene, seat.avatar.unwrap(), &input.message);
        }
    }

    fn play(&mut self, is_active: bool) {
        let Network { players, rng, .. } = &mut self.network;
        for (seat, player) in self.seats.iter_mut().zip(players) {
            assert!(!player.events().contains(&ClientEvent::Diverged), "a false alarm");
            for report in player.client.receive::<Report>().into_iter().map(|it| it.message) {
                seat.down.receive(&report);
                let health = player.world.get::<Health>(report.subject);
                assert!(
                    health.is_none_or(|health| health.current >= report.number as f32),
                    "{health:?} is older than {}, reliable: {}",
                    report.number,
                    report.is_reliable
                );
                self.delivered += usize::from(health.is_some());
            }
            let Some(avatar) = seat.avatar.and_then(|it| player.client.local_entity(it)) else {
                continue;
            };
            for _ in (0..player.client.inputs_due()).filter(|_| is_active) {
                let number = rng.u32(..3);
                player.client.send_input(&mut player.world, &Add(number)).unwrap();
                seat.inputs.push_back(number);
                seat.sum += number;
            }
            assert_eq!(player.world.get::<Aim>(avatar).unwrap().range, seat.sum);
        }
    }

    fn frame(&mut self, is_active: bool) {
        if is_active {
            self.act();
        }
        self.serve();
        self.play(is_active);
        self.network.frame();
    }

    fn is_at_rest(&self) -> bool {
        let Network { server, players, .. } = &self.network;
        self.seats.iter().zip(players).all(|(Seat { up, down, inputs, .. }, player)| {
            [&up.reliable, &down.reliable, inputs].iter().all(|left| left.is_empty())
                && server.is_settled(player.id)
                && !player.client.is_ahead()
        })
    }
}

/// Returns how many messages found their subject on a client.
fn simulate(seed: u64) -> usize {
    println!("seed {seed}");
    let mut simulation = Simulation::new(seed);
    (0..600).for_each(|_| simulation.frame(true));
    for player in &simulation.network.players {
        simulation.network.server.set_interest(player.id, Interest::all());
    }
    let mut quiet = 0;
    for _ in 0..10_000 {
        simulation.frame(false);
        quiet = if simulation.is_at_rest() { quiet + 1 } else { 0 };
        if quiet == 30 {
            let digest = |world| replicator().digest(world);
            let Network { scene, players, .. } = &simulation.network;
            assert!(players.iter().all(|player| digest(&player.world) == digest(scene)));
            return simulation.delivered;
        }
    }
    panic!("something never arrived");
}

fn assert_seeds_keep_every_promise(seeds: u64) {
    let delivered: usize = (0..seeds).map(simulate).sum();
    assert!(delivered as u64 > 20 * seeds, "only {delivered} messages were put to the test");
}

#[test]
fn a_few_seeds_keep_every_promise() {
    assert_seeds_keep_every_promise(12);
}

#[test]
#[ignore = "wants a release build: `cargo xtask simulation` runs it"]
fn a_thousand_seeds_keep_every_promise() {
    assert_seeds_keep_every_promise(1000);
}
