//! Long seeded histories of a scene, each the same in 2D and 3D.

use std::error::Error;
use std::marker::PhantomData;

use renew_ecs::{Entity, World, WorldSnapshot};
use renew_scene::Parent;

use crate::Setup;
use crate::dimension::Dimension;
use crate::rng::Rng;
use crate::trace::Trace;

pub(crate) type Outcome = Result<Trace, Box<dyn Error + Send + Sync>>;

/// Frames in which everything, a part, a little or nothing moves, so that each path of the pass runs.
pub(crate) fn propagation<D: Dimension>(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(2), Trace::default());
    let mut scene = Scene::<D>::new(setup, 3000, &mut rng);
    for writes in [6000, 30, 0, 300, 1].repeat(4) {
        scene.write(writes, &mut rng);
        scene.propagate(&mut trace);
    }
    Ok(trace)
}

/// Reparenting, decomposition, `look_at` and the other edits, with the poses drawn between ticks.
pub(crate) fn edits<D: Dimension>(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(3), Trace::default());
    let mut scene = Scene::<D>::new(setup, 120, &mut rng);
    let mut interpolator = D::Interpolator::default();
    for _ in 0..100 {
        D::begin_tick(&mut interpolator, &scene.world);
        scene.write(10, &mut rng);
        scene.edit(40, &mut rng, &mut trace);
        scene.end_frame(&mut trace)?;
        D::draw(&interpolator, &scene.world, &mut rng, &mut trace);
    }
    Ok(trace)
}

/// Spawns, despawns and raw links, which recycle slots, orphan nodes, and make and break loops.
pub(crate) fn churn<D: Dimension>(setup: &Setup) -> Outcome {
    let (mut rng, mut trace) = (Rng(4), Trace::default());
    let mut scene = Scene::<D>::new(setup, 400, &mut rng);
    for changes in [5, 100, 20].repeat(30) {
        scene.churn(changes, &mut rng);
        scene.end_frame(&mut trace)?;
    }
    Ok(trace)
}

/// Mispredicts a few frames before each real one, and must match a peer that never did.
pub(crate) fn rollback<D: Dimension>(setup: &Setup) -> Outcome {
    const WINDOW: usize = 4;

    let mut rng = Rng(5);
    let [mut steady, mut predicting] =
        [(); 2].map(|()| Scene::<D>::new(setup, 150, &mut rng.clone()));
    let (mut expected, mut found) = (Trace::default(), Trace::default());
    let mut snapshots: [WorldSnapshot; WINDOW] = Default::default();
    for frame in 0..40 {
        let ahead = 1 + rng.below(WINDOW);
        for guessed in frame..frame + ahead {
            predicting.world.save(&mut snapshots[guessed % WINDOW])?;
            predicting.play(rng.next(), &mut Trace::default())?;
        }
        predicting.world.restore(&snapshots[frame % WINDOW])?;

        let input = rng.next();
        steady.play(input, &mut expected)?;
        predicting.play(input, &mut found)?;
        if found != expected {
            let difference = steady.world.diff(&predicting.world)?;
            let difference =
                difference.map_or("derived results differ".into(), |first| first.to_string());
            return Err(format!("a rollback shows in frame {frame}: {difference}").into());
        }
    }
    Ok(expected)
}

struct Scene<'a, D> {
    world: World,
    setup: &'a Setup,
    dimension: PhantomData<D>,
}

impl<'a, D: Dimension> Scene<'a, D> {
    /// A forest of chains and bushes whose slots are in no order.
    fn new(setup: &'a Setup, size: usize, rng: &mut Rng) -> Self {
        let mut scene = Self { world: D::world(setup), setup, dimension: PhantomData };
        let entities = rng.shuffled((0..size).map(|_| scene.world.spawn()));
        for (at, &entity) in entities.iter().enumerate() {
            scene.place(entity, rng);
            if at > 0 && !rng.one_in(30) {
                let reach = rng.pick(&[1, 8, at]).min(at);
                _ = scene.world.insert(entity, Parent(entities[at - 1 - rng.below(reach)]));
            }
        }
        scene
    }

    /// A dead entity refuses these writes, and that is part of the scenario.
    fn place(&mut self, entity: Entity, rng: &mut Rng) {
        if rng.one_in(50) {
            self.world.remove::<D::Local>(entity);
        } else {
            _ = self.world.insert(entity, D::local(rng));
        }
        D::decorate(&mut self.world, entity, rng);
    }

    fn write(&mut self, count: usize, rng: &mut Rng) {
        for _ in 0..count {
            self.place(rng.entity(&self.world), rng);
        }
    }

    fn edit(&mut self, count: usize, rng: &mut Rng, trace: &mut Trace) {
        for _ in 0..count {
            D::edit(&mut self.world, rng, trace);
        }
    }

    fn churn(&mut self, count: usize, rng: &mut Rng) {
        for _ in 0..count {
            let world = &mut self.world;
            let (entity, other) = (rng.entity(world), rng.entity(world));
            match rng.below(40) {
                0..12 => {
                    let new = world.spawn();
                    _ = world.insert(new, Parent(other));
                    self.place(new, rng);
                }
                12..24 => _ = world.despawn(entity),
                24 => _ = renew_scene::despawn_recursive(world, entity),
                25..27 => _ = world.clone_entities(&[entity, other]),
                27..30 => _ = world.remove::<Parent>(entity),
                30 => {
                    let top = renew_scene::iter_ancestors(world, entity).last().unwrap_or(entity);
                    _ = world.insert(top, Parent(entity));
                }
                _ => _ = world.insert(entity, Parent(other)),
            }
        }
    }

    /// One frame of a game, which follows from the state and `input` alone.
    fn play(&mut self, input: u64, trace: &mut Trace) -> Result<(), renew_ecs::UnregisteredError> {
        let rng = &mut Rng(input);
        self.write(rng.pick(&[2, 10, 150]), rng);
        self.churn(6, rng);
        self.edit(6, rng, trace);
        self.end_frame(trace)
    }

    fn propagate(&mut self, trace: &mut Trace) {
        let counts = D::propagate(&mut self.world, self.setup);
        [counts.nodes, counts.roots, counts.orphaned, counts.cyclic]
            .into_iter()
            .for_each(|count| trace.add(count));
        for entity in self.world.entities().iter() {
            trace.add(D::global(&self.world, entity).unwrap_or_default().0);
        }
    }

    fn end_frame(&mut self, trace: &mut Trace) -> Result<(), renew_ecs::UnregisteredError> {
        self.propagate(trace);
        trace.add(self.world.digest()?);
        Ok(())
    }
}
