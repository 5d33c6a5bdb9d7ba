//! Compares one entity with the prim that it came from, if any.

use hierarchy::glam::DMat4;
use hierarchy::{GeometryTable, Name};
use renew_ecs::{Entity, World};

use super::edit::{Context, Edit, Key, Offset, Opinions, Ops, OwnPose, Place};
use super::flush::handed_by_source;
use crate::ImportedStage;
use crate::attribute::{Attribute, difference};
use crate::content::{Content, block_other_normals};
use crate::export::Description;
use crate::import::parent_index;
use crate::names::name_of;
use crate::node::{Node, is_shown};
use crate::outline::order_key;
use crate::pose::Pose;
use crate::schema::Class;
use crate::space::Space;

pub(super) struct Comparison<'a> {
    pub(super) world: &'a World,
    pub(super) entity: Entity,
    pub(super) source: &'a ImportedStage,
    pub(super) prim: Option<usize>,
    /// The entity's parent in the world, and what that hands down.
    pub(super) parent: Key,
    pub(super) context: Context,
    pub(super) previous: Option<&'a Edit>,
}

impl Comparison<'_> {
    pub(super) fn edit(&self, note: &mut dyn FnMut(&str)) -> Edit {
        let (pose, shown) = (Pose::of(self.world, self.entity), is_shown(self.world, self.entity));
        let node = self.prim.map(|prim| &self.source.nodes[prim]);
        let mut opinions = self.content(node, note);
        opinions.attributes.extend(self.components());
        let class = match (&opinions.type_name, node) {
            (None, Some(node)) => node.class,
            (type_name, _) => Class::of(type_name.as_deref().unwrap_or_default()),
        };
        let own_pose = self.own_pose(pose, node, note);
        let own_visible = self.own_visible(shown, node);

        // A new type can bring to life ops and visibility that the old one ignored.
        let is_promoted = node.is_some_and(|node| node.class < class);
        if class == Class::Xformable {
            let base = node.filter(|_| !is_promoted);
            opinions.ops = self.ops(pose.unwrap_or_default(), own_pose.as_ref(), base);
        }
        if class >= Class::Imageable {
            let own = if is_promoted { Some(shown) } else { own_visible };
            opinions.visible = if self.context.hidden { Some(false) } else { own };
        }

        let handed = self.handed(class, pose, shown);
        let order = order_key(self.world, self.entity);
        Edit {
            gone: false,
            place: self.place(),
            order: (Some(order) != self.prim.map(|prim| self.source.orders[prim])).then_some(order),
            own_pose,
            own_visible,
            handed: (handed != handed_by_source(self.source, self.prim)).then_some(handed),
            opinions,
        }
    }

    fn place(&self) -> Option<Place> {
        let stays = self.prim.is_some_and(|prim| {
            self.parent == Key::Prim(parent_index(self.source.prim(prim)))
                && name_of(self.world, self.entity) == self.source.nodes[prim].name.as_str()
        });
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
        let old = attributes(base.filter(|_| !is_retyped)).unwrap_or_default();
        opinions.attributes = difference(attributes(content).unwrap_or_default(), &old);
        block_other_normals(&mut opinions.attributes);
        opinions
    }

    /// Returns the attributes of the application's components that differ.
    fn components(&self) -> impl Iterator<Item = Attribute> {
        let schemas = self.source.schemas.iter();
        schemas.flat_map(|all| (0..all.len()).map(move |one| (all, one))).flat_map(|(all, one)| {
            let base = self.prim.and_then(|prim| self.source.component(prim, one));
            match all.get(self.world, self.entity, one) {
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
        pose: Option<Pose>,
        node: Option<&Node>,
        note: &mut dyn FnMut(&str),
    ) -> Option<OwnPose> {
        let base = node.and_then(|node| node.pose);
        let (Some(pose), Some(base), true) = (pose, base, node.is_some_and(|it| it.pose_varies))
        else {
            return (pose != base).then_some(OwnPose::Fixed);
        };
        let (before, expected) = match self.previous.and_then(|it| it.own_pose.as_ref()) {
            Some(OwnPose::Fixed) => return Some(OwnPose::Fixed),
            Some(OwnPose::Offset(offset)) if offset.apply(base) == pose => {
                return Some(OwnPose::Offset(offset.clone()));
            }
            Some(OwnPose::Offset(offset)) => (*offset.matrix, offset.apply(base)),
            None => (DMat4::IDENTITY, base),
        };
        if pose == base {
            return None;
        }
        let (now, then) = (pose.matrix(), expected.matrix());
        let matrix =
            if (now.x_axis, now.y_axis, now.z_axis) == (then.x_axis, then.y_axis, then.z_axis) {
                // A shift needs no inverse, so it also works while the scale is zero.
                Some(DMat4::from_translation((now.w_axis - then.w_axis).truncate()) * before)
            } else {
                base.matrix().try_inverse().map(|inverse| now * inverse)
            };
        let Some(matrix) = matrix.filter(DMat4::is_finite) else {
            note("no offset leads from its animation to its pose, which therefore replaces it");
            return Some(OwnPose::Fixed);
        };
        Some(OwnPose::Offset(Offset { matrix: Box::new(matrix), reset: pose.reset }))
    }

    /// `base` is the source prim, if its ops count.
    fn ops(&self, pose: Pose, own: Option<&OwnPose>, base: Option<&Node>) -> Option<Ops> {
        let space = self.source.space;
        let reset = pose.reset || self.context.reset;
        let is_folded = space != Space::WORLD && (reset || self.context.topmost);
        // From the space of the entity's parent to that of the prim's.
        let mut outer = self.context.matrix.as_deref().copied().filter(|_| !pose.reset);
        let is_handed = outer.is_some() || reset != pose.reset;
        if is_folded {
            outer = Some(space.to_stage() * outer.unwrap_or(DMat4::IDENTITY));
        }

        let offset = match own {
            None => Some(DMat4::IDENTITY),
            Some(OwnPose::Offset(offset)) => Some(*offset.matrix),
            Some(OwnPose::Fixed) => None,
        };
        if let (Some(base), Some(offset)) = (base, offset) {
            let was_reset = base.pose.is_some_and(|pose| pose.reset);
            let was_folded = space != Space::WORLD && (was_reset || base.topmost);
            if own.is_none() && !is_handed && is_folded == was_folded {
                return None;
            }
            let fold = if was_folded { space.to_world() } else { DMat4::IDENTITY };
            let matrix = Box::new(outer.unwrap_or(DMat4::IDENTITY) * offset * fold);
            return Some(Ops::Prefix(Offset { matrix, reset }));
        }
        let local = outer.and_then(|outer| pose.with_matrix(outer * pose.matrix()));
        Some(Ops::Replace(Pose { reset, ..local.unwrap_or(pose) }))
    }

    fn handed(&self, class: Class, pose: Option<Pose>, shown: bool) -> Context {
        if class == Class::Xformable {
            return Context::default();
        }
        let mut handed = self.context.clone();
        handed.hidden = class == Class::Inert && (handed.hidden || !shown);
        if let Some(pose) = pose {
            let above = handed.matrix.filter(|_| !pose.reset);
            let matrix = above.map_or(pose.matrix(), |above| *above * pose.matrix());
            handed.matrix = (matrix != DMat4::IDENTITY).then(|| Box::new(matrix));
            handed.reset |= pose.reset;
        }
        handed
    }
}
