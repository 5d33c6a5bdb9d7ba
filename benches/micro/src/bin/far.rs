//! What double precision costs a pass: the same scene with and without it, taking turns.
//!
//! Of 100,000 nodes, every hundredth is a root 10,000 km out. Only `update_globals` is timed.

use std::time::Instant;

use hierarchy::glam::DVec3;
use hierarchy::{DoubleTransform, LocalPose, global_matrix_f64, origin, set_origin};
use renew_benches::{Contender, Ours3d, Scene, Shape};

const NODES: usize = 100_000;
const SITE: usize = 100;
const FRAMES: usize = 301;
const CENTRE: DVec3 = DVec3::new(6_000_000.37, 7_000_000.21, 3_800_000.11);

fn main() {
    println!(
        "{:<10}{:<40}{:>10}{:>10}{:>8}",
        "scene", "what moves", "plain, us", "far, us", "ratio"
    );
    for (name, shape) in
        [("sites", Shape::Rigs), ("shuffled", Shape::Shuffled), ("flat", Shape::Flat)]
    {
        let mut scene = Scene::new(shape, NODES);
        if shape != Shape::Flat {
            let parent = |node: usize| Some(node / SITE * SITE + (node % SITE).checked_sub(1)? / 4);
            scene.parents = (0..NODES).map(parent).collect();
        }
        let mut both = [Ours3d::new(&scene), far(&scene)];
        let mut rng = fastrand::Rng::with_seed(1);
        let some = Vec::from_iter((0..NODES / 100).map(|_| rng.usize(..NODES)));
        let near = Vec::from_iter((0..NODES).filter(|node| node % SITE != 0));
        let all = Vec::from_iter(0..NODES);
        for (frame, nodes, moves_origin) in [
            ("all but the far roots, and the origin", &near, true),
            ("all nodes, and the origin", &all, true),
            ("1% of nodes", &some, false),
        ] {
            let [plain, far] = race(&mut both, nodes, moves_origin);
            println!("{name:<10}{frame:<40}{plain:>10.0}{far:>10.0}{:>8.2}", far / plain);
            check(&both[1]);
        }
    }
}

fn far(scene: &Scene) -> Ours3d {
    let mut ours = Ours3d::new(scene);
    for &root in ours.nodes.iter().step_by(SITE) {
        let near = LocalPose::of(&ours.world, root).unwrap().double();
        let far = DoubleTransform { translation: CENTRE + near.translation * 100.0, ..near };
        LocalPose::from(far).write(&mut ours.world, root).unwrap();
    }
    ours
}

/// Returns the median microseconds of each one's pass, after it has moved `nodes`.
fn race(both: &mut [Ours3d; 2], nodes: &[usize], moves_origin: bool) -> [f64; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for frame in 0..FRAMES {
        let step = [0.25, -0.25][frame % 2];
        if moves_origin {
            set_origin(&mut both[1].world, CENTRE + frame as f64 * 0.01);
        }
        for (ours, times) in both.iter_mut().zip(&mut times) {
            match nodes.len() {
                NODES => ours.move_all(step),
                _ => ours.move_some(nodes, step),
            }
            let start = Instant::now();
            ours.propagate();
            times.push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(FRAMES / 2, f64::total_cmp).1)
}

fn check(far: &Ours3d) {
    for node in (0..NODES).step_by(SITE + 1) {
        let wanted =
            global_matrix_f64(&far.world, far.nodes[node]).w_axis.truncate() - origin(&far.world);
        let miss = far.matrix(node).w_axis.truncate().distance(wanted);
        assert!(miss < 1e-5 + 1e-6 * wanted.length(), "node {node} is off by {miss}");
    }
}
