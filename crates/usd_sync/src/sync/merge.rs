//! A three-way merge: applies to the world what changed between two readings of the source.

use std::collections::{BTreeSet, HashMap, HashSet};

use hierarchy::{
    DefaultPrim, Keep, SiblingOrder, Transient, children_all, despawn_recursive, iter_ancestors,
    reparent,
};
use renew_ecs::{Entity, World};
use usd_stage::Token;

use super::Synced;
use super::edit::{Edit, Edits, Key};
use super::origins::Reading;
use crate::ImportedStage;
use crate::attribute::difference;
use crate::content::Content;
use crate::look::Part;
use crate::names::name_of;
use crate::node::{Node, is_shown, kind_of, show};
use crate::outline::{in_order, order_key};
use crate::pose::{is_same_pose, pose_of, set_pose};

pub(super) struct Merge<'a> {
    world: &'a mut World,
    old: &'a ImportedStage,
    /// The world's differences from `old`.
    edits: &'a Edits,
    new: &'a ImportedStage,
    changed: BTreeSet<Entity>,
    synced: Synced,
}

impl<'a> Merge<'a> {
    pub(super) fn new(
        world: &'a mut World,
        (old, edits): (&'a ImportedStage, &'a Edits),
        new: &'a ImportedStage,
    ) -> Self {
        let (changed, synced) = Default::default();
        Self { world, old, edits, new, changed, synced }
    }

    /// Takes a prim's entity from the reading that it had to the new one.
    pub(super) fn update(&mut self, prim: usize, was: &Reading) {
        let (entity, new) = (self.new.entities[prim], self.new);
        let edit = self.edits.get(Key::of(self.old, entity));
        let mut conflict = |what: &str| {
            let cause = format!("{what} changed on both sides, and the world's stands");
            self.synced.report.add(&cause, || new.prim(prim).path());
        };
        if prim != 0 && merge_prim(self.world, (new, prim), was, edit, &mut conflict) {
            self.changed.insert(entity);
        }
    }

    /// Gives an entity that was just spawned from its node the rest of its prim.
    pub(super) fn fill(&mut self, prim: usize) {
        self.update(prim, &Reading { node: self.new.nodes[prim].clone(), ..Reading::blank() });
        self.changed.insert(self.new.entities[prim]);
    }

    /// Despawns the entities of prims that are no more. What the world put under them moves up.
    pub(super) fn remove(&mut self, dropped: &[Entity], are_parked: bool) {
        let dropped = BTreeSet::from_iter(dropped.iter().copied());
        for &entity in &dropped {
            for child in children_all(self.world, entity) {
                if dropped.contains(&child) || self.world.get::<Transient>(child).is_some() {
                    continue;
                }
                let survivor = iter_ancestors(self.world, entity).find(|it| !dropped.contains(it));
                _ = reparent(self.world, child, survivor, Keep::WorldWithShear)
                    .or_else(|_| reparent(self.world, child, survivor, Keep::Local));
            }
            if !are_parked && self.edits.get(Key::of(self.old, entity)).is_some_and(Edit::is_own) {
                let cause = "was edited in the world, but the source no longer has it";
                self.synced.report.add(cause, || self.old.path(entity).unwrap_or_default());
            }
        }
        for entity in dropped {
            self.changed.insert(entity);
            despawn_recursive(self.world, entity);
        }
    }

