//! Times `replicate` beside bevy_replicon: one server, one client, and a 40-byte component on each
//! of 100,000 entities. `cargo xtask bench replication` runs it.
//!
//! The contenders take turns at each frame, and each figure is the best of its rounds. With
//! `--no-default-features` only our side is built, which is the one to profile.

mod contender;
mod renew;
#[cfg(feature = "replicon")]
mod replicon;
mod workload;

use std::time::Duration;

use contender::{Contender, Cost};
use workload::{Frame, Workload};

const ENTITIES: usize = 100_000;
const ROUNDS: usize = 3;
/// Ticks in a second of the scene's time.
const TICKS: u32 = 20;

type Make = fn() -> Box<dyn Contender>;

/// Ours comes first.
const CONTENDERS: &[(&str, Make)] = &[
    ("replicate", || Box::new(renew::Renew::new())),
    #[cfg(feature = "replicon")]
    ("bevy_replicon", || Box::new(replicon::Replicon::new())),
];

fn main() {
    let results = race(CONTENDERS, ENTITIES, &Frame::ALL);
    println!("| Tick, {ENTITIES} entities | Library | Writes ms | Server ms | Client ms | Bytes |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (frame, costs) in Frame::ALL.iter().zip(&results) {
        for ((name, _), cost) in CONTENDERS.iter().zip(costs) {
            let [writes, server, client] = [cost.writes, cost.server, cost.client].map(ms);
            let (frame, bytes) = (frame.name(), cost.bytes);
            println!("| {frame} | {name} | {writes:.3} | {server:.3} | {client:.3} | {bytes} |");
        }
    }

    println!("\n| Figure | Measured | Target | |\n| --- | --- | --- | --- |");
    let of = |frame| &results[frame as usize][..];
    if let ([ours, theirs], [our_few, their_few]) = (of(Frame::AllFields), of(Frame::OnePercent)) {
        speed_up("All fields, server", ours.server, theirs.server, 4.0);
        speed_up("All fields, client", ours.client, theirs.client, 8.0);
        speed_up("1% changed, server", our_few.server, their_few.server, 20.0);
    }
    let bytes = of(Frame::Translations)[0].bytes as f64 / ENTITIES as f64;
    verdict("Translations, bytes an entity", &format!("{bytes:.2}"), "at most 16", bytes <= 16.0);
    let [small, large] = [ENTITIES / 10, ENTITIES * 10].map(|entities| {
        let idle = race(&CONTENDERS[..1], entities, &[Frame::FirstSync, Frame::Idle])[1][0];
        1000.0 * ms(idle.server + idle.client)
    });
    let measured = format!("{small:.1} µs, {large:.1} µs");
    verdict("Idle, a tenth and ten times the scene", &measured, "within 2x", large <= 2.0 * small);
}

/// Returns each contender's best cost for each frame.
fn race(contenders: &[(&str, Make)], entities: usize, frames: &[Frame]) -> Vec<Vec<Cost>> {
    let round = |_| {
        let mut workloads: Vec<_> =
            contenders.iter().map(|(_, make)| Workload::new(make(), entities)).collect();
        let turn = |&frame| workloads.iter_mut().map(|each| each.measure(frame)).collect();
        frames.iter().map(turn).collect::<Vec<Vec<Cost>>>()
    };
    let keep_best = |mut best: Vec<Vec<Cost>>, next: Vec<Vec<Cost>>| {
        for (best, next) in best.iter_mut().flatten().zip(next.iter().flatten()) {
            best.writes = best.writes.min(next.writes);
            best.server = best.server.min(next.server);
            best.client = best.client.min(next.client);
        }
        best
    };
    (1..ROUNDS).map(round).fold(round(0), keep_best)
}

fn speed_up(figure: &str, ours: Duration, theirs: Duration, target: f64) {
    let ratio = theirs.div_duration_f64(ours);
    verdict(figure, &format!("{ratio:.1}x"), &format!("{target}x"), ratio >= target);
}

fn verdict(figure: &str, measured: &str, target: &str, met: bool) {
    println!("| {figure} | {measured} | {target} | {} |", if met { "met" } else { "MISSED" });
}

fn ms(duration: Duration) -> f64 {
    1000.0 * duration.as_secs_f64()
}
