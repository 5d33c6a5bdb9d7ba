//! `update_globals` against a fresh scalar pass and against `global_matrix`.

use hierarchy::glam::{DVec3, Vec3};
use hierarchy::renew_tree::Propagator;
use hierarchy::{
    Cursor, DoublePrecision, DoubleTransform, EditError, Entity, GlobalTransform,
    IgnoreParentTransform, Kernel, LocalPose, Parent, Shear, Transform, World,
    configure_propagation, global_transform, iter_ancestors, origin, parent_loops, parent_of,
    register_components, set_origin, set_parent_local, try_set_parent_local, update_globals,
};
use proptest::prelude::*;
use renew_ecs::{Store, WorldSnapshot};

use crate::support::number;

fn add(world: &mut World, transform: Transform, parent: Option<Entity>) -> Entity {
    let entity = world.spawn();
    world.insert(entity, transform).unwrap();
    if let Some(parent) = parent {
        world.store_mut().overwrite(entity, Parent(parent));
    }
    entity
}

fn position(world: &World, entity: Entity) -> Option<Vec3> {
    world.get::<GlobalTransform>(entity).map(GlobalTransform::position)
}

#[test]
fn removing_only_the_parent_makes_a_root() {
    let mut world = World::new();
    let parent = add(&mut world, Transform::from_xyz(10.0, 0.0, 0.0), None);
    let child = add(&mut world, Transform::from_xyz(1.0, 0.0, 0.0), Some(parent));
    assert_eq!(update_globals(&mut world).roots, 1);
    world.remove::<Parent>(child);
    assert_eq!(update_globals(&mut world).roots, 2);
    assert_eq!(position(&world, child), Some(Vec3::X));
}

#[test]
fn one_moved_leaf_changes_one_global() {
    let (mut world, step) = (World::new(), Transform::from_xyz(1.0, 0.0, 0.0));
    let mut nodes = vec![add(&mut world, step, None)];
    (0..99_999).for_each(|i| nodes.push(add(&mut world, step, Some(nodes[i / 4]))));
    update_globals(&mut world);
    let mut cursor = Cursor::new();
    assert_eq!(world.changes::<GlobalTransform>(&mut cursor).count(), 100_000);

    world.insert(nodes[77_777], Transform::IDENTITY).unwrap();
    assert_eq!(update_globals(&mut world).nodes, 100_000);
    let changed = world.changes::<GlobalTransform>(&mut cursor).map(|change| change.index);
    assert_eq!(changed.collect::<Vec<_>>(), [77_777]);
}

#[test]
fn each_member_of_a_loop_is_evaluated_once_around() {
    let mut world = World::new();
    let a = add(&mut world, Transform::from_xyz(1.0, 0.0, 0.0), None);
    let b = add(&mut world, Transform::IDENTITY.with_rotation(Vec3::Z * 90.0), Some(a));
    let below = add(&mut world, Transform::from_xyz(0.0, 0.0, 5.0), Some(a));
    world.insert(a, Parent(b)).unwrap();
    let counts = update_globals(&mut world);
    assert_eq!([counts.nodes, counts.roots, counts.orphaned, counts.cyclic], [3, 0, 0, 1]);
    let want = [Vec3::Y, Vec3::X, Vec3::new(0.0, 1.0, 5.0)];
    assert_eq!([a, b, below].map(|entity| position(&world, entity)), want.map(Some));
}

#[test]
fn a_loop_through_a_member_that_ignores_its_parent_is_placed_as_a_tree_and_listed() {
    let mut world = World::new();
    let a = add(&mut world, Transform::from_xyz(1.0, 0.0, 0.0), None);
    let b = add(&mut world, Transform::from_xyz(0.0, 2.0, 0.0), Some(a));
    let other = add(&mut world, Transform::IDENTITY, None);
    world.insert(a, Parent(b)).unwrap();
    world.insert(b, IgnoreParentTransform).unwrap();

    assert_eq!(update_globals(&mut world).cyclic, 0);
    let want = [Vec3::new(1.0, 2.0, 0.0), Vec3::new(0.0, 2.0, 0.0)];
    assert_eq!([a, b].map(|entity| position(&world, entity)), want.map(Some));
    assert_eq!(parent_loops(&world), [[a, b]]);
    assert_eq!(try_set_parent_local(&mut world, other, Some(a)), Err(EditError::InvalidChain(a)));

    world.remove::<IgnoreParentTransform>(b);
    assert_eq!(update_globals(&mut world).cyclic, 1);
}

