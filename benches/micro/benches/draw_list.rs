//! What a renderer asks each frame. An update should cost what changed, whatever the scene's size.

use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use hierarchy::glam::{Mat4, Vec3, Vec4};
use hierarchy::{Entity, Shape, Transform, World, add_geometry, update_globals};
use renew_visual::{DrawList, Frustum};

/// Turned cubes, scattered at the same density whatever their number.
struct Field {
    world: World,
    meshes: Vec<Entity>,
    list: DrawList,
    side: f32,
    random: fastrand::Rng,
}

impl Field {
    fn new(count: usize) -> Self {
        let mut world = World::new();
        let mesh = add_geometry(&mut world, Shape::default().to_geometry());
        let meshes: Vec<_> = (0..count).map(|_| world.spawn()).collect();
        let (side, random) = (8.0 * (count as f32).cbrt(), fastrand::Rng::with_seed(1));
        let mut field = Self { world, meshes: meshes.clone(), list: DrawList::new(), side, random };
        for entity in meshes {
            let at = field.point();
            field.world.insert(entity, Transform::from_translation(at).with_rotation(at)).unwrap();
            field.world.insert(entity, mesh).unwrap();
        }
        update_globals(&mut field.world);
        field.list.update(&field.world);
        field
    }

    fn point(&mut self) -> Vec3 {
        (Vec3::from([(); 3].map(|()| self.random.f32())) - 0.5) * self.side
    }

    /// Nudges some meshes, and returns how long the list takes to follow.
    fn frame(&mut self, moved: usize) -> Duration {
        for _ in 0..moved {
            let entity = self.meshes[self.random.usize(..self.meshes.len())];
            let step = self.point() / self.side;
            self.world.get_mut::<Transform>(entity).unwrap().translation += step;
        }
        update_globals(&mut self.world);
        let start = Instant::now();
        assert!(self.list.update(&self.world).len() <= moved);
        start.elapsed()
    }
}

fn updates(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("draw list");
    for count in [1_000, 100_000] {
        let mut field = Field::new(count);
        for moved in [0, 100] {
            group.bench_function(BenchmarkId::new(format!("{moved} moved"), count), |bencher| {
                bencher.iter_custom(|frames| (0..frames).map(|_| field.frame(moved)).sum());
            });
        }
        group.bench_function(BenchmarkId::new("from nothing", count), |bencher| {
            bencher.iter(|| DrawList::new().update(&field.world));
        });
    }
}

fn queries(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("100000 meshes");
    let mut field = Field::new(100_000);
    let eye = Vec3::Z * field.side;
    let rays: Vec<_> = (0..1024).map(|_| field.point() - eye).collect();
    let (list, mut rays) = (&field.list, rays.into_iter().cycle());
    group.bench_function("pick", |bencher| bencher.iter(|| list.pick(eye, rays.next()?)));
    group.bench_function("pick by brute force", |bencher| {
        bencher.iter(|| {
            let ray = rays.next()?;
            list.iter().filter_map(|(_, draw)| Some(draw.intersect(eye, ray)?.0)).reduce(f32::min)
        });
    });

    // From the middle, 28 degrees wide.
    let frustum = Frustum::new(Mat4::from_cols(4.0 * Vec4::X, 4.0 * Vec4::Y, -Vec4::W, Vec4::Z));
    group.bench_function("cull", |bencher| bencher.iter(|| list.cull(&frustum).count()));
    group.bench_function("cull by brute force", |bencher| {
        bencher.iter(|| list.iter().filter(|(_, draw)| frustum.may_see(&draw.bounds)).count());
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2));
    targets = updates, queries
}
criterion_main!(benches);
