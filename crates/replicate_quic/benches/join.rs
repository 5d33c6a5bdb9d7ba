//! How long a join takes through a shaping relay: `cargo bench -p replicate_quic`.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/relay.rs"]
mod relay;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/rig.rs"]
mod rig;

use std::thread;
use std::time::{Duration, Instant};

use relay::Shape;
use rig::Rig;

const FRAME: Duration = Duration::from_micros(33_333);
const PATIENCE: Duration = Duration::from_secs(30);
const ROUNDS: usize = 3;

#[derive(Clone, Copy)]
struct Case {
    nodes: usize,
    mesh_bytes: usize,
    playing: bool,
    path: Shape,
}

impl Case {
    /// Returns the time from dialling to the whole scene, at 30 frames a second.
    fn join(self) -> Duration {
        let mut rig = Rig::new(self.nodes);
        rig.add_mesh(self.mesh_bytes);
        let start = Instant::now();
        let _relay = rig.dial_through(self.path, Default::default());
        while !rig.peers[0].client.protocol().is_synced() && start.elapsed() < PATIENCE {
            let frame = Instant::now();
            if self.playing {
                rig.move_everything();
            }
            rig.step();
            thread::sleep(FRAME.saturating_sub(frame.elapsed()));
        }
        start.elapsed()
    }

    /// Prints the median time, and its ratio to `baseline`.
    fn report(self, name: &str, baseline: Option<Duration>) -> Duration {
        let mut times = [(); ROUNDS].map(|()| self.join());
        times.sort();
        let time = times[ROUNDS / 2];
        let ratio = time.div_duration_f64(baseline.unwrap_or(time));
        let unfinished = if time >= PATIENCE { "over " } else { "" };
        println!("| {name} | {unfinished}{:.2} | {ratio:.1}x |", time.as_secs_f64());
        time
    }
}

fn main() {
    let millis = Duration::from_millis;
    let far = Shape { delay: millis(20), ..Shape::default() };
    println!("| Join, 40 ms round trip | Seconds | Ratio |\n| --- | --- | --- |");

    let path = Shape { rate: Some(1_000_000), queue: millis(100), ..far };
    let still = Case { nodes: 6_000, mesh_bytes: 3_000_000, playing: false, path };
    let time = still.report("6,000 nodes and a 3 MB mesh at 1 MB/s", None);
    Case { playing: true, ..still }.report("The same, with every node moving", Some(time));

    let clean = Case { nodes: 10_000, mesh_bytes: 0, playing: false, path: far };
    let time = clean.report("10,000 nodes", None);
    for (name, path) in [
        ("The same, at 2% loss", Shape { loss: 0.02, ..far }),
        ("The same, with 10 ms of reordering", Shape { jitter: millis(10), ..far }),
    ] {
        Case { path, ..clean }.report(name, Some(time));
    }
}