/// What to do, two picks among all the handles ever made, and a value.
type Edit = (u8, u16, u16, i8);

struct History {
    world: World,
    handles: Vec<Entity>,
    allows_loops: bool,
    snapshot: WorldSnapshot,
    spare: (Store<Transform>, Store<GlobalTransform>),
}

impl History {
    fn new(nodes: u16, allows_loops: bool) -> Self {
        let mut world = World::new();
        register_components(&mut world).unwrap();
        let handles = vec![add(&mut world, Transform::IDENTITY, None)];
        let (snapshot, spare) = Default::default();
        let mut history = Self { world, handles, allows_loops, snapshot, spare };
        (0..nodes).for_each(|n| history.apply((0, n - n % 3 * (n / 3), 0, n as i8)));
        history.world.save(&mut history.snapshot).unwrap();
        history
    }

    fn apply(&mut self, (kind, a, b, value): Edit) {
        let [a, b] = [a, b].map(|pick| usize::from(pick) % self.handles.len());
        let (a, b) = if self.allows_loops { (a, b) } else { (a.max(b), a.min(b)) };
        let (a, b, world) = (self.handles[a], self.handles[b], &mut self.world);
        let number = f32::from(value);
        let transform = Transform::from_xyz(number / 50.0, 1.0, -0.5)
            .with_rotation(Vec3::new(7.0, -3.0, 11.0) * number)
            .with_scale(Vec3::new(1.01, 0.99, number.signum()));
        match kind {
            0..12 => self.handles.push(add(world, transform, Some(a))),
            12..18 => _ = world.despawn(a),
            18..30 if a != b || self.allows_loops => _ = world.insert(a, Parent(b)),
            18..34 => _ = world.remove::<Parent>(a),
            34..40 => _ = set_parent_local(world, a, Some(b)),
            40..52 => _ = world.insert(a, transform),
            52..58 => {
                let some = self.handles.iter().rev().step_by(12 + usize::from(value as u8 / 4));
                for &entity in some {
                    world.get_mut(entity).into_iter().for_each(|held| *held = transform);
                }
            }
            58..68 => _ = world.remove::<Transform>(a),
            68..76 => world.query_mut::<&mut Transform>().for_each(|(_, t)| t.rotation.y += number),
            76..80 => _ = world.insert(a, Shear { xy: number / 500.0, xz: 0.1, yz: -0.1 }),
            80..82 => _ = world.remove::<Shear>(a),
            82..85 => _ = world.insert(a, IgnoreParentTransform),
            85..89 => _ = world.remove::<IgnoreParentTransform>(a),
            89..92 => _ = world.insert(a, GlobalTransform::IDENTITY),
            92..94 => _ = world.remove::<GlobalTransform>(a),
            94 | 95 => world.save(&mut self.snapshot).unwrap(),
            96 | 97 => world.restore(&self.snapshot).unwrap(),
            98 => self.spare = (world.store_mut().clone(), world.store_mut().clone()),
            100..112 => {
                let pose = DoubleTransform::from_translation(DVec3::splat(f64::from(value) / 49.0));
                _ = LocalPose::from(pose.with_rotation(pose.translation * 77.0)).write(world, a);
            }
            112..115 => _ = world.insert(a, DoublePrecision::default()),
            115..122 => _ = world.remove::<DoublePrecision>(a),
            122.. => _ = set_origin(world, DVec3::splat(f64::from(value / 32) / 3.0)),
            _ if value < 0 => std::mem::swap(world.store_mut(), &mut self.spare.0),
            _ => std::mem::swap(world.store_mut(), &mut self.spare.1),
        }
    }