    /// Gives the prim's children the source's new order, unless the world had reordered them. `names`
    /// are those that it had.
    pub(super) fn order_children(&mut self, prim: usize, names: &[Token]) {
        let (entities, holder) = (&self.new.entities, self.new.prim(prim));
        if holder.children().map(|it| it.name()).eq(names) {
            return;
        }
        let now = Vec::from_iter(holder.children().map(|child| entities[child.index()]));
        let was = names.iter().filter_map(|name| entities.get(holder.child(name)?.index()));
        let was = Vec::from_iter(was.copied());
        let mut order = in_order(self.world, (prim != 0).then(|| entities[prim]));
        let old_places: HashMap<_, _> = was.iter().zip(0..).collect();
        let is_reordered = !order.iter().filter_map(|it| old_places.get(it)).is_sorted();
        if is_reordered {
            // New prims were spawned last, where they stay.
            let cause = "its children changed on both sides, and the world's order stands";
            self.synced.report.add(cause, || holder.path());
        } else {
            let present: HashSet<_> = order.iter().copied().collect();
            let mut wanted = now.iter().filter(|entity| present.contains(entity));
            // The world's own children keep their places; those at the end stay at the end.
            let ours: HashSet<_> = now.iter().collect();
            let is_old = |entity: &Entity| old_places.contains_key(entity);
            let last_old = order.iter().rposition(is_old).map_or(0, |place| place + 1);
            order[last_old..].sort_by_key(|entity| !ours.contains(entity));
            for slot in order.iter_mut().filter(|slot| ours.contains(&**slot)) {
                *slot = wanted.next().copied().unwrap_or(*slot);
            }
            let before = was.iter().filter(|it| present.contains(it));
            let after = now.iter().filter(|it| present.contains(it) && is_old(it));
            self.changed.extend(before.zip(after).filter(|(a, b)| a != b).map(|(_, it)| *it));
        }
        let listed: HashSet<_> = now.iter().collect();
        set_order(self.world, &order, |it| listed.contains(it) && !old_places.contains_key(it));
    }

    pub(super) fn finish(self) -> Synced {
        Synced { changed: self.changed.len(), ..self.synced }
    }
}

/// Gives the instancers of `new` their instances, and returns how many could not keep those of `old`.
/// `old_prims` has, for each new prim, the old one at the same path.
pub(super) fn merge_instancers(
    world: &mut World,
    (old, new): (&ImportedStage, &mut ImportedStage),
    old_prims: &[Option<usize>],
    is_restyled: bool,
) -> usize {
    let mut stale: HashMap<_, _> = old.instancers.iter().map(|it| (it.prim, it)).collect();
    let mut changed = 0;
    for instancer in &mut new.instancers {
        let old = old_prims[instancer.prim].and_then(|old_prim| stale.get(&old_prim).copied());
        // If any look changed, so may those of the copies.
        if let Some(old) = old.filter(|old| !is_restyled && instancer.adopt(old)) {
            stale.remove(&old.prim);
        } else if world.is_alive(new.entities[instancer.prim]) {
            instancer.place(world, &new.looks, &new.entities);
            changed += 1;
        }
    }
    old.instancers
        .iter()
        .filter(|it| stale.contains_key(&it.prim))
        .for_each(|it| it.despawn(world));
    changed
}

/// Makes `order` that of these siblings. Where the new ones fit between the others, those keep their
/// keys, which an undo would leave alone once they had changed.
fn set_order(world: &mut World, order: &[Entity], is_new: impl Fn(&Entity) -> bool) {
    let mut keys = Vec::with_capacity(order.len());
    for run in order.split_inclusive(|it| !is_new(it)) {
        let low = keys.last().map_or(0, |it: &SiblingOrder| it.0);
        match run.last().filter(|it| !is_new(it)).map(|&it| order_key(world, it)) {
            Some(high) => {
                let step = high.0.saturating_sub(low) / run.len() as u32;
                keys.extend((1..run.len() as u32).map(|place| SiblingOrder(low + place * step)));
                keys.push(high);
            }
            None => keys.extend(SiblingOrder(low).spaced(run.len())),
        }
    }
    let ranks = keys.iter().zip(order).map(|(key, entity)| (key, entity.index()));
    if !ranks.is_sorted() {
        keys = SiblingOrder(0).spaced(order.len()).collect();
    }
    order.iter().zip(keys).for_each(|(&entity, key)| _ = world.set_if_changed(entity, key));
}

