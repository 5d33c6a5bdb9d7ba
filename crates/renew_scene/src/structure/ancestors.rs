use std::iter;

use renew_ecs::{Entity, World};

use crate::engine::Structure;

/// Returns the living parent of `entity`, or `None` for a root, a dangling link or a stale handle.
#[inline]
pub fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world
        .get::<crate::Parent>(entity)
        .map(|parent| parent.0)
        .filter(|&parent| world.is_alive(parent))
}

/// Returns the living ancestors of `entity`, nearest first.
///
/// Even in a loop each comes once, and `entity` never. It allocates nothing, and each step takes
/// constant time, amortised.
pub fn iter_ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> + Clone {
    let structure = Structure::of(world);
    let start = world.is_alive(entity).then_some(entity);
    climb(start, move |entity| living_parent(structure, entity)).skip(1)
}

#[inline]
pub(crate) fn living_parent(structure: Structure<'_>, entity: Entity) -> Option<Entity> {
    structure.link(entity).filter(|&parent| structure.entities.is_alive(parent))
}

/// Returns `start` and whatever `up` leads to from there, and stops before the first repeat.
///
/// A scout runs ahead at twice the speed. By Floyd's argument it either falls off the top, or laps
/// the climber before the climber repeats itself.
pub(crate) fn climb<T: Copy + PartialEq>(
    start: Option<T>,
    up: impl Fn(T) -> Option<T> + Copy,
) -> impl Iterator<Item = T> + Clone {
    let (mut next, mut scout) = (start, start);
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
        scout = scout.and_then(up).and_then(up);
        if scout.is_some() && scout == next {
            let from = |node| iter::successors(node, |&node| up(node));
            let (tail, (first, _)) =
                from(start).zip(from(next)).enumerate().find(|(_, (a, b))| a == b)?;
            (entry, entered, scout) = (Some(first), tail < steps, None);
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
