//! A world, as the prims that it would be.

use std::borrow::Cow;
use std::collections::BTreeSet;

use hierarchy::{SiblingOrder, Transient, ordered_children, ordered_roots};
use renew_ecs::{Entity, World};
use renew_visual::{Abstract, Instance};

use crate::names;

/// One entity of an [`outline`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OutlineEntry<'w> {
    /// The entity.
    pub entity: Entity,
    /// How many ancestors it has.
    pub depth: usize,
    /// Its prim name: a legal identifier that no sibling has.
    pub name: Cow<'w, str>,
}

/// Returns the entities that an export writes, depth first in sibling order, with their prim names.
///
/// It reads only components, so a replica of a world has the same outline. An imported entity keeps
/// its prim's name until it is renamed. `Transient` subtrees are left out, and so is whatever is in
/// or below a loop. Costs time linear in the world, and does not recurse.
///
/// ```
/// let mut world = renew_ecs::World::new();
/// for name in ["Wheel 1", "Wheel 1", "1st"] {
///     hierarchy::spawn_named(&mut world, name);
/// }
/// let names: Vec<_> = usd_sync::outline(&world).map(|entry| entry.name).collect();
/// assert_eq!(names, ["Wheel_1", "Wheel_1_1", "_1st"]);
/// ```
pub fn outline(world: &World) -> impl Iterator<Item = OutlineEntry<'_>> {
    walk(world, |parent| in_order(world, parent))
}

/// Returns the name that `entity` has in an [`outline`], unless a sibling has that too. Its
/// `SourceName` counts, while that is its `Name` made legal, with or without a number.
pub fn prim_name(world: &World, entity: Entity) -> Cow<'_, str> {
    names::preferred(world, entity)
}

/// As [`outline`], with the transient subtrees that an `Abstract` entity heads.
pub(crate) fn outline_with_abstract(world: &World) -> impl Iterator<Item = OutlineEntry<'_>> {
    let mut shown = BTreeSet::new();
    let mut pending = Vec::from_iter(world.query::<&Abstract>().map(|(top, _)| top));
    while let Some(entity) = pending.pop() {
        // The instances of an instancer are its arrays already.
        if world.get::<Instance>(entity).is_none() && shown.insert(entity) {
            pending.extend(ordered_children(world, entity));
        }
    }
    walk(world, move |parent| {
        children_where(world, parent, |it| {
            world.get::<Transient>(it).is_none() || shown.contains(&it)
        })
    })
}

fn walk(
    world: &World,
    children: impl Fn(Option<Entity>) -> Vec<Entity>,
) -> impl Iterator<Item = OutlineEntry<'_>> {
    let mut pending = Vec::new();
    push_siblings(&mut pending, world, &children(None), 0);
    std::iter::from_fn(move || {
        let entry = pending.pop()?;
        push_siblings(&mut pending, world, &children(Some(entry.entity)), entry.depth + 1);
        Some(entry)
    })
}

fn push_siblings<'w>(
    pending: &mut Vec<OutlineEntry<'w>>,
    world: &'w World,
    siblings: &[Entity],
    depth: usize,
) {
    let named = siblings.iter().zip(names::unique(world, siblings));
    pending.extend(named.rev().map(|(&entity, name)| OutlineEntry { entity, depth, name }));
}

/// Returns the children of `parent`, or the roots, in sibling order and without transient ones.
pub(crate) fn in_order(world: &World, parent: Option<Entity>) -> Vec<Entity> {
    children_where(world, parent, |entity| world.get::<Transient>(entity).is_none())
}

fn children_where(
    world: &World,
    parent: Option<Entity>,
    keep: impl Fn(Entity) -> bool,
) -> Vec<Entity> {
    let mut all: Vec<_> = match parent {
        Some(parent) => ordered_children(world, parent).collect(),
        None => ordered_roots(world).into_iter().collect(),
    };
    all.retain(|&entity| keep(entity));
    all
}

pub(crate) fn order_key(world: &World, entity: Entity) -> SiblingOrder {
    world.get(entity).copied().unwrap_or_default()
}
