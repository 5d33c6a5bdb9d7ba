//! What a prim is, beyond a place in the tree: a mesh, a shape, a light or a camera.

mod mesh;

use std::borrow::Cow;
use std::mem::discriminant;
use std::sync::LazyLock;

use bytemuck::{bytes_of, pod_read_unaligned};
use hierarchy::{Aabb, Camera, GeometryTable, Light, LightKind, Mesh, Shape, ShapeKind};
use renew_ecs::{Described, Descriptor, Entity, World};
use usd_stage::write::Literal;
use usd_stage::{Prim, UsdError};

pub(crate) use mesh::{MeshReader, block_other_normals, integers, push_primvar, read_uvs, vectors};

use crate::Report;
use crate::attribute::{Attribute, Datum};
use crate::mapping::Mapping;
use crate::schema::{SHADOW, SHAPING, has_schema, schema_of};

pub(crate) const DISPLAY_COLOR: &str = "primvars:displayColor";
const CONE_ANGLE: &str = "inputs:shaping:cone:angle";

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

/// Attributes are written in the order of their fields, but for these. Exports keep their bytes.
const WRITTEN_FIRST: [&str; 2] = ["projection", "clippingRange"];
const WRITTEN_LAST: [&str; 9] = [
    CONE_ANGLE,
    "inputs:normalize",
    "inputs:enableColorTemperature",
    "inputs:shadow:enable",
    "treatAsPoint",
    "treatAsLine",
    "axis",
    "doubleSided",
    DISPLAY_COLOR,
];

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
            light.spot = has_fallback_cone(prim).into();
        }
        let (mapping, mut bytes) = (content.mapping(), Cow::from(content.bytes()));
        for binding in mapping.on(type_name) {
            mapping.read(binding, &mut bytes, (prim, time), report)?;
        }
        Ok(Some(content.with_bytes(&bytes, type_name)))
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
        self,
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
        all.extend(self.mapping().attributes(type_name, self.bytes()));
        all.extend(bounds.map(|Aabb { min, max, .. }| {
            let corners = [min.to_array(), max.to_array()].concat();
            Attribute::new("float3[]", "extent", Datum::Vectors(corners, 3))
        }));
        all
    }

    /// Sets the fields that `attributes` name. A mesh has none.
    pub(crate) fn overlay(&mut self, type_name: &str, attributes: &[Attribute]) {
        let (mapping, mut bytes) = (self.mapping(), self.bytes().to_vec());
        for binding in mapping.on(type_name) {
            if let Some(attribute) = attributes.iter().find(|it| it.name == binding.name) {
                mapping.set(binding, &mut bytes, &attribute.datum);
            }
        }
        *self = self.with_bytes(&bytes, type_name);
    }

    /// Returns a test of whether an attribute goes into a prim's component.
    pub(crate) fn holds(prim: Prim<'_>, type_name: &str) -> impl Fn(&str) -> bool {
        let content = Self::fallback(type_name);
        let in_mesh = matches!(content, Some(Self::Mesh(_))).then(|| mesh::holds(prim));
        move |name| {
            in_mesh.as_ref().is_some_and(|holds| holds(name))
                || content.is_some_and(|it| it.mapping().on(type_name).any(|it| it.name == name))
        }
    }

    /// Returns whether what `prim` is may vary.
    pub(crate) fn varies(prim: Prim<'_>) -> bool {
        let animated = prim.animated_attributes();
        let mut animated =
            animated.into_iter().filter(|name| !name.starts_with("xformOp:")).peekable();
        animated.peek().is_some()
            && animated.any(Self::holds(prim, schema_of(prim, prim.type_name())))
    }

    fn mapping(&self) -> &'static Mapping {
        fn of<T: Described>() -> Mapping {
            Mapping::of_hints(Descriptor::of::<T>()).ordered_by(|name| {
                let last = WRITTEN_LAST.iter().position(|&it| it == name);
                (!WRITTEN_FIRST.contains(&name), last)
            })
        }
        // A mesh's attributes are those of its geometry.
        static NONE: LazyLock<Mapping> =
            LazyLock::new(|| Mapping::of_hints(Descriptor::named::<()>("")));
        static SHAPE: LazyLock<Mapping> = LazyLock::new(of::<Shape>);
        static LIGHT: LazyLock<Mapping> = LazyLock::new(of::<Light>);
        static CAMERA: LazyLock<Mapping> = LazyLock::new(of::<Camera>);
        match self {
            Self::Mesh(_) => &NONE,
            Self::Shape(_) => &SHAPE,
            Self::Light(_) => &LIGHT,
            Self::Camera(_) => &CAMERA,
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Mesh(mesh) => bytes_of(mesh),
            Self::Shape(shape) => bytes_of(shape),
            Self::Light(light) => bytes_of(light),
            Self::Camera(camera) => bytes_of(camera),
        }
    }

    /// Returns content of this kind with these bytes, as a prim of `type_name` has it.
    fn with_bytes(&self, bytes: &[u8], type_name: &str) -> Self {
        match self {
            Self::Mesh(_) => Self::Mesh(pod_read_unaligned(bytes)),
            Self::Light(_) => Self::Light(pod_read_unaligned(bytes)),
            Self::Camera(_) => Self::Camera(pod_read_unaligned(bytes)),
            Self::Shape(_) => {
                let mut shape: Shape = pod_read_unaligned(bytes);
                if self.mapping().on(type_name).any(|it| it.name == "radius") {
                    shape.radius_top = shape.radius;
                }
                Self::Shape(shape)
            }
        }
    }
}

/// By bits, so that content with a NaN in it does not look changed for ever.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && self.bytes() == other.bytes()
    }
}

/// `ShapingAPI`'s fallback is a cone. Those of its other attributes, and of `ShadowAPI`, are what a
/// light has without it. A block is how the first release's layers took a cone away.
fn has_fallback_cone(prim: Prim<'_>) -> bool {
    has_schema(prim, SHAPING) && !prim.attribute(CONE_ANGLE).is_some_and(|it| it.is_blocked())
}

/// Returns what to author so that an attribute with no value goes on meaning what it does.
pub(crate) fn unauthored(prim: Prim<'_>, name: &str) -> Literal<'static> {
    match name {
        CONE_ANGLE if has_fallback_cone(prim) => Literal::Float(Light::default().cone_angle),
        _ => Literal::Block,
    }
}

/// Returns the API schemas that `attributes` call for, each with whether it must be applied or not.
pub(crate) fn api_schemas(attributes: &[Attribute]) -> impl Iterator<Item = (&'static str, bool)> {
    attributes.iter().filter_map(|attribute| match &*attribute.name {
        "inputs:shadow:enable" => Some((SHADOW, true)),
        CONE_ANGLE => Some((SHAPING, attribute.datum != Datum::Block)),
        crate::look::BINDING => Some(("MaterialBindingAPI", true)),
        name if name.starts_with("skel:") || name.starts_with("primvars:skel:") => {
            Some(("SkelBindingAPI", true))
        }
        _ => None,
    })
}
