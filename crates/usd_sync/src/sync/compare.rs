//! Compares one entity with the prim that it came from, if any.

use std::cell::LazyCell;

use hierarchy::glam::DAffine3;
use hierarchy::{DefaultPrim, GeometryTable, LocalPose, Name, parent_of};
use renew_ecs::{Entity, World};

use super::edit::{Edit, Edits, Inherited, Key, Opinions, ParentSpace, Place};
use super::frames::Frames;
use super::own_pose::{ExactPose, OwnPose};
use crate::attribute::{Attribute, add_unless_named, difference};
use crate::content::{Content, DISPLAY_COLOR, MeshReader, api_schemas, block_other_normals};
use crate::export::Description;
use crate::look::{Images, Look};
use crate::names::name_of;
use crate::node::{Node, is_shown, kind_of};
use crate::outline::order_key;
use crate::pose::{is_same_pose, pose_of};
use crate::schema::{Class, SHAPING};
use crate::unheld::Unheld;
use crate::{ImportedStage, Report, Units};

pub(super) struct Comparison<'a> {
    world: &'a World,
    source: &'a ImportedStage,
    edits: &'a Edits,
    entity: Entity,
    key: Key,
    prim: Option<usize>,
    previous: Option<&'a Edit>,
    /// The entity's parent in the world, and what it inherits from that.
    parent: Key,
    inherited: Inherited,
}

impl<'a> Comparison<'a> {
    /// `edits` must be up to date for the entity's ancestors.
    pub(super) fn new(
        world: &'a World,
        source: &'a ImportedStage,
        edits: &'a Edits,
        key: Key,
    ) -> Self {
        let (entity, prim, previous) = (key.entity(source), key.prim(), edits.get(key));
        let parent = parent_of(world, entity).map_or(Key::ROOT, |it| Key::of(source, it));
        let inherited = edits.get(parent).and_then(|edit| edit.inherited.clone());
        let inherited = inherited.unwrap_or_else(|| Inherited::in_source(source, parent.prim()));
        Self { world, source, edits, entity, key, prim, previous, parent, inherited }
    }

    pub(super) fn edit(&self, frames: &mut Frames, note: &mut dyn FnMut(&str)) -> Edit {
        let (pose, shown) = (pose_of(self.world, self.entity), is_shown(self.world, self.entity));
        let node = self.prim.map(|prim| &self.source.nodes[prim]);
        let mut opinions = self.content(node, note);
        self.add_look(&mut opinions, note);
        add_unless_named(&mut opinions.attributes, self.components().collect());
        let kind = kind_of(self.world, self.entity);
        if kind.as_ref() != node.and_then(|node| node.kind.as_ref()) {
            opinions.kind = Some(kind.unwrap_or_default());
        }
        let class = match (&opinions.type_name, node) {
            (None, Some(node)) => node.class,
            (type_name, _) => Class::of(type_name.as_deref().unwrap_or_default()),
        };
        let own_pose = self.own_pose(pose, node, frames, note);
        let own_visible = self.own_visible(shown, node);

        // A new type can bring to life ops and visibility that the old one ignored.
        let is_promoted = node.is_some_and(|node| node.class < class);
        if class == Class::Xformable {
            let base = node.filter(|_| !is_promoted);
            opinions.ops = self.ops(pose.unwrap_or_default(), own_pose.is_some(), base);
        }
        if class >= Class::Imageable {
            let own = if is_promoted { Some(shown) } else { own_visible };
            opinions.visible = if self.inherited.hidden { Some(false) } else { own };
        }

        self.note_losses(&opinions, note);

        let is_default = self.world.get::<DefaultPrim>(self.entity).is_some();
        let inherited = self.passed_down(class, own_pose.as_deref(), shown);
        let order = order_key(self.world, self.entity);
        Edit {
            gone: false,
            place: self.place(),
            order: (Some(order) != self.prim.map(|prim| self.source.orders[prim])).then_some(order),
            is_default: (is_default != node.is_some_and(|it| it.is_default)).then_some(is_default),
            own_pose,
            own_visible,
            inherited: Some(inherited)
                .filter(|it| *it != Inherited::in_source(self.source, self.prim)),
            opinions,
        }
    }