    fn check(&mut self) {
        let mut fresh = self.world.try_clone().unwrap();
        set_origin(&mut fresh, origin(&self.world));
        configure_propagation(&mut fresh, Kernel::SCALAR, Propagator::default());
        let counts = update_globals(&mut self.world);
        assert_eq!(counts, update_globals(&mut fresh));

        let world = &self.world;
        assert_eq!(counts.nodes as usize, world.query::<&Transform>().count());
        for entity in world.entities().iter() {
            let global = world.get::<GlobalTransform>(entity);
            assert_eq!(global, fresh.get(entity));
            assert_eq!(global.is_some(), world.get::<Transform>(entity).is_some());
            let Some(global) = global else { continue };
            let direct = global_transform(world, entity);
            let top = iter_ancestors(world, entity).last().unwrap_or(entity);
            if parent_of(world, top).is_none() {
                assert_eq!(*global, direct);
            } else {
                assert!(
                    global.matrix().abs_diff_eq(direct.matrix(), 1e-3),
                    "{global:?} {direct:?}"
                );
            }
        }
    }

    fn run(mut self, grain: usize, frames: Vec<Vec<Edit>>) {
        configure_propagation(&mut self.world, Kernel::default(), Propagator::with_grain(grain));
        for edits in frames {
            edits.into_iter().for_each(|edit| self.apply(edit));
            self.check();
        }
    }
}

fn frames() -> impl Strategy<Value = Vec<Vec<Edit>>> {
    // With and without doubles and an origin.
    prop_oneof![Just(100_u8), Just(126)].prop_flat_map(|kinds| {
        let edit = (0..kinds, any::<u16>(), any::<u16>(), any::<i8>());
        prop::collection::vec(prop::collection::vec(edit, 0..5), 60)
    })
}

proptest! {
    #![proptest_config(crate::seeded(50))]

    #[test]
    fn incremental_pass_equals_a_fresh_one(nodes in 0..80_u16, loops: bool, frames in frames()) {
        History::new(nodes, loops).run(4, frames);
    }

    #[cfg(feature = "parallel")]
    #[test]
    fn threaded_pass_equals_a_fresh_one(nodes in 20..80_u16, loops: bool, frames in frames()) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        pool.install(|| History::new(nodes, loops).run(4, frames));
    }

    #[test]
    fn every_kernel_gives_the_bits_of_global_matrix(
        nodes in prop::collection::vec(prop::array::uniform9(number()), 1..150),
        is_sheared: bool,
    ) {
        let mut world = World::new();
        let mut entities = Vec::new();
        for (at, numbers) in nodes.into_iter().enumerate() {
            let parent = (at % 4 != 0).then(|| entities[at - 1]);
            entities.push(add(&mut world, bytemuck::cast(numbers), parent));
            if is_sheared && at % 7 == 0 {
                world.insert(entities[at], Shear { xy: numbers[0], xz: 0.5, yz: -2.0 }).unwrap();
            }
        }
        for kernel in Kernel::available() {
            *world.store_mut() = Store::<GlobalTransform>::new();
            configure_propagation(&mut world, kernel, Propagator::default());
            update_globals(&mut world);
            for &entity in &entities {
                let want = global_transform(&world, entity);
                prop_assert_eq!(world.get(entity), Some(&want), "{:?}", kernel);
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(3))]

    /// Large enough for dense blocks, which entities without a transform make holes in.
    #[test]
    fn large_scenes_equal_a_fresh_pass(bare_every in 3..40_usize, frames in frames()) {
        let mut history = History::new(0, false);
        (0..1_300).for_each(|node: u16| history.apply((0, node / 3, 0, node as i8)));
        for &entity in history.handles.iter().step_by(bare_every) {
            history.world.remove::<Transform>(entity);
        }
        history.world.save(&mut history.snapshot).unwrap();
        history.run(256, frames);
    }
}
