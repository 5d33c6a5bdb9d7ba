//! Prints what a game's traffic costs. All is in virtual time, so the figures are the same anywhere.
#![expect(dead_code, reason = "the tests use more of their rigs")]

#[path = "../tests/it/network.rs"]
mod network;
#[path = "../tests/it/session.rs"]
mod session;
#[path = "../tests/it/traffic_table.rs"]
mod traffic_table;

use traffic_table::{bytes_a_mover, frozen_shares, longest_standstill, updates_a_second};

fn main() {
    let [players, shots] = frozen_shares().map(|share| format!("{:.2}%", 100.0 * share));
    let [own, others] = updates_a_second().map(|rate| format!("{rate:.1} Hz"));
    let [together, later] =
        [0, 20].map(|ticks| format!("{} ms", longest_standstill(ticks).as_millis()));
    println!("| Scene | Figure | Measured | Target |\n| --- | --- | --: | --: |");
    for row in [
        ["16 movers", "Bytes a mover a tick", &format!("{:.2}", bytes_a_mover()), "8"],
        ["16 players, two shots a second each", "Players' samples frozen", &players, "1.5%"],
        ["", "Shots' samples frozen", &shots, ""],
        ["64 movers at 64 kbit/s", "Own avatar", &own, "18 Hz"],
        ["", "The slowest other", &others, ""],
        [
            "1,000 spawns at 64 kbit/s, no loss",
            "Avatar still, if teleported with them",
            &together,
            "500 ms",
        ],
        ["", "If teleported a second later", &later, ""],
    ] {
        println!("| {} |", row.join(" | "));
    }
}
