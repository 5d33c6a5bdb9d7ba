//! What a step of 100 entities costs in a small scene and in a large one, beside the way that undo is
//! done without a history: a new snapshot for each step. Each figure is a median.

use std::hint::black_box;
use std::time::Instant;

use hierarchy::{Entity, Transform, World};
use renew_benches::{Ours3d, Scene, Shape};
use renew_ecs::{History, WorldSnapshot};

const STEP: usize = 100;
const ROUNDS: usize = 101;

fn median_microseconds<const N: usize>(
    rounds: usize,
    mut round: impl FnMut() -> [Instant; N],
) -> Vec<f64> {
    let rounds: Vec<_> = (0..rounds).map(|_| round()).collect();
    let median = |column: usize| {
        let mut times: Vec<_> = rounds.iter().map(|at| at[column] - at[column - 1]).collect();
        times.sort_unstable();
        times[times.len() / 2].as_secs_f64() * 1e6
    };
    (1..N).map(median).collect()
}

fn measure(nodes: usize, name: &str, edit: fn(&mut World, Entity)) {
    let mut world = Ours3d::new(&Scene::new(Shape::Rigs, nodes)).world;
    hierarchy::register_components(&mut world).unwrap();
    let all: Vec<_> = world.entities().iter().collect();
    let mut history = History::new(&mut world);
    let (digest, mut rng, mut bytes) = (world.digest(), fastrand::Rng::with_seed(1), 0);

    let times = median_microseconds(ROUNDS, || {
        let chosen = [(); STEP].map(|()| all[rng.usize(..nodes)]);
        let start = Instant::now();
        chosen.into_iter().for_each(|entity| edit(&mut world, entity));
        history.commit(&mut world, name).unwrap();
        let committed = Instant::now();
        history.undo(&mut world).unwrap();
        let undone = Instant::now();
        history.redo(&mut world).unwrap();
        let redone = Instant::now();
        history.undo(&mut world).unwrap();
        bytes = history.memory();
        [start, committed, undone, redone]
    });
    assert_eq!(world.digest(), digest);
    let snapshot = median_microseconds(5, || {
        let (start, mut snapshot) = (Instant::now(), WorldSnapshot::new());
        world.save(black_box(&mut snapshot)).unwrap();
        [start, Instant::now()]
    });
    let (&[commit, undo, redo], &[snapshot]) = (&*times, &*snapshot) else { unreachable!() };
    println!(
        "| {name} | {nodes} | {commit:.0} | {undo:.0} | {redo:.0} | {bytes} | {snapshot:.0} |"
    );
}

fn main() {
    println!("A step of {STEP} scattered entities; times in microseconds");
    println!("| Step | Nodes | Edit and commit | Undo | Redo | Bytes | A new snapshot |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for nodes in [10_000, 1_000_000] {
        measure(nodes, "Move", |world, entity| {
            world.get_mut::<Transform>(entity).unwrap().translation.x += 1.0;
        });
        measure(nodes, "Delete", |world, entity| _ = world.despawn(entity));
    }
}
