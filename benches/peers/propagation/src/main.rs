//! Times propagation beside its peers, for `cargo xtask bench propagation`.
//!
//! Each line of output is a race, a shape, a frame, a contender, and the nanoseconds of a whole
//! frame and of its pass alone, between tabs. Arguments pick races by name.

mod bevy;
mod ceiling;
mod plain;
mod pooled;
mod reference;
mod rival;

use std::time::Instant;

use bevy_transform::systems::StaticTransformOptimizations::{Disabled, Enabled};
use hierarchy::SliceScene;
use rayon::ThreadPoolBuilder;
use renew_benches::{Contender, Edit, Frame, Interpolated, Ours2d, Ours3d, Scene, Shape, Slices};

use crate::bevy::Bevy;
use crate::plain::{AffineLoop, Mat4Loop};
use crate::pooled::{Pooled, Shares};
use crate::reference::Reference;
use crate::rival::Rival;

const SHAPES: [Shape; 4] = [Shape::Tree, Shape::Rigs, Shape::Shuffled, Shape::Flat];
/// Contenders take turns this often, so that a busy moment cannot fall on one alone.
const ROUNDS: usize = 5;
const FRAMES_A_ROUND: usize = 7;

type Entrant = (&'static str, Box<dyn Contender>);

/// Prints each entrant's lowest median over the rounds, and checks all its matrices after each round.
fn race(
    title: &str,
    (shape, scene): (Shape, &Scene),
    frames: &[Frame],
    mut reference: Reference,
    mut entrants: Vec<Entrant>,
) {
    entrants.iter_mut().for_each(|(_, contender)| contender.propagate());
    for &frame in frames.iter().filter(|&&frame| (shape, frame) != (Shape::Flat, Frame::Reparent)) {
        let mut best = vec![[u128::MAX; 2]; entrants.len()];
        for round in frame.edits(scene, ROUNDS * FRAMES_A_ROUND).chunks(FRAMES_A_ROUND) {
            round.iter().for_each(|edit| reference.apply(edit));
            for ((name, contender), best) in entrants.iter_mut().zip(&mut best) {
                let mut times: Vec<_> =
                    round.iter().map(|edit| time(&mut **contender, edit)).collect();
                times.sort_unstable();
                *best = times[times.len() / 2].min(*best);
                reference.check(name, &**contender);
            }
        }
        for ((name, _), [whole, pass]) in entrants.iter().zip(best) {
            println!("{title}\t{}\t{}\t{name}\t{whole}\t{pass}", shape.name(), frame.name());
        }
    }
}

fn time(contender: &mut dyn Contender, edit: &Edit) -> [u128; 2] {
    let start = Instant::now();
    contender.apply(edit);
    let written = Instant::now();
    contender.propagate();
    let end = Instant::now();
    [end - start, end - written].map(|time| time.as_nanos())
}

fn one_and_two_threads<C: Shares + 'static>(build: impl Fn() -> C) -> Vec<Entrant> {
    vec![("renew", Box::new(Pooled::new(build(), 2))), ("one thread", Box::new(build()))]
}

fn main() {
    ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let picked: Vec<String> = std::env::args().skip(1).collect();
    let is_picked = |title: &str| picked.is_empty() || picked.iter().any(|pick| pick == title);
    let [skipping, plain] = match cfg!(feature = "bevy_threads") {
        true => ["Bevy, threads, static trees skipped", "Bevy, threads"],
        false => ["Bevy, static trees skipped", "Bevy"],
    };

    for shape in SHAPES {
        let scene = &Scene::new(shape, 100_000);
        if is_picked("3d") {
            let entrants: Vec<Entrant> = vec![
                ("renew", Box::new(Ours3d::new(scene))),
                (skipping, Box::new(Bevy::new(scene, Enabled))),
                (plain, Box::new(Bevy::new(scene, Disabled))),
            ];
            race("3d", (shape, scene), &Frame::IN_3D, Reference::in_3d(scene), entrants);
        }
        if is_picked("slices") && shape != Shape::Shuffled {
            let entrants: Vec<Entrant> = vec![
                ("renew", Box::new(Slices::new(scene, SliceScene::new()))),
                ("glam, Mat4", Box::new(Slices::new(scene, Mat4Loop::default()))),
                ("glam, Affine3A", Box::new(Slices::new(scene, AffineLoop::default()))),
            ];
            let frames = [Frame::Turned, Frame::Few];
            race("slices", (shape, scene), &frames, Reference::in_3d(scene), entrants);
        }
        if is_picked("interpolated") {
            let entrants: Vec<Entrant> = vec![
                ("renew", Box::new(Interpolated::new(scene))),
                ("update_globals", Box::new(Ours3d::new(scene))),
            ];
            let frames = [Frame::MovedAndTurned, Frame::Few];
            race("interpolated", (shape, scene), &frames, Reference::in_3d(scene), entrants);
        }
        if is_picked("2d") {
            let entrants: Vec<Entrant> = vec![
                ("renew", Box::new(Ours2d::new(scene))),
                ("renew-scene", Box::new(Rival::new(scene))),
            ];
            race("2d", (shape, scene), &Frame::IN_2D, Reference::in_2d(scene), entrants);
        }
    }
    for shape in [Shape::Tree, Shape::Rigs].into_iter().filter(|_| is_picked("threads")) {
        let scene = &Scene::new(shape, 1_000_000);
        let entrants = one_and_two_threads(|| Ours3d::new(scene));
        race("3d threads", (shape, scene), &[Frame::All], Reference::in_3d(scene), entrants);
        let entrants = one_and_two_threads(|| Ours2d::new(scene));
        race("2d threads", (shape, scene), &[Frame::All], Reference::in_2d(scene), entrants);
    }
    if is_picked("threads") {
        ceiling::race(1_000_000);
    }
}
