//! The 2D scene.

use renew_ecs::{Entity, World};
use renew_scene::{Angle, Fixed, Global, Interpolator, Keep, Local, Parent, Scratch, Vec2};

use crate::dimension::Dimension;
use crate::rng::Rng;
use crate::trace::Trace;
use crate::{Pass, Setup};

pub(crate) struct Plane;

/// The buffers of the pass on bare stores, which alone can be given a propagator.
#[derive(Default)]
pub(crate) struct Bare(pub Option<Scratch>);

fn bits(translation: Vec2, rotation: Angle) -> Trace {
    let mut trace = Trace::default();
    trace.vec2(translation);
    trace.add(rotation.to_bits());
    trace
}

impl Dimension for Plane {
    type Local = Local;
    type Interpolator = Interpolator;

    const NAME: &'static str = "2D";
    const PASS: Pass = |world| {
        world.with_cache(|world, Bare(scratch): &mut Bare| {
            let Some(scratch) = scratch else { return renew_scene::propagate_world(world) };
            let (entities, (parents, locals, globals)) =
                world.stores::<(&Parent, &Local, &mut Global)>();
            renew_scene::propagate(scratch, entities, parents, locals, globals)
        })
    };

    fn world(setup: &Setup) -> World {
        let mut world = World::new();
        renew_scene::register_components(&mut world).expect("the world is new");
        let scratch = setup.threads.map(|_| Scratch::with_propagator(setup.propagator()));
        world.with_cache(|_, bare| *bare = Bare(scratch));
        world
    }

    fn local(rng: &mut Rng) -> Local {
        let shift = if rng.one_in(100) { rng.pick(&[0, 1, 62]) } else { 24 };
        let [x, y] = [(); 2].map(|()| Fixed::from_bits(rng.next() as i64 >> shift));
        let round = if rng.one_in(10) { 29 } else { 0 };
        Local::new(Vec2::new(x, y), Angle::from_bits((rng.next() as u32) << round))
    }

    fn global(world: &World, entity: Entity) -> Option<Trace> {
        world.get::<Global>(entity).map(|global| bits(global.translation(), global.rotation()))
    }

    fn cut_chain(world: &World, chain: &[Entity]) -> Option<Trace> {
        let locals = chain.iter().rev().filter_map(|&node| world.get::<Local>(node));
        let (translation, rotation) = locals
            .fold((Vec2::ZERO, Angle::ZERO), |(at, turn), local| {
                (at + local.translation.rotate(turn), turn + local.rotation)
            });
        Some(bits(translation, rotation))
    }

    fn edit(world: &mut World, rng: &mut Rng, trace: &mut Trace) {
        let (entity, other) = (rng.entity(world), rng.parent(world));
        let outcome = match rng.below(5) {
            0 => renew_scene::reparent(world, entity, other, Keep::Local),
            1 => renew_scene::reparent(world, entity, other, Keep::World),
            2 => renew_scene::reparent_at(world, entity, other, Keep::World, rng.below(3)),
            3 => renew_scene::set_sibling_index(world, entity, rng.below(3)),
            _ => {
                renew_scene::convert_point(world, Some(entity), other, Self::local(rng).translation)
                    .map(|point| trace.vec2(point))
            }
        };
        trace.add(outcome.err().map_or(u64::MAX, |error| error.entity().to_bits()));
    }

    fn begin_tick(interpolator: &mut Interpolator, world: &World) {
        interpolator.begin_tick(world);
    }

    fn draw(interpolator: &Interpolator, world: &World, rng: &mut Rng, trace: &mut Trace) {
        let alpha = Fixed::from_bits((rng.next() >> 32) as i64);
        for (_, placement) in interpolator.placements(world, alpha) {
            trace.add(bits(placement.translation, placement.rotation).0);
        }
    }
}
