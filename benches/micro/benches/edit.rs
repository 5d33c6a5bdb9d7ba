//! Checked edits of the hierarchy. A cost that grows linearly shows as the same throughput at every
//! size.

use std::hint::black_box;
use std::time::Duration;

use criterion::{
    BatchSize, BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use hierarchy::{
    Entity, Interpolator, Keep, Transform, World, clone_subtree, despawn_recursive,
    inherited_visibility, reparent, set_parent_local,
};
use renew_benches::{Contender, Edit, Frame, Ours3d, Scene, Shape};

#[derive(Clone, Copy, Debug)]
enum Order {
    TopDown,
    BottomUp,
    Random,
}

impl Order {
    /// Every node but the first, in the order in which to link them.
    fn of(self, nodes: usize) -> Vec<usize> {
        let mut children: Vec<_> = (1..nodes).collect();
        match self {
            Self::TopDown => {}
            Self::BottomUp => children.reverse(),
            Self::Random => fastrand::Rng::with_seed(1).shuffle(&mut children),
        }
        children
    }
}

/// Spawns `children` and one more, links each to `parent_of` it, and despawns them all again.
fn build_and_despawn(children: &[usize], parent_of: fn(usize) -> usize) {
    let mut world = World::new();
    let nodes: Vec<Entity> = (0..=children.len()).map(|_| world.spawn()).collect();
    for &node in &nodes {
        world.store_mut().overwrite(node, Transform::IDENTITY);
    }
    for &child in children {
        assert!(set_parent_local(&mut world, nodes[child], Some(nodes[parent_of(child)])));
    }
    assert_eq!(despawn_recursive(&mut world, nodes[0]), nodes.len());
}

fn growth(criterion: &mut Criterion) {
    let chain: fn(usize) -> usize = |node| node - 1;
    for (name, parent_of) in [("build chain", chain), ("build one parent", |_| 0)] {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for order in [Order::TopDown, Order::BottomUp, Order::Random] {
            for nodes in [10_000, 100_000, 1_000_000] {
                let children = order.of(nodes);
                group.throughput(Throughput::Elements(nodes as u64));
                group.bench_function(BenchmarkId::new(format!("{order:?}"), nodes), |bencher| {
                    bencher.iter(|| build_and_despawn(&children, parent_of));
                });
            }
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
