//! A prim's state as components, read in full before any world is touched.

use std::collections::BTreeMap;

use hierarchy::{
    DefaultPrim, IgnoreParentTransform, Kind, LocalPose, Name, Parent, SiblingOrder, SourceName,
    TypeName, Visibility,
};
use renew_ecs::{Component, Entity, World};
use usd_stage::{Prim, Stage, UsdError};

use crate::Report;
use crate::content::{Content, MeshReader};
use crate::names::{self, REAL_NAME};
use crate::pose::is_same_pose;
use crate::schema::{Class, schema_of};
use crate::units::Units;
use crate::xform::read_pose;

pub(crate) const DEFAULT_PRIM: &str = "defaultPrim";
pub(crate) const KIND: &str = "kind";
pub(crate) const VISIBILITY: &str = "visibility";

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) name: Name,
    pub(crate) source_name: Option<SourceName>,
    pub(crate) type_name: TypeName,
    pub(crate) kind: Option<Kind>,
    pub(crate) is_default: bool,
    pub(crate) class: Class,
    /// Whether no ancestor has a transform, so that the stage's units are folded into `pose`.
    pub(crate) topmost: bool,
    /// `None` unless the class is `Xformable`.
    pub(crate) pose: Option<LocalPose>,
    pub(crate) pose_varies: bool,
    pub(crate) visible: bool,
    pub(crate) visibility_varies: bool,
    pub(crate) content: Option<Box<Content>>,
}

impl Node {
    /// Returns a typeless node with nothing above it, as the pseudo-root is.
    pub(crate) fn blank() -> Self {
        Self {
            name: Name::default(),
            source_name: None,
            type_name: TypeName::default(),
            kind: None,
            is_default: false,
            class: Class::Inert,
            topmost: true,
            pose: None,
            pose_varies: false,
            visible: true,
            visibility_varies: false,
            content: None,
        }
    }

    /// Returns whether it is a material, a shader or the like, to which nothing is bound.
    pub(crate) fn is_shading(&self) -> bool {
        self.class == Class::Inert && !self.type_name.as_str().is_empty()
    }

    /// Returns whether the stage's units are folded into `pose`.
    pub(crate) fn is_folded(&self) -> bool {
        self.topmost || self.pose.is_some_and(|pose| pose.ignores_parent)
    }

    pub(crate) fn has_topmost_children(&self) -> bool {
        self.topmost && self.pose.is_none()
    }

    pub(crate) fn spawn(
        &self,
        world: &mut World,
        parent: Option<Entity>,
        order: SiblingOrder,
    ) -> Entity {
        fn add<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
            if let Some(component) = component {
                world.store_mut().overwrite(entity, component);
            }
        }
        let entity = world.spawn();
        add(world, entity, parent.map(Parent));
        add(world, entity, Some(order));
        add(world, entity, Some(self.name.clone()));
        add(world, entity, self.source_name.clone());
        add(world, entity, Some(self.type_name.clone()));
        add(world, entity, self.kind.clone());
        add(world, entity, self.is_default.then_some(DefaultPrim));
        if let Some(pose) = self.pose {
            add(world, entity, Some(pose.transform));
            add(world, entity, pose.shear);
            add(world, entity, pose.precision);
            add(world, entity, pose.ignores_parent.then_some(IgnoreParentTransform));
        }
        add(world, entity, (!self.visible).then_some(Visibility::HIDDEN));
        if let Some(content) = &self.content {
            content.put(world, entity);
        }
        entity
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        let flags = |it: &Self| {
            (
                it.class,
                [it.is_default, it.topmost, it.pose_varies, it.visible, it.visibility_varies],
            )
        };
        (&self.name, &self.source_name) == (&other.name, &other.source_name)
            && (&self.type_name, &self.kind) == (&other.type_name, &other.kind)
            && (flags(self), &self.content) == (flags(other), &other.content)
            && is_same_pose(self.pose, other.pose)
    }
}

