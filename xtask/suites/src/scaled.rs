//! The 2D scene, with mirrors and sizes.

use renew_ecs::{Entity, World};
use renew_scene::{Fixed, Global, GlobalScale, Interpolator, Local, Parent, Scale};

use crate::dimension::Dimension;
use crate::plane::{Bare, Plane};
use crate::rng::Rng;
use crate::trace::Trace;
use crate::{Pass, Setup};

pub(crate) struct ScaledPlane;

fn add(trace: &mut Trace, scale: GlobalScale) {
    trace.fixed(scale.factor());
    trace.add(scale.is_mirrored());
}

impl Dimension for ScaledPlane {
    type Local = Local;
    type Interpolator = Interpolator;

    const NAME: &'static str = "2D with scales";
    const PASS: Pass = |world| {
        world.with_cache(|world, Bare(scratch): &mut Bare| {
            let Some(scratch) = scratch else { return renew_scene::propagate_world(world) };
            let (entities, (parents, locals, scales, globals, global_scales)) =
                world.stores::<(&Parent, &Local, &Scale, &mut Global, &mut GlobalScale)>();
            let outputs = (globals, global_scales);
            renew_scene::propagate_scaled(scratch, entities, parents, (locals, scales), outputs)
        })
    };

    fn world(setup: &Setup) -> World {
        Plane::world(setup)
    }

    fn local(rng: &mut Rng) -> Local {
        Plane::local(rng)
    }

    /// Mostly near one, and now and then negative, nothing or extreme.
    fn decorate(world: &mut World, entity: Entity, rng: &mut Rng) {
        let scale = rng.one_in(3).then(|| {
            let near_one = Fixed::HALF + Fixed::from_bits((rng.next() >> 32) as i64);
            let factors = if rng.one_in(40) {
                [Fixed::ZERO, Fixed::EPSILON, Fixed::MIN, 50_000 * near_one]
            } else {
                [Fixed::ONE, near_one, near_one, -near_one]
            };
            Scale { factor: rng.pick(&factors), flip_x: rng.one_in(2), flip_y: rng.one_in(4) }
        });
        _ = world.set_or_remove(entity, scale);
    }

    fn global(world: &World, entity: Entity) -> Option<Trace> {
        let mut trace = Plane::global(world, entity)?;
        add(&mut trace, world.get(entity).copied().unwrap_or_default());
        Some(trace)
    }

    fn edit(world: &mut World, rng: &mut Rng, trace: &mut Trace) {
        Plane::edit(world, rng, trace);
    }

    fn begin_tick(interpolator: &mut Interpolator, world: &World) {
        interpolator.begin_tick(world);
    }

    fn draw(interpolator: &Interpolator, world: &World, rng: &mut Rng, trace: &mut Trace) {
        let alpha = Fixed::from_bits((rng.next() >> 32) as i64);
        for (_, placement, scale) in interpolator.scaled_placements(world, alpha) {
            trace.vec2(placement.translation);
            trace.add(placement.rotation.to_bits());
            add(trace, scale);
        }
    }
}
