//! Both passes with every node moved, writes included, and the 3D kernels beside their reference.

use std::hint::black_box;

use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput, measurement};
use hierarchy::renew_tree::Propagator;
use hierarchy::{
    GlobalTransform, Kernel, QuatTransform, Transform, World, configure_propagation,
    read_transforms, read_world_transforms, set_rotations,
};
use renew_benches::{Contender, Edit, Frame, Ours2d, Ours3d, Scene, Shape};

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

/// Quaternions for every node of the rigs, in and out, in bulk and by the calls for editors.
fn quaternions(group: &mut Group<'_>) {
    let scene = Scene::new(Shape::Rigs, 100_000);
    let Ours3d { mut world, nodes } = Ours3d::new(&scene);
    let [Edit::TurnAll(quats)] = &Frame::Turned.edits(&scene, 1)[..] else { unreachable!() };
    let mut out = vec![QuatTransform::IDENTITY; nodes.len()];
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(100_000));
    let mut time = |name: &str, work: &mut dyn FnMut(&mut World)| {
        group.bench_function(name, |bencher| bencher.iter(|| work(&mut world)));
    };
    time("set_rotations", &mut |world| set_rotations(world, &nodes, quats).unwrap());
    time("with_quat", &mut |world| {
        let pairs = world.store_mut::<Transform>().iter_mut().zip(quats.iter());
        pairs.for_each(|((_, held), &quat)| *held = held.with_quat(quat));
    });
    time("read_transforms", &mut |world| read_transforms(world, &nodes, &mut out).unwrap());
    time("quat", &mut |world| {
        world.query::<&Transform>().for_each(|(_, it)| _ = black_box(it.quat()));
    });
    time("read_world_transforms", &mut |world| {
        read_world_transforms(world, &nodes, &mut out).unwrap();
    });
    time("rotation", &mut |world| {
        hierarchy::update_globals(world);
        world.query::<&GlobalTransform>().for_each(|(_, it)| _ = black_box(it.rotation()));
    });
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    shapes(&mut criterion.benchmark_group("2d"), Ours2d::new);
    shapes(&mut criterion.benchmark_group("flipped"), Ours2d::flipped);
    shapes(&mut criterion.benchmark_group("3d"), Ours3d::new);
    kernels(&mut criterion.benchmark_group("kernel_on_rigs"));
    quaternions(&mut criterion.benchmark_group("quaternions_on_rigs"));
    criterion.final_summary();
}
