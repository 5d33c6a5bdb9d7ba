//! What a prim is, beyond a place in the tree: a mesh, a shape, a light or a camera.

mod field;
mod mesh;

use std::mem::discriminant;

use bytemuck::bytes_of;
use hierarchy::{Aabb, Camera, GeometryTable, Light, LightKind, Mesh, Shape, ShapeKind};
use renew_ecs::{Entity, World};
use usd_stage::{Prim, UsdError};

pub(crate) use field::DISPLAY_COLOR;
pub(crate) use mesh::{MeshReader, block_other_normals};

use crate::Report;
use crate::attribute::{Attribute, Datum};
use crate::schema::{SHADOW, SHAPING, has_schema};

/// By `ShapeKind`.
const SHAPES: [&str; 6] = ["Cube", "Sphere", "Cylinder", "Cone", "Capsule", "Plane"];
/// By `LightKind`.
const LIGHTS: [&str; 9] = [
    "SphereLight",
    "DistantLight",
    "DiskLight",
    "RectLight",
    "CylinderLight",
    "DomeLight",
    "PortalLight",
    "GeometryLight",
    "PluginLight",
];
/// The types that have a second version, and its name.
const REVISED: [(&str, &str); 3] =
    [("Cylinder", "Cylinder_1"), ("Capsule", "Capsule_1"), ("DomeLight", "DomeLight_1")];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Content {
    Mesh(Mesh),
    Shape(Shape),
    Light(Light),
    Camera(Camera),
}

impl Content {
    /// Returns what a prim of this type is when nothing is authored.
    pub(crate) fn fallback(type_name: &str) -> Option<Self> {
        let first = REVISED.iter().find(|names| names.1 == type_name).map_or(type_name, |n| n.0);
        let kind = |names: &[&str]| names.iter().position(|&name| name == first).map(|k| k as u32);
        match type_name {
            "Xform" => None,
            "Mesh" => Some(Self::Mesh(Mesh::default())),
            "Camera" => Some(Self::Camera(Camera::default())),
            _ => (kind(&SHAPES).map(|kind| Self::Shape(Shape::new(ShapeKind(kind)))))
                .or_else(|| kind(&LIGHTS).map(|kind| Self::Light(Light::new(LightKind(kind))))),
        }
    }

    pub(crate) fn read(
        prim: Prim<'_>,
        type_name: &str,
        time: f64,
        meshes: &mut MeshReader,
        report: &mut Report,
    ) -> Result<Option<Self>, UsdError> {
        let mut content = match Self::fallback(type_name) {
            None => return Ok(None),
            Some(Self::Mesh(_)) => return Ok(Some(Self::Mesh(meshes.read(prim, time, report)?))),
            Some(content) => content,
        };
        if let Self::Light(light) = &mut content {
            // The schema's fallback is a cone. Those of its other attributes, and of `ShadowAPI`, are
            // what a light has without it.
            light.spot = has_schema(prim, SHAPING).into();
        }
        let mut outcome = Ok(());
        content.visit(type_name, &mut |_, name, field| {
            let read = || -> Result<(), UsdError> {
                if let Some(value) = value_of(prim, name, time)?
                    && !Datum::of(&value)?.is_some_and(|datum| field.set(&datum))
                {
                    mistyped(prim, name, report);
                }
                Ok(())
            };
            if outcome.is_ok() {
                outcome = read();
            }
        });
        outcome.map(|()| Some(content))
    }

    /// Returns what `entity` has. A prim has one type, so of several it is the one that is `like`
    /// the source prim's, or else the first.
    pub(crate) fn of(
        world: &World,
        entity: Entity,
        like: Option<&Self>,
        note: &mut dyn FnMut(&str),
    ) -> Option<Self> {
        let all = [
            world.get(entity).copied().map(Self::Mesh),
            world.get(entity).copied().map(Self::Shape),
            world.get(entity).copied().map(Self::Light),
            world.get(entity).copied().map(Self::Camera),
        ];
        let all = all.iter().flatten();
        let chosen =
            *all.clone().min_by_key(|it| Some(discriminant(*it)) != like.map(discriminant))?;
        if all.count() > 1 {
            note("has more than one of a mesh, shape, light and camera, and only one is written");
        }
        if let Self::Mesh(mesh) = chosen
            && world.resource::<GeometryTable>().and_then(|table| table.get(mesh)).is_none()
        {
            note("has a mesh that the world's geometry table lacks");
        }
        if chosen.type_name("").is_none() {
            note("has a kind of shape or light that USD lacks");
            return None;
        }
        Some(chosen)
    }

    pub(crate) fn put(self, world: &mut World, entity: Entity) {
        match self {
            Self::Mesh(mesh) => _ = world.set_if_changed(entity, mesh),
            Self::Shape(shape) => _ = world.set_if_changed(entity, shape),
            Self::Light(light) => _ = world.set_if_changed(entity, light),
            Self::Camera(camera) => _ = world.set_if_changed(entity, camera),
        }
    }

