//! What USD's prim types and applied schemas can hold.

use std::sync::Arc;

use usd_stage::{Prim, Token, Value};

pub(crate) const API_SCHEMAS: &str = "apiSchemas";
pub(crate) const SHADOW: &str = "ShadowAPI";
pub(crate) const SHAPING: &str = "ShapingAPI";
/// The applied schemas that a `Light` holds.
pub(crate) const LIGHT_SCHEMAS: [&str; 3] = ["LightAPI", SHADOW, SHAPING];

pub(crate) fn applied_schemas(prim: Prim<'_>) -> Arc<[Token]> {
    match prim.metadata(API_SCHEMAS) {
        Some(Value::Tokens(schemas)) => schemas,
        _ => Arc::default(),
    }
}

pub(crate) fn has_schema(prim: Prim<'_>, schema: &str) -> bool {
    applied_schemas(prim).iter().any(|applied| applied == schema)
}

/// Returns the type to treat a prim as: its own, or for one that we do not know, its fallback.
pub(crate) fn schema_of<'a>(prim: Prim<'a>, own: &'a str) -> &'a str {
    let is_known = |name: &&str| Class::of(name) != Class::Inert;
    if is_known(&own) {
        return own;
    }
    prim.fallback_types().iter().map(|name| name.as_str()).find(is_known).unwrap_or(own)
}

/// Returns whether prims of a type are `Gprim`s: what is drawn, and takes a material.
#[rustfmt::skip]
pub fn is_geometry(type_name: &str) -> bool {
    matches!(type_name,
        "Mesh" | "Cube" | "Sphere" | "Cylinder" | "Cylinder_1" | "Cone" | "Capsule" | "Capsule_1"
        | "Plane" | "Points" | "BasisCurves" | "HermiteCurves" | "NurbsCurves" | "NurbsPatch"
        | "TetMesh" | "Volume" | "ParticleField" | "ParticleField3DGaussianSplat")
}

/// Which of a node's state has an effect on a prim of some type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    /// Neither a transform nor visibility: a material, say, or a type that USD does not know.
    Inert,
    /// Visibility alone.
    Imageable,
    /// A transform and visibility.
    Xformable,
}

impl Class {
    #[rustfmt::skip]
    pub(crate) fn of(type_name: &str) -> Self {
        match type_name {
            "Xform" | "Mesh" | "Camera" | "PointInstancer"
            | "Cube" | "Sphere" | "Cylinder" | "Cylinder_1" | "Cone" | "Capsule" | "Capsule_1"
            | "Plane" | "Points" | "BasisCurves" | "HermiteCurves" | "NurbsCurves" | "NurbsPatch"
            | "TetMesh" | "SphereLight" | "DistantLight" | "DiskLight" | "RectLight"
            | "CylinderLight" | "DomeLight" | "DomeLight_1" | "PortalLight" | "GeometryLight"
            | "PluginLight" | "LightFilter" | "PluginLightFilter" | "SkelRoot" | "Skeleton"
            | "Volume" | "Field3DAsset" | "OpenVDBAsset" | "ParticleField"
            | "ParticleField3DGaussianSplat" | "GenerativeProcedural" | "SpatialAudio" => {
                Self::Xformable
            }
            "Scope" | "PhysicsJoint" | "PhysicsDistanceJoint" | "PhysicsFixedJoint"
            | "PhysicsPrismaticJoint" | "PhysicsRevoluteJoint" | "PhysicsSphericalJoint" => {
                Self::Imageable
            }
            _ => Self::Inert,
        }
    }
}
