//! Counts the instructions of each phase of propagation, and of building a hierarchy, in a small
//! scene and a large one.
//!
//! Instructions, unlike seconds, do not depend on caches or on what else the machine is doing.

use std::path::Path;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, command, release_binary, require, target_dir};

const SMALL: u64 = 10_000;
const SHAPES: [(&str, u64); 6] = [
    ("flat", 1_000_000),
    ("tree", 1_000_000),
    ("rigs", 1_000_000),
    ("shuffled", 1_000_000),
    ("chain", 1_000_000),
    ("loop", 100_000),
];
const BUILDS: [(&str, u64); 6] = [
    ("chain-down", 200_000),
    ("chain-up", 200_000),
    ("chain-random", 200_000),
    ("star-down", 200_000),
    ("star-up", 200_000),
    ("star-random", 200_000),
];

pub(crate) fn run() -> Result<()> {
    require("valgrind", "install the `valgrind` package")?;
    let (subject, memory) = (&release_binary("scaling", "")?, release_binary("memory", "")?);

    let reports = thread::scope(|scope| {
        let spaces = [("2d", SHAPES), ("3d", SHAPES), ("build", BUILDS)]
            .map(|(space, shapes)| scope.spawn(move || compare(subject, space, &shapes)));
        spaces.map(|space| space.join().expect("a comparison does not panic"))
    });
    let mut grown = 0;
    for report in reports {
        for (line, is_flat) in report? {
            println!("{line}{}", if is_flat { "" } else { "  GROWS" });
            grown += usize::from(!is_flat);
        }
    }
    ensure!(grown == 0, "the work of {grown} phases grows with the scene");
    command(memory).run()
}

fn compare(subject: &Path, space: &str, shapes: &[(&str, u64)]) -> Result<Vec<(String, bool)>> {
    let mut lines = Vec::new();
    for &(shape, large) in shapes {
        // Links made in a random order may cost n log n.
        let leeway = if shape.ends_with("random") { (large as f64).log(SMALL as f64) } else { 1.0 };
        let counts = |nodes| count(subject, space, shape, nodes);
        for ((phase, few), (_, many)) in counts(SMALL)?.into_iter().zip(counts(large)?) {
            let is_per_node = phase.starts_with("each");
            let [few, many] = [(few, SMALL), (many, large)]
                .map(|(count, nodes)| count as f64 / if is_per_node { nodes as f64 } else { 1.0 });
            let line =
                format!("{space:6}{shape:13}{phase:24}{few:9.0} at {SMALL},{many:9.0} at {large}");
            lines.push((line, is_flat(few * leeway, many, is_per_node)));
        }
    }
    Ok(lines)
}

/// One more logarithm would be a factor of 1.5. A single edit gets more room: it is a few thousand
/// instructions, among them one look at each 32,768 slots, and growth would multiply it by 100.
fn is_flat(few: f64, many: f64, is_per_node: bool) -> bool {
    many <= few * if is_per_node { 1.1 } else { 2.0 }
}

/// Each phase's name and instructions.
fn count(subject: &Path, space: &str, shape: &str, nodes: u64) -> Result<Vec<(String, u64)>> {
    let folder = target_dir().join("scaling");
    fs::create_dir_all(&folder)?;
    let dumps = folder.join(space).display().to_string();
    let phases = command("valgrind")
        .args(["--quiet", "--tool=callgrind", &format!("--callgrind-out-file={dumps}")])
        .args(["--toggle-collect=scaling::phase", "--dump-after=scaling::phase"])
        .arg(subject)
        .args([space, shape, &nodes.to_string()])
        .read()?;
    let total = |(at, phase): (usize, &str)| {
        let path = format!("{dumps}.{}", at + 1);
        let dump = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
        fs::remove_file(&path)?;
        let total = dump.lines().find_map(|line| line.strip_prefix("totals: ")?.parse().ok());
        let total = total.filter(|&total| total > 0).context("Callgrind counted nothing")?;
        Ok((phase.to_owned(), total))
    };
    phases.lines().enumerate().map(total).collect()
}

#[cfg(test)]
mod tests {
    use super::is_flat;

    #[test]
    fn logarithmic_and_linear_growth_are_caught() {
        assert!(is_flat(300.0, 310.0, true));
        assert!(!is_flat(300.0, 300.0 * 6.0 / 4.0, true));
        assert!(!is_flat(3_000.0, 3_000.0 + 1e6 / 64.0, false));
    }
}
