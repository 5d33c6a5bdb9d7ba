//! Builds one shape in many ways, and demands that only the shape decides the result.

mod shape;

use std::collections::{BTreeMap, BTreeSet};

use renew_ecs::{Entity, World};
use renew_scene::{Parent, Propagated};

use self::shape::{Link, Shape};
use crate::Setup;
use crate::dimension::Dimension;
use crate::plane::Plane;
use crate::rng::Rng;
use crate::scaled::ScaledPlane;
use crate::volume::Volume;

/// How many ways each shape is built, besides the plain one.
const LABELLINGS: usize = 8;

/// Tries `cases` random shapes in 2D and in 3D, and returns a line that says so.
///
/// # Errors
/// The first failure, shrunk until no member or link can be taken away.
pub fn check(setup: Setup, seed: u64, cases: u64) -> Result<String, String> {
    let mut looped = 0;
    for case in 0..cases {
        let seed = seed.wrapping_add(case);
        let rng = &mut Rng(seed);
        let (shape, labelling) = (Shape::random(rng), rng.next());
        looped += u64::from((0..shape.0.len()).any(|at| shape.loop_above(at).is_some()));
        let faults = [
            shrunk_fault::<Plane>(&setup, &shape, labelling),
            shrunk_fault::<ScaledPlane>(&setup, &shape, labelling),
            shrunk_fault::<Volume>(&setup, &shape, labelling),
        ];
        let faults: Vec<String> = faults.into_iter().flatten().collect();
        if !faults.is_empty() {
            return Err(format!(
                "{}\nto repeat: cargo xtask relabel --seed {seed} --cases 1",
                faults.join("\n")
            ));
        }
    }
    Ok(format!(
        "{cases} shapes, {looped} with loops, agree under {LABELLINGS} relabellings each, in 2D and 3D"
    ))
}

fn shrunk_fault<D: Dimension>(setup: &Setup, shape: &Shape, labelling: u64) -> Option<String> {
    let failing = |shape: Shape| fault::<D>(setup, &shape, labelling).map(|fault| (shape, fault));
    let mut smallest = failing(shape.clone())?;
    while let Some(smaller) = { smallest.0.simpler().find_map(failing) } {
        smallest = smaller;
    }
    Some(smallest.1)
}

fn fault<D: Dimension>(setup: &Setup, shape: &Shape, labelling: u64) -> Option<String> {
    let rng = &mut Rng(labelling);
    let plain = Built::plain::<D>(setup, shape);
    let check = |built: &Built| {
        let fault = built.compare::<D>(&plain, shape).err()?;
        let members =
            shape.0.iter().zip(&built.entities).enumerate().map(|(at, (member, entity))| {
                let local = member.local.map(|seed| D::local(&mut Rng(seed)));
                format!("\n  member {at}: entity {entity}, {:?}, {local:?}", member.link)
            });
        Some(format!("{}: {fault}{}", D::NAME, members.collect::<String>()))
    };
    check(&plain)
        .or_else(|| (0..LABELLINGS).find_map(|_| check(&Built::scrambled::<D>(setup, shape, rng))))
}

/// A shape in a world, propagated.
struct Built {
    world: World,
    /// The entity of each member.
    entities: Vec<Entity>,
    counts: Propagated,
}

impl Built {
    /// In a new world, in order.
    fn plain<D: Dimension>(setup: &Setup, shape: &Shape) -> Self {
        let mut world = D::world(setup);
        let entities: Vec<Entity> = shape.0.iter().map(|_| world.spawn()).collect();
        for at in 0..entities.len() {
            place::<D>(&mut world, shape, &entities, at);
            link(&mut world, shape, &entities, at, Entity::NULL);
        }
        Self { counts: D::propagate(&mut world, setup), world, entities }
    }

    /// In the slots that earlier scenes freed, in any order, with passes on the half-built scene.
    fn scrambled<D: Dimension>(setup: &Setup, shape: &Shape, rng: &mut Rng) -> Self {
        let (mut world, size) = (D::world(setup), shape.0.len());
        let mut dead = vec![Entity::NULL];
        for _ in 0..rng.below(3) {
            let earlier: Vec<Entity> =
                (0..rng.below(2 * size + 2)).map(|_| world.spawn()).collect();
            for &entity in &earlier {
                _ = world.insert(entity, D::local(rng));
                _ = world.insert(entity, Parent(rng.pick(&earlier)));
            }
            D::propagate(&mut world, setup);
            dead.extend(rng.shuffled(earlier).into_iter().filter(|&entity| world.despawn(entity)));
        }

        let entities = rng.shuffled(shape.0.iter().map(|_| world.spawn()));
        for step in rng.shuffled(0..2 * size) {
            if step < size {
                place::<D>(&mut world, shape, &entities, step);
            } else {
                link(&mut world, shape, &entities, step - size, rng.pick(&dead));
            }
            if rng.one_in(size) {
                D::propagate(&mut world, setup);
            }
        }
        Self { counts: D::propagate(&mut world, setup), world, entities }
    }

    fn compare<D: Dimension>(&self, plain: &Self, shape: &Shape) -> Result<(), String> {
        // The lowest slot in or below each loop, from which the pass first climbs into it.
        let mut seeds = BTreeMap::new();
        let loops: Vec<_> = (0..shape.0.len()).map(|at| shape.loop_above(at)).collect();
        let mut by_slot: Vec<usize> = (0..shape.0.len()).collect();
        by_slot.sort_by_key(|&at| self.entities[at]);
        for at in by_slot.into_iter().filter(|&at| loops[at].is_some()) {
            seeds.entry(loops[at]).or_insert(at);
        }
        let cuts: BTreeSet<usize> =
            seeds.values().filter_map(|&seed| shape.climb(seed).pop()).collect();

        for (at, member) in shape.0.iter().enumerate() {
            let found = D::global(&self.world, self.entities[at]);
            if found.is_some() != member.local.is_some() {
                return Err(format!("member {at} has only one of a local and a global placement"));
            }
            if loops[at].is_none() {
                if found != D::global(&plain.world, plain.entities[at]) {
                    return Err(format!(
                        "member {at} is placed otherwise than with the slots in order"
                    ));
                }
                continue;
            }
            let path = shape.climb(at);
            let to_cut = path.split_inclusive(|member| cuts.contains(member)).take(1).flatten();
            let chain: Vec<Entity> = to_cut.map(|&member| self.entities[member]).collect();
            if D::cut_chain(&self.world, &chain).is_some_and(|expected| found != Some(expected)) {
                return Err(format!("member {at} is not placed as cuts at {cuts:?} require"));
            }
        }

        let nodes = shape.0.iter().filter(|member| member.local.is_some()).count();
        let counts = self.counts;
        if counts != plain.counts
            || (counts.nodes as usize, counts.cyclic as usize) != (nodes, seeds.len())
        {
            return Err(format!(
                "{counts:?} for {nodes} nodes and {} loops, and with the slots in order {:?}",
                seeds.len(),
                plain.counts
            ));
        }
        Ok(())
    }
}

fn place<D: Dimension>(world: &mut World, shape: &Shape, entities: &[Entity], at: usize) {
    if let Some(seed) = shape.0[at].local {
        _ = world.insert(entities[at], D::local(&mut Rng(seed)));
    }
}

fn link(world: &mut World, shape: &Shape, entities: &[Entity], at: usize, dead: Entity) {
    match shape.0[at].link {
        Link::Root => {}
        Link::DeadParent => _ = world.insert(entities[at], Parent(dead)),
        Link::Parent(parent) => _ = world.insert(entities[at], Parent(entities[parent])),
    }
}
