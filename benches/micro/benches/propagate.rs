//! Both passes with every node moved, writes included, and the 3D kernels beside their reference.

use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput, measurement};
use fastrand::Rng;
use hierarchy::glam::Quat;
use hierarchy::renew_tree::Propagator;
use hierarchy::{Kernel, Transform, configure_propagation, set_rotations};
use renew_benches::{Contender, Ours2d, Ours3d, Scene, Shape};

type Group<'a> = BenchmarkGroup<'a, measurement::WallTime>;

/// Builds the scene only if the filter picks it.
fn frames<C: Contender>(group: &mut Group<'_>, name: &str, nodes: usize, build: impl Fn() -> C) {
    let mut built = None;
    let mut step = 0.25;
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(nodes as u64));
    group.bench_function(BenchmarkId::new(name, nodes), |bencher| {
        let contender = built.get_or_insert_with(&build);
        contender.propagate();
        bencher.iter(|| {
            step = -step;
            contender.move_all(step);
            contender.propagate();
        });
    });
}

fn shapes<C: Contender>(group: &mut Group<'_>, build: fn(&Scene) -> C) {
    for shape in Shape::ALL {
        for nodes in [1_000, 10_000, 100_000, 1_000_000] {
            frames(group, &shape.name(), nodes, || build(&Scene::new(shape, nodes)));
        }
    }
}

fn kernels(group: &mut Group<'_>) {
    for kernel in Kernel::available() {
        frames(group, &format!("{kernel:?}"), 100_000, || {
            let mut ours = Ours3d::new(&Scene::new(Shape::Rigs, 100_000));
            configure_propagation(&mut ours.world, kernel, Propagator::default());
            ours
        });
    }
}

/// A frame in which every node of the rigs gets a random quaternion, written in each of two ways.
fn quaternions(group: &mut Group<'_>) {
    let (mut ours, mut rng) = (Ours3d::new(&Scene::new(Shape::Rigs, 100_000)), Rng::with_seed(3));
    let mut quat = || Quat::from_array([(); 4].map(|()| rng.f32() - 0.5)).normalize();
    let frames = [(); 2].map(|()| Vec::from_iter(ours.nodes.iter().map(|_| quat())));
    let mut frames = frames.iter().cycle();
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(100_000));
    group.bench_function("set_rotations", |bencher| {
        bencher.iter(|| {
            set_rotations(&mut ours.world, &ours.nodes, frames.next().unwrap()).unwrap();
            ours.propagate();
        });
    });
    group.bench_function("with_quat", |bencher| {
        bencher.iter(|| {
            let pairs = ours.world.store_mut::<Transform>().iter_mut().zip(frames.next().unwrap());
            pairs.for_each(|((_, held), &quat)| *held = held.with_quat(quat));
            ours.propagate();
        });
    });
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    shapes(&mut criterion.benchmark_group("2d"), Ours2d::new);
    shapes(&mut criterion.benchmark_group("3d"), Ours3d::new);
    kernels(&mut criterion.benchmark_group("kernel_on_rigs"));
    quaternions(&mut criterion.benchmark_group("quaternions_on_rigs"));
    criterion.final_summary();
}
