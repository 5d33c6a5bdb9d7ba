//! A client: it predicts its own ship, and sees the others between ticks.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use hierarchy::Transform;
use renew_ecs::World;
use replicate::Delivery::Reliable;
use replicate::{Client, ClientEvent, InterpolationBuffer, Owner, Prediction};
use replicate_quic::{JoinUrl, QuicClient};

use crate::game::{self, Engine, Kill};
use crate::protocol::{Stopped, Whistle, replicator};

const FRAME: Duration = Duration::from_millis(20);
/// How many ticks in the past the other ships are seen.
const DELAY: f64 = 2.0;

/// How the match ended for one bot.
pub(crate) struct Report {
    pub(crate) world: World,
    /// The kills that it was told of, each with both ships in its world.
    pub(crate) kills: u32,
    pub(crate) round_trip: Duration,
    pub(crate) bytes: u64,
}

/// Plays until its world is the one that the host ends on.
pub(crate) fn play(url: &JoinUrl, deadline: Instant) -> Result<Report> {
    let (mut world, mut poses) = (World::new(), InterpolationBuffer::<Transform>::new());
    let mut protocol = Client::new(replicator()?, Default::default());
    let prediction = Prediction::new(game::steer).with::<Transform>().with::<Engine>();
    protocol.set_prediction(&mut world, Some(prediction))?;
    let mut connection = QuicClient::connect(protocol, url, Default::default())?;
    let (mut whistle, mut kills) = (None, 0);

    while Instant::now() < deadline {
        thread::sleep(FRAME);
        let events = connection.update(&mut world)?;
        ensure!(!events.contains(&ClientEvent::Diverged), "a bot's world diverged");
        let client = connection.protocol_mut();
        whistle = client.receive::<Whistle>().pop().map(|it| it.message).or(whistle);
        for Kill { shooter, victim } in client.receive().into_iter().map(|it| it.message) {
            kills += u32::from(world.is_alive(shooter) && world.is_alive(victim));
        }
        let ship = world.query::<&Owner>().next().map(|(ship, _)| ship);
        let (Some(ship), Some(clock)) = (ship, client.clock()) else { continue };
        poses.update(client, &world, clock.arriving_tick - DELAY);

        match whistle {
            Some(Whistle::Start) => {
                for _ in 0..client.inputs_due() {
                    let controls = poses.draw(&mut world, |seen| game::think(seen, ship));
                    client.send_input(&mut world, &controls)?;
                }
            }
            Some(Whistle::Stop) if !client.is_ahead() => {
                client.send(&Stopped, Reliable)?;
                whistle = None;
            }
            Some(Whistle::Result(digest)) if client.replicator().digest(&world) == digest => {
                let (round_trip, bytes) = (clock.round_trip, client.progress().bytes);
                return Ok(Report { world, kills, round_trip, bytes });
            }
            _ => {}
        }
        connection.flush();
    }
    bail!("a bot did not come to agree with the host in time")
}
