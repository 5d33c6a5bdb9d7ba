//! A three-way merge: applies to the world what changed between two readings of the source.

use std::collections::{BTreeSet, HashMap, HashSet};

use hierarchy::{
    DefaultPrim, GeometryTable, Keep, Mesh, SiblingOrder, Transient, children_all,
    despawn_recursive, iter_ancestors, reparent,
};
use renew_ecs::{Entity, World};

use super::Synced;
use super::edit::{Edit, Edits, Key};
use crate::ImportedStage;
use crate::attribute::difference;
use crate::content::Content;
use crate::import::{add_geometry, parent_index};
use crate::look::Part;
use crate::names::name_of;
use crate::node::{Node, show};
use crate::outline::in_order;
use crate::pose::{is_same_pose, set_pose};

pub(super) struct Merge<'a> {
    world: &'a mut World,
    old: &'a ImportedStage,
    new: &'a mut ImportedStage,
    /// The world's differences from `old`.
    edits: &'a Edits,
    /// For each new prim, the old one at the same path.
    old_prims: Vec<Option<usize>>,
    /// Entities that may differ from `new` in a way that they did not from `old`.
    touched: Vec<Entity>,
    changed: BTreeSet<Entity>,
    synced: Synced,
}

impl<'a> Merge<'a> {
    pub(super) fn new(
        world: &'a mut World,
        old: &'a ImportedStage,
        new: &'a mut ImportedStage,
        edits: &'a Edits,
    ) -> Self {
        let mut old_prims = vec![Some(0)];
        for prim in new.stage.prims() {
            let old_prim =
                old_prims[parent_index(prim)].and_then(|it| old.prim(it).child(prim.name()));
            old_prims.push(
                old_prim.filter(|old_prim| old_prim.is_listed()).map(|old_prim| old_prim.index()),
            );
        }
        let (touched, changed, synced) = Default::default();
        Self { world, old, new, edits, old_prims, touched, changed, synced }
    }

    pub(super) fn run(mut self, geometry: GeometryTable) -> (Synced, Vec<Entity>) {
        add_geometry(self.world, geometry);
        for prim in 1..self.old_prims.len() {
            match self.old_prims[prim] {
                Some(old_prim) => self.update(old_prim, prim),
                None => self.spawn(prim),
            }
        }
        self.remove_dropped();
        self.new.index_entities(self.world);
        for prim in 0..self.old_prims.len() {
            self.order_children(prim);
        }
        self.merge_components();
        let is_restyled = self.merge_looks();
        self.merge_instancers(is_restyled);
        self.drop_unused_geometry();
        self.synced.changed = self.changed.len();
        (self.synced, self.touched)
    }

    fn spawn(&mut self, prim: usize) {
        let above = parent_index(self.new.prim(prim));
        let parent = (above != 0).then(|| self.new.entities[above]);
        if parent.is_none_or(|parent| self.world.is_alive(parent)) {
            self.new.entities[prim] =
                self.new.nodes[prim].spawn(self.world, parent, SiblingOrder(u32::MAX));
            self.changed.insert(self.new.entities[prim]);
        }
    }

    fn update(&mut self, old_prim: usize, prim: usize) {
        let entity = self.old.entities[old_prim];
        (self.new.entities[prim], self.new.orders[prim]) = (entity, self.old.orders[old_prim]);
        let (was, now) = (&self.old.nodes[old_prim], &self.new.nodes[prim]);
        if was == now || !self.world.is_alive(entity) {
            return;
        }
        self.changed.insert(entity);
        self.touched.push(entity);
        let (world, unedited) = (&mut *self.world, Edit::default());
        let edit = self.edits.get(Key::Prim(old_prim)).unwrap_or(&unedited);
        let mut conflict = |what: &str| {
            let cause = format!("{what} changed on both sides, and the world's stands");
            self.synced.report.add(&cause, || self.old.prim(old_prim).path());
        };

        if name_of(world, entity) == was.name.as_str() {
            _ = world.set_if_changed(entity, now.name.clone());
            _ = world.set_or_remove(entity, now.source_name.clone());
        }
        if was.type_name != now.type_name {
            _ = world.set_if_changed(entity, now.type_name.clone());
        }
        if was.kind != now.kind && edit.opinions.kind.is_some() {
            conflict("the kind");
        } else if was.kind != now.kind {
            _ = world.set_or_remove(entity, now.kind.clone());
        }
        if was.is_default != now.is_default {
            _ = world.set_or_remove(entity, now.is_default.then_some(DefaultPrim));
        }
        if !is_same_pose(was.pose, now.pose) {
            if let Some(mut own) = edit.own_pose.clone() {
                own.play(world, self.new, prim);
                conflict("the transform");
            } else {
                set_pose(world, entity, now.pose);
            }
        }
        if was.visible != now.visible && edit.own_visible.is_none() {
            show(world, entity, now.visible);
        }
        if was.content != now.content {
            merge_content(world, entity, was, now, conflict);
        }
    }

