//! Runs `benches/peers/propagation`, and holds us against the peer's best setting in each cell.

use std::fs;

use anyhow::{Context, Result, bail};

use super::plot;
use crate::shell::{Run, cargo, command, root, target_dir};

/// Nanoseconds.
#[derive(Clone, Copy)]
struct Time {
    frame: f64,
    pass: f64,
}

/// Two times from one process, taken in turns.
struct Cell {
    race: String,
    shape: String,
    frame: String,
    peer: String,
    ours: Time,
    theirs: Time,
}

impl Cell {
    fn ratio(&self) -> f64 {
        self.theirs.frame / self.ours.frame
    }

    fn pass_ratio(&self) -> f64 {
        self.theirs.pass / self.ours.pass
    }

    /// Interpolation is held against the pass alone, since both sides make the same writes.
    fn meets(&self, target: f64) -> bool {
        target <= if self.race == "interpolated" { self.pass_ratio() } else { self.ratio() }
    }

    /// The least ratio that we aim for.
    fn target(&self) -> Option<f64> {
        Some(match self.key() {
            ["3d", "all turned", "tree" | "rigs"] => 2.0,
            ["3d", "all turned", "shuffled"] => 8.0,
            ["3d", "all turned", "flat"] => 0.8,
            ["3d", "all moved", "tree" | "rigs"] => 2.8,
            ["3d", "all moved", "flat"] => 0.9,
            ["3d", "1% moved", _] => 10.0,
            ["slices", "all turned", "rigs"] => 1.25,
            ["interpolated", "all moved and turned", _] => 1.0 / 3.0,
            _ => return None,
        })
    }

    fn key(&self) -> [&str; 3] {
        [&self.race, &self.frame, &self.shape]
    }
}

pub(super) fn run() -> Result<()> {
    let target = target_dir().join("peers");
    let mut programs = Vec::new();
    for (features, races) in [("", &[][..]), ("bevy_threads", &["3d"])] {
        // `renew-scene` asks for a newer Rust than it needs.
        let built = cargo(["build", "--release", "--ignore-rust-version", "--features", features])
            .current_dir(root().join("benches/peers/propagation"))
            .env("CARGO_TARGET_DIR", &target)
            .executable()?;
        let kept = target.join(format!("propagation{}", programs.len()));
        let kept = kept.with_extension(std::env::consts::EXE_EXTENSION);
        fs::copy(built, &kept)?;
        programs.push((kept, races));
    }
    let memory =
        cargo(["build", "--release", "-p", "renew_benches", "--bin", "memory"]).executable()?;
    let mut cells = Vec::new();
    for (program, races) in programs {
        parse(&command(program).args(races).read()?, &mut cells)?;
    }
    cells.sort_by(|a, b| a.key()[..2].cmp(&b.key()[..2]));

    println!(
        "| Race | Frame | Shape | Renew, µs (pass) | Peer, µs (pass) | Ratio (pass) | Target | Peer |"
    );
    println!("| --- | --- | --- | ---: | ---: | ---: | --- | --- |");
    let micros = |time: Time| format!("{:.2} ({:.2})", time.frame / 1e3, time.pass / 1e3);
    for cell in &cells {
        let (key, ours, theirs) = (cell.key().join(" | "), micros(cell.ours), micros(cell.theirs));
        let ratios = format!("{:.2} ({:.2})", cell.ratio(), cell.pass_ratio());
        let target = cell.target().map_or(String::new(), |target| {
            format!("{target:.2}, {}", if cell.meets(target) { "met" } else { "MISSED" })
        });
        println!("| {key} | {ours} | {theirs} | {ratios} | {target} | {} |", cell.peer);
    }
    println!();
    command(memory).run()?;
    draw(&cells, "3d", "Bevy at its best")?;
    draw(&cells, "2d", "renew-scene")
}

/// Adds a program's lines to `cells`, keeping of Bevy's settings the one that flatters us least.
fn parse(output: &str, cells: &mut Vec<Cell>) -> Result<()> {
    let mut ours = None;
    for line in output.lines() {
        let &[race, shape, frame, name, whole, pass] = &line.split('\t').collect::<Vec<_>>()[..]
        else {
            bail!("the benchmark printed `{line}`, which is not six fields");
        };
        let time = Time { frame: whole.parse()?, pass: pass.parse()? };
        if name == "renew" {
            ours = Some(time);
            continue;
        }
        let [race, shape, frame, peer] = [race, shape, frame, name].map(String::from);
        let ours = ours.context("a peer's time came before ours")?;
        let cell = Cell { race, shape, frame, peer, ours, theirs: time };
        match cells.iter_mut().find(|known| cell.race == "3d" && known.key() == cell.key()) {
            Some(known) if cell.ratio() < known.ratio() => *known = cell,
            Some(_) => {}
            None => cells.push(cell),
        }
    }
    Ok(())
}

fn draw(cells: &[Cell], race: &str, peer: &str) -> Result<()> {
    let drawn = cells.iter().filter(|cell| cell.race == race && cell.frame != "idle");
    let rows: Vec<_> = drawn
        .map(|cell| plot::Row {
            label: format!("{}, {}", cell.frame, cell.shape),
            ours: cell.ours.frame / 1e6,
            theirs: cell.theirs.frame / 1e6,
        })
        .collect();
    let title = format!("{}, 100,000 nodes: milliseconds a frame", race.to_uppercase());
    let path = root().join(format!("docs/propagation-{race}.svg"));
    fs::write(&path, plot::bars(&title, peer, &rows))
        .with_context(|| format!("cannot write {}", path.display()))
}