    /// Tells, once, what the source said beyond a value that `opinions` now override.
    fn note_losses(&self, opinions: &Opinions, note: &mut dyn FnMut(&str)) {
        let Some(prim) = self.prim.map(|prim| self.source.prim(prim)) else { return };
        let before = self.previous.map(|edit| &edit.opinions);
        let is_rewired =
            |name| opinions.attributes.iter().any(|it| it.name == name && it.is_connection());
        for name in opinions.names().filter(|&name| !is_rewired(name)) {
            if before.is_none_or(|before| before.names().all(|known| known != name))
                && let Ok(Some(loss)) = Unheld::on_edit(prim, name)
            {
                note(&loss);
            }
        }
        let unshapes = |it: &Opinions| api_schemas(&it.attributes).any(|it| it == (SHAPING, false));
        let is_shaping =
            |name: &&str| name.starts_with("inputs:shaping:") && !name.contains(":cone:");
        if unshapes(opinions)
            && !before.is_some_and(unshapes)
            && prim.properties().iter().any(is_shaping)
        {
            note("loses its focus and its IES profile along with its cone");
        }
    }

    fn has_source_parent(&self) -> bool {
        self.prim.is_some_and(|prim| self.parent == Key::parent_of(self.source.prim(prim)))
    }

    fn place(&self) -> Option<Place> {
        let name = name_of(self.world, self.entity);
        let stays = self.has_source_parent()
            && self.prim.is_some_and(|prim| name == self.source.nodes[prim].name.as_str());
        let name = || self.world.get::<Name>(self.entity).cloned().unwrap_or_default();
        (!stays).then(|| Place { parent: self.parent, name: name() })
    }

    /// Returns the type and the attributes.
    fn content(&self, node: Option<&Node>, note: &mut dyn FnMut(&str)) -> Opinions {
        let mut opinions = Opinions::default();
        let Some(node) = node else {
            let Description { type_name, attributes } =
                Description::of(self.world, self.entity, note);
            return Opinions { type_name: Some(type_name.to_owned()), attributes, ..opinions };
        };
        let base = node.content.as_deref().copied();
        let content = Content::of(self.world, self.entity, base.as_ref(), note);
        if content == base {
            return opinions;
        }
        let type_of = |it: Option<Content>| it.and_then(|it| it.type_name(node.type_name.as_str()));
        let type_name = type_of(content).unwrap_or("Xform");
        let table = self.world.resource::<GeometryTable>();
        let attributes = |it: Option<Content>| it.map(|it| it.attributes(type_name, table));
        let is_retyped = type_of(base) != Some(type_name);
        opinions.type_name = is_retyped.then(|| type_name.to_owned());
        let is_collected = matches!(base, Some(Content::Mesh(mesh)) if table.is_none_or(|it| it.get(mesh).is_none()));
        let old =
            if is_retyped || is_collected { self.read_as(type_name) } else { attributes(base) };
        opinions.attributes =
            difference(attributes(content).unwrap_or_default(), &old.unwrap_or_default());
        block_other_normals(&mut opinions.attributes);
        // A shape has one colour, where the source may have had one for each face.
        for colour in opinions.attributes.iter_mut().filter(|it| it.name == DISPLAY_COLOR) {
            colour.interpolation.get_or_insert("constant");
        }
        opinions
    }

    /// Returns the attributes that the source prim would have if it were of `type_name`.
    fn read_as(&self, type_name: &str) -> Option<Vec<Attribute>> {
        let (prim, time) = (self.source.prim(self.prim?), self.source.time_of(self.prim?));
        let (mut meshes, mut repeats) = (MeshReader::default(), Report::default());
        let content = Content::read(prim, type_name, time, &mut meshes, &mut repeats).ok()??;
        let mut attributes = content.attributes(type_name, Some(&meshes.table));
        // The authored extent is that of its own type.
        attributes.retain(|it| it.name != "extent" || type_name == prim.type_name());
        Some(attributes)
    }

    fn add_look(&self, opinions: &mut Opinions, note: &mut dyn FnMut(&str)) {
        let mut look = Look::of(self.world, self.entity, note);
        match self.prim.map(|prim| self.source.prim(prim)) {
            None => look = look.for_new_prim(self.world, note),
            // The move takes that binding along, with its purpose and its strength.
            Some(prim) if !self.has_source_parent() => {
                let inherited = self.source.looks.inherited_material(prim);
                inherited.filter(|&it| self.world.is_alive(it)).inspect(|&it| look.unbind(it));
            }
            Some(_) => {}
        }
        let attributes = match self.prim.map(|prim| self.source.prim(prim)) {
            Some(prim) => look.overrides(self.world, &self.source.looks, prim, note),
            None => look.attributes(self.world, (&mut Images::Anywhere, self.source.units), note),
        };
        let own = self.prim.map(|prim| self.source.nodes[prim].type_name.as_str());
        let in_source = self.prim.map_or(&[][..], |prim| self.source.looks.of(prim));
        let is_new = |&name: &&str| {
            Some(name) != own && in_source.iter().all(|it| it.type_name() != Some(name))
        };
        if let Some(name) = look.type_name().filter(is_new) {
            opinions.type_name = Some(name.to_owned());
        }
        add_unless_named(&mut opinions.attributes, attributes);
    }

