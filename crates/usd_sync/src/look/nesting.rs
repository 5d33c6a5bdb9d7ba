//! Pixar's validators let only node graphs hold shaders. Maya nests one shader in another, and Blender
//! groups them in a scope, so a package has them otherwise.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use renew_ecs::{Entity, World};
use renew_visual::Abstract;

use crate::OutlineEntry;
use crate::export::needed_class;
use crate::names::numbered;
use crate::node::has_type;
use crate::schema::Class;

/// Makes the shaders below a shader its siblings, each with a name that no other prim has.
pub(crate) fn lift_nested_shaders(world: &World, entries: &mut [OutlineEntry<'_>]) {
    let nests = nests(world, entries);
    if nests.is_empty() {
        return;
    }
    let taken: HashSet<_> = entries.iter().map(|it| it.name.clone()).collect();
    let mut counters = HashMap::new();
    for nest in nests {
        let depth = entries[nest.start - 1].depth;
        for entry in &mut entries[nest] {
            let last = counters.entry(entry.name.clone()).or_default();
            entry.name = numbered(&entry.name, last, |name| !taken.contains(name)).into();
            entry.depth = depth;
        }
    }
}

/// Returns whether a prim of this type, inside a material, only groups shaders.
pub(crate) fn is_group(world: &World, entity: Entity, type_name: &str) -> bool {
    matches!(type_name, "Scope" | "") && needed_class(world, entity) == Class::Inert
}

/// Returns the places of the entries below each topmost shader, where those are all shaders.
fn nests(world: &World, entries: &[OutlineEntry<'_>]) -> Vec<Range<usize>> {
    let is_shader = |&OutlineEntry { entity, .. }: &OutlineEntry<'_>| {
        has_type(world, entity, "Shader")
            && needed_class(world, entity) == Class::Inert
            && world.get::<Abstract>(entity).is_none()
    };
    let (mut nests, mut next) = (Vec::new(), 0);
    while let Some(top) = entries[next..].iter().position(is_shader).map(|it| next + it) {
        let below = entries[top + 1..].iter().take_while(|it| it.depth > entries[top].depth);
        next = top + 1 + below.count();
        if next > top + 1 && entries[top + 1..next].iter().all(is_shader) {
            nests.push(top + 1..next);
        }
    }
    nests
}