    /// Despawns the entities of prims that are no more. What the world put under them moves up.
    fn remove_dropped(&mut self) {
        let kept: HashSet<_> = self.old_prims.iter().flatten().collect();
        let dropped = (1..self.old.nodes.len()).filter(|prim| !kept.contains(prim));
        let dropped: BTreeSet<_> = dropped.map(|prim| self.old.entities[prim]).collect();
        for &entity in &dropped {
            for child in children_all(self.world, entity) {
                if dropped.contains(&child) || self.world.get::<Transient>(child).is_some() {
                    continue;
                }
                let survivor = iter_ancestors(self.world, entity).find(|it| !dropped.contains(it));
                _ = reparent(self.world, child, survivor, Keep::WorldWithShear)
                    .or_else(|_| reparent(self.world, child, survivor, Keep::Local));
            }
        }
        for &entity in dropped.iter().filter(|&&entity| self.world.is_alive(entity)) {
            self.changed.insert(entity);
            if self.edits.get(Key::of(self.old, entity)).is_some_and(Edit::is_own) {
                let cause = "was edited in the world, but the source no longer has it";
                self.synced.report.add(cause, || self.old.path(entity).unwrap_or_default());
            }
        }
        for entity in dropped {
            despawn_recursive(self.world, entity);
        }
    }

    /// Gives the prim's children the source's new order, unless the world had reordered them.
    fn order_children(&mut self, prim: usize) {
        let listed = |source: &ImportedStage, prim: usize| -> Vec<Entity> {
            source.prim(prim).children().map(|child| source.entities[child.index()]).collect()
        };
        let now = listed(self.new, prim);
        let was =
            self.old_prims[prim].map(|old_prim| listed(self.old, old_prim)).unwrap_or_default();
        let parent = (prim != 0).then(|| self.new.entities[prim]);
        if was == now || parent.is_some_and(|parent| !self.world.is_alive(parent)) {
            return;
        }
        let mut order = in_order(self.world, parent);
        let old_places: HashMap<_, _> = was.iter().zip(0..).collect();
        let is_reordered = !order.iter().filter_map(|it| old_places.get(it)).is_sorted();
        if is_reordered {
            // New prims were spawned last, where they stay.
            let cause = "its children changed on both sides, and the world's order stands";
            self.synced.report.add(cause, || self.new.prim(prim).path());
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
        for (&entity, key) in order.iter().zip(SiblingOrder(0).spaced(order.len())) {
            _ = self.world.set_if_changed(entity, key);
        }
        self.new.space_children(prim, SiblingOrder(0));
        self.touched.extend(order);
    }

    fn merge_components(&mut self) {
        self.new.resolve_components();
        let Some(schemas) = self.new.schemas.clone() else { return };
        let mut writer = schemas.writer();
        for (prim, &old_prim) in self.old_prims.iter().enumerate() {
            let entity = self.new.entities[prim];
            for schema in 0..schemas.len() {
                let was = old_prim.and_then(|old_prim| self.old.component(old_prim, schema));
                let now = self.new.component(prim, schema);
                if was == now || !self.world.is_alive(entity) {
                    continue;
                }
                let (merged, is_conflict) = schemas.merge(self.world, entity, schema, was, now);
                writer.put(self.world, entity, schema, merged.as_deref());
                self.changed.insert(entity);
                self.touched.push(entity);
                if is_conflict {
                    let cause = "a component changed on both sides, and the world's stands";
                    self.synced.report.add(cause, || self.new.prim(prim).path());
                }
            }
        }
    }

    /// Returns whether any look changed.
    fn merge_looks(&mut self) -> bool {
        self.new.looks.resolve(self.world, &self.new.entities, &self.old.looks);
        let mut is_restyled = false;
        for (prim, &old_prim) in self.old_prims.iter().enumerate() {
            let (entity, now) = (self.new.entities[prim], self.new.looks.of(prim));
            let was = old_prim.map_or(&[][..], |old_prim| self.old.looks.of(old_prim));
            if was == now || !self.world.is_alive(entity) {
                continue;
            }
            is_restyled = true;
            self.changed.insert(entity);
            self.touched.push(entity);
            if Part::merge(self.world, entity, was, now) {
                let cause = "its look changed on both sides, and the world's stands";
                self.synced.report.add(cause, || self.new.prim(prim).path());
            }
        }
        if self.new.spawns_joints {
            self.new.looks.spawn_joints(self.world, &self.new.entities);
        }
        is_restyled
    }

    /// If any look changed, so may those of the copies.
    fn merge_instancers(&mut self, is_restyled: bool) {
        let mut stale: HashMap<_, _> = self.old.instancers.iter().map(|it| (it.prim, it)).collect();
        for instancer in &mut self.new.instancers {
            let entity = self.new.entities[instancer.prim];
            let old_prim =
                self.old_prims[instancer.prim].and_then(|old_prim| stale.get(&old_prim).copied());
            if let Some(old_prim) =
                old_prim.filter(|old_prim| !is_restyled && instancer.adopt(old_prim))
            {
                stale.remove(&old_prim.prim);
            } else if self.world.is_alive(entity) {
                instancer.place(self.world, &self.new.looks, &self.new.entities);
                self.changed.insert(entity);
            }
        }
        for instancer in self.old.instancers.iter().filter(|it| stale.contains_key(&it.prim)) {
            instancer.despawn(self.world);
        }
    }

    /// Otherwise a mesh that is saved again and again would fill the table with its past.
    fn drop_unused_geometry(&mut self) {
        let meshes = |source: &ImportedStage| -> BTreeSet<Mesh> {
            let contents = source.nodes.iter().filter_map(|node| node.content.as_deref());
            contents
                .filter_map(|it| if let Content::Mesh(mesh) = it { Some(*mesh) } else { None })
                .collect()
        };
        let mut unused = &meshes(self.old) - &meshes(self.new);
        self.world.query::<&Mesh>().for_each(|(_, mesh)| _ = unused.remove(mesh));
        if let Some(table) = self.world.resource_mut::<GeometryTable>() {
            unused.into_iter().for_each(|mesh| _ = table.remove(mesh));
        }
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
