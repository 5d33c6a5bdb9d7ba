//! The names of value types, and the types of the metadata that Pixar's schemas register.

use crate::{NumberType, Scalar, Shape};

/// How one value, or one element of an array, is spelt.
#[derive(Clone, Copy)]
pub(super) enum Element {
    Number(NumberType),
    Token,
    String,
    Asset,
    PathExpression,
}

#[derive(Clone, Copy)]
pub(super) struct ValueType {
    /// `None` for a type that we do not know, or that has no values.
    pub element: Option<Element>,
    pub array: bool,
}

impl ValueType {
    pub(super) fn named(name: &str, array: bool) -> Self {
        let element = match name {
            "token" => Some(Element::Token),
            "string" => Some(Element::String),
            "asset" => Some(Element::Asset),
            "pathExpression" => Some(Element::PathExpression),
            _ => number_type(name).map(Element::Number),
        };
        Self { element, array }
    }
}

/// The capitalised names are those of USD's first releases.
fn number_type(name: &str) -> Option<NumberType> {
    use Scalar::{Double, Float, Half, Int};
    use Shape::{Matrix, Quaternion, Vector};
    let (scalar, shape) = match name {
        "bool" => (Scalar::Bool, Shape::Scalar),
        "uchar" => (Scalar::UChar, Shape::Scalar),
        "int" | "PointIndex" | "EdgeIndex" | "FaceIndex" => (Int, Shape::Scalar),
        "uint" => (Scalar::UInt, Shape::Scalar),
        "int64" => (Scalar::Int64, Shape::Scalar),
        "uint64" => (Scalar::UInt64, Shape::Scalar),
        "half" => (Half, Shape::Scalar),
        "float" => (Float, Shape::Scalar),
        "double" => (Double, Shape::Scalar),
        "timecode" => (Scalar::TimeCode, Shape::Scalar),
        "duration" => (Scalar::Duration, Shape::Scalar),
        "int2" | "Vec2i" => (Int, Vector(2)),
        "int3" | "Vec3i" => (Int, Vector(3)),
        "int4" | "Vec4i" => (Int, Vector(4)),
        "half2" | "texCoord2h" | "Vec2h" => (Half, Vector(2)),
        "half3" | "point3h" | "normal3h" | "vector3h" | "color3h" | "texCoord3h" | "Vec3h" => {
            (Half, Vector(3))
        }
        "half4" | "color4h" | "Vec4h" => (Half, Vector(4)),
        "float2" | "texCoord2f" | "Vec2f" => (Float, Vector(2)),
        "float3" | "point3f" | "normal3f" | "vector3f" | "color3f" | "texCoord3f" | "Vec3f"
        | "PointFloat" | "NormalFloat" | "VectorFloat" | "ColorFloat" => (Float, Vector(3)),
        "float4" | "color4f" | "Vec4f" => (Float, Vector(4)),
        "double2" | "texCoord2d" | "Vec2d" => (Double, Vector(2)),
        "double3" | "point3d" | "normal3d" | "vector3d" | "color3d" | "texCoord3d" | "Vec3d"
        | "Point" | "Normal" | "Vector" | "Color" => (Double, Vector(3)),
        "double4" | "color4d" | "Vec4d" => (Double, Vector(4)),
        "quath" | "Quath" => (Half, Quaternion),
        "quatf" | "Quatf" => (Float, Quaternion),
        "quatd" | "Quatd" => (Double, Quaternion),
        "matrix2d" | "Matrix2d" => (Double, Matrix(2)),
        "matrix3d" | "Matrix3d" => (Double, Matrix(3)),
        "matrix4d" | "frame4d" | "Matrix4d" | "Frame" | "Transform" => (Double, Matrix(4)),
        _ => return None,
    };
    Some(NumberType { scalar, shape })
}

/// Returns the type of a plain metadata field. Text spells none, and a binary layer stores this one.
pub(super) fn metadata_type(key: &str) -> Option<ValueType> {
    let (name, array) = match key {
        "active" | "hidden" | "instanceable" | "noLoadHint" | "hasOwnedSubLayers" => {
            ("bool", false)
        }
        "elementSize" | "framePrecision" | "unauthoredValuesIndex" => ("int", false),
        "arraySizeConstraint" => ("int64", false),
        "weight" => ("float", false),
        "startTimeCode" | "endTimeCode" | "startFrame" | "endFrame" | "framesPerSecond"
        | "timeCodesPerSecond" | "metersPerUnit" | "kilogramsPerUnit" => ("double", false),
        "bindMaterialAs"
        | "colorManagementSystem"
        | "colorSpace"
        | "connectability"
        | "constraintTargetIdentifier"
        | "defaultPrim"
        | "interpolation"
        | "kind"
        | "outputName"
        | "renderType"
        | "upAxis" => ("token", false),
        "comment"
        | "displayGroup"
        | "displayName"
        | "documentation"
        | "owner"
        | "prefix"
        | "renderSettingsPrimPath"
        | "sessionOwner"
        | "suffix"
        | "symmetricPeer" => ("string", false),
        "colorConfiguration" => ("asset", false),
        "allowedTokens" => ("token", true),
        "displayGroupOrder" => ("string", true),
        "payloadAssetDependencies" => ("asset", true),
        _ => return None,
    };
    Some(ValueType::named(name, array))
}