    /// Returns the attributes of the application's components that differ.
    fn components(&self) -> impl Iterator<Item = Attribute> {
        let schemas = self.source.schemas.iter();
        schemas.flat_map(|all| (0..all.len()).map(move |one| (all, one))).flat_map(|(all, one)| {
            let base = self.prim.and_then(|prim| self.source.component(prim, one));
            match all.get(self.world, self.entity, one).as_deref() {
                now if now == base => Vec::new(),
                now => difference(all.attributes(one, now), &all.attributes(one, base)),
            }
        })
    }

    fn own_visible(&self, shown: bool, node: Option<&Node>) -> Option<bool> {
        // An animation that passes through the edited value does not undo the edit.
        let is_held = node.is_some_and(|node| node.visibility_varies)
            && self.previous.is_some_and(|previous| previous.own_visible == Some(shown));
        (is_held || shown != node.is_none_or(|node| node.visible)).then_some(shown)
    }

    fn own_pose(
        &self,
        pose: Option<LocalPose>,
        node: Option<&Node>,
        frames: &mut Frames,
        note: &mut dyn FnMut(&str),
    ) -> Option<Box<OwnPose>> {
        let previous = self.previous.and_then(|edit| edit.own_pose.as_deref());
        let parent = parent_of(self.world, self.entity);
        let recorded = self.edits.parent(self.source, self.key).unwrap_or(self.parent);
        let recorded = (recorded != Key::ROOT).then(|| recorded.entity(self.source));
        let old_parent = previous.map_or(recorded, |own| own.parent);

        // An animation that passes through the edited pose does not undo the edit.
        let varies = node.is_some_and(|node| node.pose_varies);
        let plays = varies && previous.is_none_or(|own| own.now.offset.is_some());
        let is_untouched =
            old_parent == parent && previous.is_none_or(|it| is_same_pose(Some(it.now.pose), pose));
        let is_as_source = is_same_pose(pose, node.and_then(|node| node.pose))
            && !(varies && previous.is_some() && (is_untouched || !plays));
        if is_as_source && (self.has_source_parent() || previous.is_none() && is_untouched) {
            return None;
        }

        let local = pose.unwrap_or_default();
        let in_source = LazyCell::new(|| {
            self.prim.map_or_else(|| ExactPose::new(local), |it| ExactPose::of(self.source, it))
        });
        let mut own = previous.cloned().unwrap_or_else(|| OwnPose::new(*in_source, old_parent));
        if old_parent == parent
            || local.is_double()
            || local.ignores_parent
            || own.now.pose.ignores_parent
        {
            own.edit(local, parent);
        } else {
            let changes = frames.changes((self.world, self.source, self.edits), old_parent, parent);
            own.reparent(local, parent, changes);
        }
        if is_as_source && own.now.matrix == in_source.matrix {
            return None;
        }

        let ExactPose { matrix, offset, .. } = own.now;
        own.now.offset = (plays && pose.is_some())
            .then(|| offset.unwrap_or_else(|| matrix * in_source.matrix.inverse()))
            .filter(DAffine3::is_finite);
        if plays && own.now.offset.is_none() {
            note("no offset leads from its animation to its pose, which therefore replaces it");
        }
        Some(Box::new(own))
    }

    /// `base` is the source prim, if its ops count.
    fn ops(&self, pose: LocalPose, is_edited: bool, base: Option<&Node>) -> Option<ParentSpace> {
        let reset = pose.ignores_parent || self.inherited.reset;
        let is_folded = reset || self.inherited.topmost;
        let matrix = self.inherited.matrix.clone().filter(|_| !pose.ignores_parent);
        let is_as_source = base.is_some_and(|base| {
            (is_folded == base.is_folded() || self.source.units == Units::WORLD)
                && (!is_edited && matrix.is_none() && reset == pose.ignores_parent)
        });
        (!is_as_source).then_some(ParentSpace { matrix, reset, is_folded })
    }

    fn passed_down(&self, class: Class, own: Option<&OwnPose>, shown: bool) -> Inherited {
        if class == Class::Xformable {
            return Inherited::default();
        }
        let mut inherited = self.inherited.clone();
        inherited.hidden = class == Class::Inert && (inherited.hidden || !shown);
        if let Some(ExactPose { pose, matrix, .. }) = own.map(|own| own.now) {
            let above = inherited.matrix.filter(|_| !pose.ignores_parent);
            let matrix = above.map_or(matrix, |above| *above * matrix);
            inherited.matrix = (matrix != DAffine3::IDENTITY).then(|| Box::new(matrix));
            inherited.reset |= pose.ignores_parent;
        }
        inherited
    }
}
