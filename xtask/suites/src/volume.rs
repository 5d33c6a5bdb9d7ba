//! The 3D scene.

use hierarchy::glam::{Quat, Vec3};
use hierarchy::{
    EditError, GlobalTransform, IgnoreParentTransform, Interpolator, Keep, Shear, Transform,
};
use renew_ecs::{Entity, World};

use crate::dimension::Dimension;
use crate::rng::Rng;
use crate::trace::Trace;
use crate::{Pass, Setup};

pub(crate) struct Volume;

/// Values on which CPUs, or a careless kernel, part ways.
const AWKWARD: [f32; 12] =
    [0.0, -0.0, -1.0, 90.0, -270.0, 1e-40, 1e-20, 3e7, -1e30, f32::INFINITY, f32::NAN, -f32::NAN];

impl Dimension for Volume {
    type Local = Transform;
    type Interpolator = Interpolator;

    const NAME: &'static str = "3D";
    const PASS: Pass = hierarchy::update_globals;

    fn world(setup: &Setup) -> World {
        let mut world = World::new();
        hierarchy::register_components(&mut world).expect("the world is new");
        hierarchy::configure_propagation(&mut world, setup.kernel, setup.propagator());
        world
    }

    fn local(rng: &mut Rng) -> Transform {
        let (translation, mut rotation) = (rng.vec3(10.0), rng.vec3(400.0));
        let size = 1.0 + rng.float(0.2);
        let scale = if rng.one_in(4) { rng.vec3(1.5) } else { Vec3::splat(size) };
        if rng.one_in(20) {
            rotation.x = rng.pick(&[-90.0, 90.0]);
        }
        let mut parts = [translation, rotation, scale];
        if rng.one_in(40) {
            let (part, axis) = (rng.below(3), rng.below(3));
            parts[part][axis] = rng.pick(&AWKWARD);
        }
        let [translation, rotation, scale] = parts;
        Transform { translation, rotation, scale }
    }

    fn decorate(world: &mut World, entity: Entity, rng: &mut Rng) {
        let [xy, xz, yz] = rng.vec3(0.5).into();
        match rng.below(40) {
            0..3 => _ = world.insert(entity, Shear { xy, xz, yz }),
            3 => _ = world.insert(entity, IgnoreParentTransform),
            4..20 => _ = world.remove::<Shear>(entity),
            _ => _ = world.remove::<IgnoreParentTransform>(entity),
        }
    }

    fn global(world: &World, entity: Entity) -> Option<Trace> {
        let mut trace = Trace::default();
        trace.floats(&world.get::<GlobalTransform>(entity)?.matrix().to_cols_array());
        Some(trace)
    }

    fn edit(world: &mut World, rng: &mut Rng, trace: &mut Trace) {
        let (entity, other) = (rng.entity(world), rng.parent(world));
        let (point, local) = (rng.vec3(20.0), Self::local(rng));
        let turn = local.quat();
        trace.floats(&turn.to_array());
        let outcome = match rng.below(12) {
            0 => hierarchy::try_set_parent(world, entity, other),
            1 => hierarchy::try_set_parent_local(world, entity, other),
            2 => hierarchy::reparent_at(world, entity, other, Keep::WorldWithShear, rng.below(3)),
            3 => hierarchy::look_at(world, entity, point, rng.pick(&[Vec3::Y, local.translation])),
            4 => hierarchy::try_set_world_position(world, entity, point),
            5 => hierarchy::set_world_rotation(world, entity, turn),
            6 => hierarchy::set_world_pose(world, entity, point, turn),
            7 => hierarchy::set_world_matrix(world, entity, local.matrix()),
            8 => hierarchy::rotate_around(world, entity, point, turn),
            9 => convert(world, entity, other, point, trace),
            10 => {
                decompose(hierarchy::global_transform(world, entity), &local, turn, trace);
                Ok(())
            }
            _ => {
                read(hierarchy::global_transform(world, entity), point, trace);
                trace.floats(&hierarchy::world_rotation(world, entity).to_array());
                Ok(())
            }
        };
        trace.add(outcome.err().map_or(u64::MAX, |error| error.entity().to_bits()));
    }

    fn begin_tick(interpolator: &mut Interpolator, world: &World) {
        interpolator.begin_tick(world);
    }

    fn draw(interpolator: &Interpolator, world: &World, rng: &mut Rng, trace: &mut Trace) {
        for (_, matrix) in interpolator.matrices(world, rng.float(1.0).abs()) {
            trace.floats(&matrix.to_cols_array());
        }
    }
}

fn convert(
    world: &World,
    from: Entity,
    to: Option<Entity>,
    point: Vec3,
    trace: &mut Trace,
) -> Result<(), EditError> {
    trace.floats(&hierarchy::convert_point(world, Some(from), to, point)?.to_array());
    trace.floats(&hierarchy::convert_direction(world, Some(from), to, point)?.to_array());
    Ok(())
}

fn decompose(global: GlobalTransform, hint: &Transform, turn: Quat, trace: &mut Trace) {
    if let Some((parts, shear)) = hierarchy::decompose(global.matrix().as_dmat4(), hint) {
        for part in [parts.translation, parts.rotation, parts.scale, parts.with_quat(turn).rotation]
        {
            trace.floats(&part.to_array());
        }
        shear.inspect(|shear| trace.floats(&[shear.xy, shear.xz, shear.yz]));
    }
}

fn read(global: GlobalTransform, point: Vec3, trace: &mut Trace) {
    for vector in [global.right(), global.up(), global.forward(), global.transform_point(point)] {
        trace.floats(&vector.to_array());
    }
    trace.floats(&global.rotation().to_array());
    trace.floats(&global.normal_matrix().to_cols_array());
    trace.add(global.is_mirrored());
}