    /// Removes the component of this kind, unless `next` is about to overwrite it.
    pub(crate) fn remove_unless_like(self, next: Option<&Self>, world: &mut World, entity: Entity) {
        if next.map(discriminant) == Some(discriminant(&self)) {
            return;
        }
        match self {
            Self::Mesh(_) => _ = world.remove::<Mesh>(entity),
            Self::Shape(_) => _ = world.remove::<Shape>(entity),
            Self::Light(_) => _ = world.remove::<Light>(entity),
            Self::Camera(_) => _ = world.remove::<Camera>(entity),
        }
    }

    /// Returns the type that holds this, in the version of `preferred` if that can hold it too.
    /// Returns `None` for a kind that USD does not have.
    pub(crate) fn type_name(&self, preferred: &str) -> Option<&'static str> {
        let (first, tapered) = match self {
            Self::Mesh(_) => ("Mesh", false),
            Self::Shape(shape) => (
                *SHAPES.get(shape.kind.0 as usize)?,
                shape.radius.to_bits() != shape.radius_top.to_bits(),
            ),
            Self::Light(light) => (*LIGHTS.get(light.kind.0 as usize)?, false),
            Self::Camera(_) => ("Camera", false),
        };
        let revised = REVISED.iter().find(|names| names.0 == first).map(|names| names.1);
        Some(revised.filter(|&name| tapered || name == preferred).unwrap_or(first))
    }

    /// Returns every attribute of a prim of `type_name` that holds this, fallback values included.
    pub(crate) fn attributes(
        mut self,
        type_name: &str,
        table: Option<&GeometryTable>,
    ) -> Vec<Attribute> {
        let mut all = Vec::new();
        let bounds = match self {
            Self::Mesh(mesh) => {
                let geometry = table.and_then(|table| table.get(mesh));
                all = mesh::attributes(geometry.map(|geometry| &**geometry));
                table.and_then(|table| table.bounds(mesh))
            }
            Self::Shape(shape) => shape.bounds(),
            Self::Light(_) | Self::Camera(_) => None,
        };
        self.visit(type_name, &mut |declaration, name, field| {
            all.extend(field.get().map(|datum| Attribute::new(declaration, name, datum)));
        });
        all.extend(bounds.map(|Aabb { min, max, .. }| {
            let corners = [min.to_array(), max.to_array()].concat();
            Attribute::new("float3[]", "extent", Datum::Vectors(corners, 3))
        }));
        all
    }

    /// Sets the fields that `attributes` name. A mesh has none.
    pub(crate) fn overlay(&mut self, type_name: &str, attributes: &[Attribute]) {
        self.visit(type_name, &mut |_, name, field| {
            if let Some(attribute) = attributes.iter().find(|attribute| attribute.name == name) {
                field.set(&attribute.datum);
            }
        });
    }

    /// Returns a test of whether an attribute goes into a prim's component.
    pub(crate) fn holds(prim: Prim<'_>, type_name: &str) -> impl Fn(&str) -> bool {
        let content = Self::fallback(type_name);
        let in_mesh = matches!(content, Some(Self::Mesh(_))).then(|| mesh::holds(prim));
        move |name| {
            let Some(mut content) = content else { return false };
            let mut found = in_mesh.as_ref().is_some_and(|holds| holds(name));
            content.visit(type_name, &mut |_, known, _| found |= known == name);
            found
        }
    }

    fn visit(&mut self, type_name: &str, visitor: &mut field::Visitor<'_>) {
        match self {
            Self::Mesh(_) => {}
            Self::Shape(shape) => field::shape(shape, type_name.ends_with("_1"), visitor),
            Self::Light(light) => field::light(light, visitor),
            Self::Camera(camera) => field::camera(camera, visitor),
        }
    }
}

/// By bits, so that content with a NaN in it does not look changed for ever.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Mesh(a), Self::Mesh(b)) => a == b,
            (Self::Shape(a), Self::Shape(b)) => bytes_of(a) == bytes_of(b),
            (Self::Light(a), Self::Light(b)) => bytes_of(a) == bytes_of(b),
            (Self::Camera(a), Self::Camera(b)) => bytes_of(a) == bytes_of(b),
            _ => false,
        }
    }
}

/// Returns the API schemas that `attributes` call for, each with whether it must be applied or not.
pub(crate) fn api_schemas(attributes: &[Attribute]) -> impl Iterator<Item = (&'static str, bool)> {
    attributes.iter().filter_map(|attribute| match &*attribute.name {
        "inputs:shadow:enable" => Some((SHADOW, true)),
        field::CONE_ANGLE => Some((SHAPING, attribute.datum != Datum::Block)),
        _ => None,
    })
}

/// Returns the authored value of an attribute, if it has one at `time`.
pub(crate) fn value_of(
    prim: Prim<'_>,
    name: &str,
    time: f64,
) -> Result<Option<usd_stage::Value>, UsdError> {
    prim.attribute(name).map_or(Ok(None), |attribute| attribute.get(time))
}

pub(crate) fn mistyped(prim: Prim<'_>, name: &str, report: &mut Report) {
    report.add(&format!("{name} has an unusable value, and is ignored"), || prim.path());
}
