use std::iter;

use renew_ecs::{Entity, World};

use crate::loops::find_loops;
use crate::parent::Parent;
use crate::structure::Structure;

/// Returns the living parent of `entity`, or `None` for a root, a dangling link or a stale handle.
#[inline]
pub fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<Parent>(entity).map(|parent| parent.0).filter(|&parent| world.is_alive(parent))
}

/// Returns the living ancestors of `entity`, nearest first.
///
/// Even in a loop each comes once, and `entity` never. It allocates nothing, and each step takes
/// constant time, amortised.
pub fn iter_ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
    let structure = Structure::of(world);
    let start = world.is_alive(entity).then_some(entity);
    climb(start, move |entity| structure.parent(entity)).skip(1)
}

/// Returns the members of every loop of [`Parent`] links, each followed by its parent.
///
/// Only a directly written `Parent` can make one. Costs time linear in the world.
pub fn parent_loops(world: &World) -> Vec<Vec<Entity>> {
    loops_above(world, world.entities().iter())
}

/// The loops that a climb from one of `starts` reaches.
pub(crate) fn loops_above(world: &World, starts: impl Iterator<Item = Entity>) -> Vec<Vec<Entity>> {
    let (structure, entities) = (Structure::of(world), world.entities());
    let parent = |slot| structure.parent(entities.at(slot)?).map(Entity::index);
    let handles = |slots: Vec<u32>| slots.into_iter().filter_map(|at| entities.at(at)).collect();
    find_loops(starts.map(Entity::index), parent).into_iter().map(handles).collect()
}

/// Returns `start` and whatever `up` leads to from there, and stops before the first repeat.
///
/// It allocates nothing, and calls `up` a few times for each item.
pub fn climb<T: Copy + PartialEq>(
    start: Option<T>,
    up: impl Fn(T) -> Option<T> + Copy,
) -> impl Iterator<Item = T> + Clone {
    // Floyd's hare either falls off the top, or laps the climb before that repeats itself.
    let (mut next, mut hare) = (start, start);
    // The member by which the climb enters a loop, once known, and whether that has been passed.
    let (mut entry, mut entered) = (None, false);
    let mut steps = 0_usize;
    iter::from_fn(move || {
        let here = next?;
        if Some(here) == entry && std::mem::replace(&mut entered, true) {
            return None;
        }
        next = up(here);
        steps += 1;
        hare = hare.and_then(up).and_then(up);
        if hare.is_some() && hare == next {
            let from = |node| iter::successors(node, |&node| up(node));
            let (tail, (first, _)) =
                from(start).zip(from(next)).enumerate().find(|(_, (a, b))| a == b)?;
            (entry, entered, hare) = (Some(first), tail < steps, None);
        }
        Some(here)
    })
}

#[cfg(test)]
mod tests {
    use super::climb;

    #[test]
    fn climb_visits_every_tail_and_loop_exactly_once() {
        for length in 1..40 {
            for last_leads_to in (0..length).map(Some).chain([None]) {
                let up = |node| if node + 1 < length { Some(node + 1) } else { last_leads_to };
                assert!(climb(Some(0), up).eq(0..length), "{length} nodes, {last_leads_to:?}");
            }
        }
    }
}
