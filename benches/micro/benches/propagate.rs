//! Both passes with every node moved, writes included, and the 3D kernels beside their reference.

use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput, measurement};
use hierarchy::renew_tree::Propagator;
use hierarchy::{Kernel, configure_propagation};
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

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    shapes(&mut criterion.benchmark_group("2d"), Ours2d::new);
    shapes(&mut criterion.benchmark_group("3d"), Ours3d::new);
    kernels(&mut criterion.benchmark_group("kernel_on_rigs"));
    criterion.final_summary();
}
