//! Checked edits of the hierarchy. A cost that grows linearly shows as the same throughput at every
//! size.

use std::hint::black_box;
use std::time::Duration;

use criterion::{
    BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use hierarchy::{Interpolator, Keep, Transform, clone_subtree, inherited_visibility, reparent};
use renew_benches::{Build, Contender, Edit, Frame, Ours3d, Scene, Shape};

fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("build");
    group.sampling_mode(SamplingMode::Flat);
    for name in Build::NAMES {
        for nodes in [10_000, 100_000, 1_000_000] {
            let build = Build::named(name, nodes).unwrap();
            group.throughput(Throughput::Elements(nodes as u64));
            group.bench_function(BenchmarkId::new(name, nodes), |bencher| {
                bencher.iter(|| build.link_and_despawn());
            });
        }
    }
}

/// A thousand nodes out of 100,000 get another parent.
fn reparenting(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("reparent 1000");
    for shape in [Shape::Tree, Shape::Rigs, Shape::Shuffled] {
        let scene = Scene::new(shape, 100_000);
        let frames = Frame::Reparent.edits(&scene, 200);
        for keep in [Keep::Local, Keep::WorldWithShear] {
            let Ours3d { mut world, nodes } = Ours3d::new(&scene);
            let mut frames = frames.iter().cycle();
            group.bench_function(BenchmarkId::new(format!("{keep:?}"), shape.name()), |bencher| {
                bencher.iter(|| {
                    let Some(Edit::Reparent(links)) = frames.next() else { unreachable!() };
                    for &(child, parent) in links {
                        reparent(&mut world, nodes[child], Some(nodes[parent]), keep).unwrap();
                    }
                });
            });
        }
    }
}

/// Passes over a whole tree of 100,000 nodes.
fn passes(criterion: &mut Criterion) {
    let scene = Scene::new(Shape::Tree, 100_000);
    let mut group = criterion.benchmark_group("whole tree");
    group.throughput(Throughput::Elements(100_000));
    group.bench_function("clone", |bencher| {
        let clone = |ours: &mut Ours3d| clone_subtree(&mut ours.world, ours.nodes[0]).unwrap();
        bencher.iter_batched_ref(|| Ours3d::new(&scene), clone, BatchSize::PerIteration);
    });

    let mut ours = Ours3d::new(&scene);
    ours.world.insert(ours.nodes[1], hierarchy::Visibility::HIDDEN).unwrap();
    group.bench_function("visibility", |bencher| {
        bencher.iter(|| inherited_visibility(&ours.world).filter(|&(_, shown)| shown).count());
    });

    let mut interpolator = Interpolator::new();
    interpolator.begin_tick(&ours.world);
    ours.move_all(1.0);
    for (name, turn) in [("interpolate moved", 0.0), ("interpolate turned", 5.0)] {
        let transforms = ours.world.query_mut::<&mut Transform>();
        transforms.for_each(|(_, transform)| transform.rotation.y += turn);
        group.bench_function(name, |bencher| {
            bencher.iter(|| interpolator.matrices(&ours.world, 0.5).map(black_box).count());
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(300));
    targets = growth, reparenting, passes
}
criterion_main!(benches);
