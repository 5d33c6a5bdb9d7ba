//! Saving and restoring 100,000 nodes, beside a plain copy of the same bytes out and back.
//!
//! The two sides take turns, and each figure is a median. Before each timed copy, both sides write
//! to their live data alike, so neither finds the caches in a better state.

use std::hint::black_box;
use std::time::Instant;

use hierarchy::{Entity, Parent, SiblingOrder, Transform, World};
use renew_benches::{Contender, Ours3d, Scene, Shape};
use renew_ecs::WorldSnapshot;

const NODES: usize = 100_000;
const ROUNDS: usize = 41;

/// The same state as bare arrays: no generations beside the values, and no change tracking.
#[derive(Clone)]
struct Plain {
    generations: Vec<u32>,
    transforms: Vec<Transform>,
    parents: Vec<Parent>,
    orders: Vec<SiblingOrder>,
}

impl Plain {
    fn of(world: &World) -> Self {
        Self {
            generations: world.entities().iter().map(Entity::generation).collect(),
            transforms: world.query::<&Transform>().map(|(_, &value)| value).collect(),
            parents: world.query::<&Parent>().map(|(_, &value)| value).collect(),
            orders: world.query::<&SiblingOrder>().map(|(_, &value)| value).collect(),
        }
    }

    fn move_all(&mut self) {
        self.transforms.iter_mut().for_each(|transform| transform.translation.x += 0.25);
    }

    fn copy_from(&mut self, other: &Self) {
        self.generations.copy_from_slice(&other.generations);
        self.transforms.copy_from_slice(&other.transforms);
        self.parents.copy_from_slice(&other.parents);
        self.orders.copy_from_slice(&other.orders);
        black_box(self);
    }
}

fn microseconds<R>(work: impl FnOnce() -> R) -> f64 {
    let start = Instant::now();
    black_box(work());
    start.elapsed().as_secs_f64() * 1e6
}

/// Prints one row. `frame` is what happens before the save, and again before the restore.
fn measure(name: &str, scene: &Scene, mut frame: impl FnMut(&mut Ours3d)) {
    let mut ours = Ours3d::new(scene);
    hierarchy::register_components(&mut ours.world).unwrap();
    let (mut live, mut saved) = (Plain::of(&ours.world), Plain::of(&ours.world));
    let mut snapshot = WorldSnapshot::new();

    let rounds = [(); ROUNDS].map(|()| {
        live.move_all();
        let out = microseconds(|| saved.copy_from(&live));
        live.move_all();
        let back = microseconds(|| live.copy_from(&saved));

        frame(&mut ours);
        let save = microseconds(|| ours.world.save(&mut snapshot).unwrap());
        frame(&mut ours);
        let restore = microseconds(|| ours.world.restore(&snapshot).unwrap());

        // The pass is timed apart, from globals that were right for the undone frame.
        let digest = ours.world.digest();
        frame(&mut ours);
        ours.propagate();
        ours.world.restore(&snapshot).unwrap();
        let propagate = microseconds(|| ours.propagate());
        let hash = microseconds(|| assert_eq!(ours.world.digest(), digest));
        [out + back, save, restore, propagate, hash]
    });
    let [copy, save, restore, propagate, hash] = std::array::from_fn(|column| {
        let mut times = rounds.map(|round| round[column]);
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    let ratio = (save + restore) / copy;
    println!(
        "| {name} | {save:.1} | {restore:.1} | {copy:.0} | {ratio:.2} | {propagate:.1} | {hash:.0} |"
    );
}

fn touch_all<T: renew_ecs::Component>(world: &mut World) {
    world.store_mut::<T>().iter_mut().for_each(|value| _ = black_box(value));
}

fn main() {
    let scene = Scene::new(Shape::Rigs, NODES);
    println!("{NODES} nodes in rigs; times in microseconds");
    println!(
        "| Changed | Save | Restore | Plain copy, both ways | Ratio | Propagation after | Digest |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    measure("every component", &scene, |ours| {
        touch_all::<Parent>(&mut ours.world);
        touch_all::<SiblingOrder>(&mut ours.world);
        ours.move_all(0.25);
    });
    measure("every transform", &scene, |ours| ours.move_all(0.25));
    for (name, count) in [("half the transforms", NODES / 2), ("1% of the transforms", NODES / 100)]
    {
        let mut rng = fastrand::Rng::with_seed(1);
        measure(name, &scene, |ours| {
            let mut nodes = rng.choose_multiple(0..NODES, count);
            nodes.sort_unstable();
            ours.move_some(&nodes, 0.25);
        });
    }
    measure("nothing", &scene, |_| {});
}