/// Gives a prim's entity the source's values wherever it has those that the source `was` to have.
/// Returns whether the two readings differ.
fn merge_prim(
    world: &mut World,
    (source, prim): (&ImportedStage, usize),
    was: &Reading,
    edit: Option<&Edit>,
    conflict: &mut dyn FnMut(&str),
) -> bool {
    let (entity, parts) = (source.entities[prim], source.looks.of(prim));
    let mut differs = was.node != source.nodes[prim] || was.parts != parts;
    merge_node(world, (source, prim), &was.node, edit, conflict);
    if let Some(schemas) = &source.schemas {
        for schema in 0..schemas.len() {
            let was = was.components.get(schema).and_then(Option::as_deref);
            let now = source.component(prim, schema);
            if was != now {
                let (merged, is_conflict) = schemas.merge(world, entity, schema, was, now);
                schemas.writer().put(world, entity, schema, merged.as_deref());
                differs = true;
                is_conflict.then(|| conflict("a component"));
            }
        }
    }
    if Part::merge(world, entity, &was.parts, parts) {
        conflict("its look");
    }
    differs
}

fn merge_node(
    world: &mut World,
    (source, prim): (&ImportedStage, usize),
    was: &Node,
    edit: Option<&Edit>,
    conflict: &mut dyn FnMut(&str),
) {
    let (entity, now) = (source.entities[prim], &source.nodes[prim]);
    if was == now {
        return;
    }
    if name_of(world, entity) == was.name.as_str() {
        _ = world.set_if_changed(entity, now.name.clone());
        _ = world.set_or_remove(entity, now.source_name.clone());
    }
    if was.type_name != now.type_name {
        _ = world.set_if_changed(entity, now.type_name.clone());
    }
    match kind_of(world, entity) {
        _ if was.kind == now.kind => {}
        ours if ours == was.kind || ours == now.kind => {
            _ = world.set_or_remove(entity, now.kind.clone());
        }
        _ => conflict("the kind"),
    }
    if was.is_default != now.is_default {
        _ = world.set_or_remove(entity, now.is_default.then_some(DefaultPrim));
    }
    let ours = pose_of(world, entity);
    if !is_same_pose(was.pose, now.pose) && !is_same_pose(ours, now.pose) {
        match edit.and_then(|edit| edit.own_pose.clone()).filter(|_| was.pose_varies) {
            Some(mut own) => {
                own.play(world, source, prim);
                conflict("the transform");
            }
            // An animation that was read at another time cannot be compared.
            None if was.pose_varies || is_same_pose(ours, was.pose) => {
                set_pose(world, entity, now.pose);
            }
            None => conflict("the transform"),
        }
    }
    let is_held = was.visibility_varies && edit.is_some_and(|edit| edit.own_visible.is_some());
    if !is_held && is_shown(world, entity) == was.visible {
        show(world, entity, now.visible);
    }
    if was.content != now.content {
        merge_content(world, entity, was, now, conflict);
    }
}

/// Merges shapes, lights and cameras attribute by attribute, and a mesh as a whole.
fn merge_content(
    world: &mut World,
    entity: Entity,
    was: &Node,
    now: &Node,
    mut conflict: impl FnMut(&str),
) {
    let (base, theirs) = (was.content.as_deref().copied(), now.content.as_deref().copied());
    let ours = Content::of(world, entity, base.as_ref(), &mut |_| {});
    if ours == theirs {
        return;
    }
    if base.is_none() && ours.is_none() || ours == base {
        base.inspect(|base| base.remove_unless_like(theirs.as_ref(), world, entity));
        theirs.inspect(|theirs| theirs.put(world, entity));
        return;
    }
    let type_name = now.type_name.as_str();
    let type_of = |content: Option<Content>| content?.type_name(type_name);
    let (Some(base), Some(ours), Some(mut merged), Some(type_name)) = (
        base,
        ours,
        theirs,
        type_of(theirs).filter(|&it| [base, ours].map(type_of) == [Some(it); 2]),
    ) else {
        return conflict("the type");
    };
    if type_name == "Mesh" {
        return conflict("the mesh");
    }
    let changes = |content: Content| {
        difference(content.attributes(type_name, None), &base.attributes(type_name, None))
    };
    let (our_changes, their_changes) = (changes(ours), changes(merged));
    for ours in our_changes.iter().filter(|ours| ours.name != "extent") {
        if their_changes.iter().any(|theirs| theirs.name == ours.name && theirs != ours) {
            conflict(&ours.name);
        }
    }
    merged.overlay(type_name, &our_changes);
    merged.put(world, entity);
}
