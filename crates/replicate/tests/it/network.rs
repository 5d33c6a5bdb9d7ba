//! A server and its clients on a network with delay and loss, in virtual time.

use std::iter;
use std::time::Duration;

use fastrand::Rng;
use renew_ecs::World;
use replicate::{Client, ClientEvent, ClientId, SceneReplicator, Server, ServerOptions};

use crate::session::{MTU, drain};

pub(crate) const FRAME: Duration = Duration::from_millis(10);
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// What happens to packets, in each direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub(crate) delay: Duration,
    pub(crate) jitter: Duration,
    /// A datagram is lost, and a piece of the stream is late by a round trip.
    pub(crate) loss: f32,
    pub(crate) duplication: f32,
}

impl Path {
    /// Everything arrives, and in the order of its sending, as on a transport with only one stream.
    pub(crate) const ORDERED: Self =
        Self { delay: TICK, jitter: Duration::ZERO, loss: 0.0, duplication: 0.0 };
    pub(crate) const BAD: Self = Self { delay: TICK, jitter: TICK, loss: 0.3, duplication: 0.1 };
}

enum Packet {
    Stream(Vec<u8>),
    Datagram(Vec<u8>),
}

#[derive(Default)]
struct Direction {
    packets: Vec<(Duration, Packet)>,
    stream_due: Duration,
}

impl Direction {
    fn send(
        &mut self,
        [stream, datagrams]: [Vec<Vec<u8>>; 2],
        path: Path,
        now: Duration,
        rng: &mut Rng,
    ) {
        let due = |rng: &mut Rng| now + path.delay + path.jitter.mul_f32(rng.f32());
        for bytes in stream {
            let late = path.delay * 2 * u32::from(rng.f32() < path.loss);
            self.stream_due = self.stream_due.max(due(rng) + late);
            self.packets.push((self.stream_due, Packet::Stream(bytes)));
        }
        for bytes in datagrams {
            for _ in 0..u8::from(rng.f32() >= path.loss) << u8::from(rng.f32() < path.duplication) {
                self.packets.push((due(rng), Packet::Datagram(bytes.clone())));
            }
        }
    }

    fn arrivals(&mut self, now: Duration) -> Vec<Packet> {
        self.packets.sort_by_key(|(due, _)| *due);
        self.packets.extract_if(.., |(due, _)| *due <= now).map(|(_, packet)| packet).collect()
    }
}

pub(crate) struct Player {
    pub(crate) id: ClientId,
    pub(crate) client: Client,
    pub(crate) world: World,
    /// How many of its seconds pass in one of the server's.
    pub(crate) clock_rate: f64,
    up: Direction,
    down: Direction,
}

impl Player {
    pub(crate) fn events(&mut self) -> Vec<ClientEvent> {
        iter::from_fn(|| self.client.poll_event()).collect()
    }
}

pub(crate) struct Network {
    pub(crate) server: Server,
    pub(crate) scene: World,
    pub(crate) players: Vec<Player>,
    pub(crate) path: Path,
    pub(crate) now: Duration,
    /// The last that the server made.
    pub(crate) tick: u64,
    pub(crate) rng: Rng,
    /// The bytes that the server has sent.
    pub(crate) sent_down: usize,
}

impl Network {
    pub(crate) fn new(replicator: fn() -> SceneReplicator, players: usize, path: Path) -> Self {
        Self::with(replicator, players, path, |_| {})
    }

    pub(crate) fn with(
        replicator: fn() -> SceneReplicator,
        players: usize,
        path: Path,
        edit: impl FnOnce(&mut ServerOptions),
    ) -> Self {
        let (mut options, now) = (ServerOptions::default(), Duration::ZERO);
        edit(&mut options);
        let mut server = Server::new(&replicator(), options);
        let player = || Player {
            id: server.connect(now).unwrap(),
            client: Client::new(replicator(), Default::default()),
            world: World::new(),
            clock_rate: 1.0,
            up: Direction::default(),
            down: Direction::default(),
        };
        let mut players: Vec<_> = iter::repeat_with(player).take(players).collect();
        // No handle matches the server's by luck.
        for Player { world, .. } in &mut players {
            [(); 7].map(|()| world.spawn()).into_iter().for_each(|own| _ = world.despawn(own));
        }
        Self {
            server,
            scene: World::new(),
            players,
            path,
            now,
            tick: 0,
            rng: Rng::with_seed(1),
            sent_down: 0,
        }
    }

    /// Whether the next frame makes a tick.
    pub(crate) fn is_tick_next(&self) -> bool {
        self.now.as_millis().is_multiple_of(TICK.as_millis())
    }

    pub(crate) fn frame(&mut self) {
        if self.is_tick_next() {
            self.tick = self.server.tick(&self.scene, self.now);
        }
        let Self { server, players, path, now, rng, sent_down, .. } = self;
        for Player { id, client, world, clock_rate, up, down } in players {
            for packet in up.arrivals(*now) {
                match packet {
                    Packet::Stream(bytes) => server.handle_stream(*id, *now, &bytes).unwrap(),
                    Packet::Datagram(bytes) => server.handle_datagram(*id, *now, &bytes).unwrap(),
                }
            }
            let stream = drain(MTU, |buffer| server.poll_stream(*id, *now, buffer));
            let datagrams = drain(MTU, |buffer| server.poll_datagram(*id, *now, buffer));
            *sent_down += stream.iter().chain(&datagrams).map(Vec::len).sum::<usize>();
            down.send([stream, datagrams], *path, *now, rng);

            for packet in down.arrivals(*now) {
                match packet {
                    Packet::Stream(bytes) => client.handle_stream(world, &bytes).unwrap(),
                    Packet::Datagram(bytes) => client.handle_datagram(world, &bytes).unwrap(),
                }
            }
            client.end_batch(world);
            let own_time = Duration::from_secs(86_400) + now.mul_f64(*clock_rate);
            let stream = drain(MTU, |buffer| client.poll_stream(buffer));
            let datagrams = drain(MTU, |buffer| client.poll_datagram(own_time, buffer));
            up.send([stream, datagrams], *path, *now, rng);
        }
        *now += FRAME;
    }

    /// Runs for `seconds`, calling `before` ahead of each frame.
    pub(crate) fn play(&mut self, seconds: u32, mut before: impl FnMut(&mut Self)) {
        for _ in 0..seconds * 100 {
            before(self);
            self.frame();
        }
    }

    pub(crate) fn run(&mut self, seconds: u32) {
        self.play(seconds, |_| {});
    }

    pub(crate) fn reconnect(&mut self, player: usize) {
        let player = &mut self.players[player];
        self.server.disconnect(player.id);
        player.id = self.server.connect(self.now).unwrap();
        (player.up, player.down) = Default::default();
        player.client.reconnect();
    }
}
