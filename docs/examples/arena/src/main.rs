//! Bots fight over QUIC, through relays that delay and lose packets: `cargo run -p arena`.
//!
//! Everything is on loopback. At the end every bot must have the host's world, and must have been
//! told of every kill. `game` holds the rules, and `host` and `bot` all the netcode.

mod bot;
mod game;
mod host;
mod protocol;
mod relay;

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use clap::{Parser, value_parser};
use replicate_quic::JoinUrl;

use host::Host;
use relay::{Path, Relay};

/// How much longer than the match itself everything may take.
const PATIENCE: Duration = Duration::from_secs(90);

/// Plays a match between bots on a bad network, and checks that all sides agree.
#[derive(Parser)]
struct Args {
    /// How many play.
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u64).range(1..=64))]
    bots: u64,
    /// How long the match is.
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=3600))]
    seconds: u32,
    /// The round trip, in milliseconds.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u64).range(..=1000))]
    round_trip: u64,
    /// The percentage of packets that are lost, each way.
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u8).range(..=30))]
    loss: u8,
}

struct Outcome {
    standings: Vec<(String, u32)>,
    digest: u64,
    reports: Vec<bot::Report>,
    lost_packets: u64,
}

fn main() -> Result<()> {
    let start = Instant::now();
    let Outcome { standings, digest, reports, lost_packets } = play(&Args::parse())?;
    standings.iter().for_each(|(name, kills)| println!("{name}  {kills:3} kills"));
    let count = reports.len() as u32;
    let round_trip = reports.iter().map(|it| it.round_trip).sum::<Duration>() / count;
    let bytes = reports.iter().map(|it| it.bytes).sum::<u64>() as f64 / f64::from(count);
    let rate = bytes * 8.0 / 1000.0 / start.elapsed().as_secs_f64();
    println!("round trip {round_trip:.0?}, {lost_packets} packets lost, {rate:.0} kbit/s to a bot");
    println!("the host and all {count} bots end on {digest:016x}");
    Ok(())
}

fn play(&Args { bots, seconds, round_trip, loss }: &Args) -> Result<Outcome> {
    let length = Duration::from_secs(seconds.into());
    let mut host = Host::listen(length.div_duration_f64(game::TICK) as u32)?;
    let path = Path { delay: Duration::from_millis(round_trip) / 2, loss: f64::from(loss) / 100.0 };
    let (deadline, mut relays, mut players) = (Instant::now() + length + PATIENCE, vec![], vec![]);
    for number in 1..=bots {
        let relay = Relay::open(host.server.local_address(), path, number)?;
        let url = host.invite(format!("bot {number:02}"))?;
        let url: JoinUrl =
            url.to_string().replace(url.address(), &relay.address()?.to_string()).parse()?;
        players.push(thread::spawn(move || bot::play(&url, deadline)));
        relays.push(relay);
    }

    let (mut next_tick, mut reports) = (Instant::now(), Vec::new());
    while !players.is_empty() {
        relays.iter_mut().for_each(Relay::pump);
        for player in players.extract_if(.., |player| player.is_finished()) {
            reports.push(player.join().map_err(|_| anyhow!("a bot panicked"))??);
        }
        if Instant::now() >= next_tick {
            next_tick = Instant::now().max(next_tick + game::TICK);
            host.tick()?;
        }
        thread::sleep(Duration::from_millis(1));
    }

    let replicator = protocol::replicator()?;
    let (standings, digest) = (game::standings(&host.world), replicator.digest(&host.world));
    let kills: u32 = standings.iter().map(|(_, kills)| kills).sum();
    for bot::Report { world, kills: told, .. } in &reports {
        let agrees = replicator.digest(world) == digest && game::standings(world) == standings;
        ensure!(agrees, "a bot ended with another world than the host");
        ensure!(*told == kills, "a bot was told of {told} kills, and there were {kills}");
    }
    Ok(Outcome { standings, digest, reports, lost_packets: relays.iter().map(|it| it.lost).sum() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sixteen_bots_end_a_match_on_a_lossy_network_agreeing_with_the_host() {
        let outcome = play(&Args::parse_from(["arena", "--seconds=3"])).unwrap();
        assert_eq!((outcome.reports.len(), outcome.standings.len()), (16, 16));
        assert!(outcome.standings[0].1 > 0 && outcome.lost_packets > 0);
    }
}
