//! Two tanks duel under rollback: `cargo run -p tanks`.
//!
//! The same match is played twice, headless: under ggrs's sync test, which rolls back on every
//! frame, and by two peers over loopback UDP. All three worlds must end the same, though
//! one peer shows particles and the other does not.

mod dice;
mod game;
mod picture;
mod session;
mod socket;
mod sparks;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Parser;

/// Plays a match under rollback, checks that everyone agrees, and draws the end of it.
#[derive(Parser)]
struct Args {
    /// How long the match is.
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(i32).range(1..=1_000_000))]
    frames: i32,
    /// Where to write the picture.
    #[arg(short, long, default_value = "tanks.png")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let Args { frames, output } = Args::parse();
    let mut tested = session::sync_test(frames, game::advance)?;
    let [first, second] = session::two_peers(frames)?;
    for (name, end) in [("sync test", &tested), ("peer 0", &first), ("peer 1", &second)] {
        let digest = end.world.digest()?;
        let (rollbacks, sparks) = (end.rollbacks, end.sparks.len());
        println!(
            "{name:9}  frame {frames}  digest {digest:016x}  {rollbacks} rollbacks  {sparks} sparks"
        );
        if let Some(difference) = end.world.diff(&tested.world)? {
            bail!("{name} ended differently: {difference}");
        }
    }
    let picture = picture::draw(&mut tested.world, &tested.sparks);
    picture.save_png(&output).with_context(|| format!("cannot write {}", output.display()))?;
    eprintln!("wrote {}", output.display());
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn both_peers_end_a_thousand_frames_as_a_match_without_rollback_does() {
        let mut steady = game::new().unwrap();
        let mut facings = BTreeSet::new();
        for frame in 0..1000 {
            game::advance(&mut steady, [0, 1].map(|player| game::bot(player, frame))).unwrap();
            let tanks = steady.query::<(&game::Tank, &renew_scene::Scale)>();
            facings.extend(tanks.map(|(_, (tank, scale))| (tank.player, scale.flip_x)));
        }
        assert_eq!(facings.len(), 4, "each tank has faced both ways");
        assert!(steady.resource::<game::Score>().unwrap().hits.iter().all(|&hits| hits > 0));
        let peers = session::two_peers(1000).unwrap();
        assert_eq!(
            peers.each_ref().map(|peer| peer.sparks.len()),
            [2 * usize::from(sparks::LIFE), 0]
        );
        for peer in peers {
            assert!(peer.rollbacks > 0);
            assert_eq!(peer.world.digest(), steady.digest(), "{:?}", peer.world.diff(&steady));
        }
    }

    #[test]
    fn the_sync_test_passes() {
        assert!(session::sync_test(200, game::advance).unwrap().rollbacks > 190);
    }

    #[test]
    fn the_sync_test_catches_state_outside_the_world() {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        let outcome = session::sync_test(200, |world, inputs| {
            world.resource_mut::<game::Score>().unwrap().hits[0] =
                CALLS.fetch_add(1, Ordering::Relaxed);
            game::advance(world, inputs)
        });
        let error = outcome.err().unwrap().downcast().unwrap();
        assert!(matches!(error, ggrs::GgrsError::MismatchedChecksum { .. }), "{error}");
    }
}