/// Returns the stage's default prim, if it is one that has an entity.
pub(crate) fn default_prim(stage: &Stage) -> Option<Prim<'_>> {
    let path = stage.metadata().get(DEFAULT_PRIM)?.as_str()?.trim_start_matches('/');
    stage.prim(&format!("/{path}")).filter(|prim| prim.is_listed())
}

pub(crate) fn kind_of(world: &World, entity: Entity) -> Option<Kind> {
    world.get(entity).cloned().filter(is_kind)
}

/// An empty kind is how a layer says that there is none.
fn is_kind(kind: &Kind) -> bool {
    !kind.as_str().is_empty()
}

/// Returns an entity's own visibility, which ignores its ancestors.
pub(crate) fn is_shown(world: &World, entity: Entity) -> bool {
    world.get(entity).is_none_or(|own: &Visibility| own.is_visible())
}

pub(crate) fn show(world: &mut World, entity: Entity, visible: bool) {
    if is_shown(world, entity) != visible {
        _ = world.insert(entity, Visibility::new(visible));
    }
}

/// Returns a prim's own visibility at `time`, and whether it may vary.
pub(crate) fn read_visibility(prim: Prim<'_>, time: f64) -> Result<(bool, bool), UsdError> {
    let Some(attribute) = prim.attribute(VISIBILITY) else { return Ok((true, false)) };
    let hidden = attribute.get(time)?.is_some_and(|token| token.as_str() == Some("invisible"));
    Ok((!hidden, attribute.may_vary()))
}

pub(crate) struct NodeReader {
    pub(crate) units: Units,
    pub(crate) time: f64,
    pub(crate) meshes: MeshReader,
    pub(crate) report: Report,
    types: BTreeMap<Box<str>, TypeName>,
}

impl NodeReader {
    pub(crate) fn new(units: Units, time: f64, report: Report) -> Self {
        let (meshes, types) = Default::default();
        Self { units, time, meshes, report, types }
    }

    pub(crate) fn read(&mut self, prim: Prim<'_>, topmost: bool) -> Result<Node, UsdError> {
        let type_name = prim.type_name();
        let schema = schema_of(prim, type_name);
        let class = Class::of(schema);
        let (pose, pose_varies) = if class == Class::Xformable {
            let (pose, varies) = read_pose(prim, self.time, self.units, topmost, &mut self.report)?;
            (Some(pose), varies)
        } else {
            (None, false)
        };
        let (visible, visibility_varies) =
            if class == Class::Inert { (true, false) } else { read_visibility(prim, self.time)? };
        let content = Content::read(prim, schema, self.time, &mut self.meshes, &mut self.report)?;

        // A prim that was renamed in another tool, or only references ours, keeps its own name.
        let own = prim.name().as_str();
        let real = prim.attribute(REAL_NAME).and_then(|name| name.default_value()?.as_str());
        let name = real.filter(|real| names::stands_for(own, real)).unwrap_or(own);
        let is_derivable = name == own && (name.is_ascii() || names::legal(name) == name);
        Ok(Node {
            name: Name::new(name),
            source_name: (!is_derivable).then(|| SourceName::new(own)),
            type_name: self.type_name(type_name),
            kind: prim
                .metadata(KIND)
                .and_then(|kind| Some(Kind::new(kind.as_str()?)))
                .filter(is_kind),
            is_default: false,
            class,
            topmost,
            pose,
            pose_varies,
            visible,
            visibility_varies,
            content: content.map(Box::new),
        })
    }

    fn type_name(&mut self, name: &str) -> TypeName {
        if let Some(known) = self.types.get(name) {
            return known.clone();
        }
        self.types.entry(name.into()).or_insert(TypeName::new(name)).clone()
    }
}

pub(crate) fn has_type(world: &World, entity: Entity, type_name: &str) -> bool {
    world.get(entity).is_some_and(|own: &TypeName| own.as_str() == type_name)
}
