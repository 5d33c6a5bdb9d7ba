//! Writes a pose as the ops that read back as the same bits, but for the sign of a zero.

use hierarchy::LocalPose;
use hierarchy::glam::{DAffine3, DMat4, DVec3};
use usd_stage::write::{Literal, UsdaWriter};

use super::{ORDER, RESET, ROTATE, SCALE, SHEAR, TRANSLATE};

/// Writes the ops that are not the identity, and their order.
pub(crate) fn write_pose(writer: &mut UsdaWriter, pose: &LocalPose) {
    let mut order = [RESET; 5];
    let mut len = usize::from(pose.ignores_parent);
    let mut op = |declaration, name, value: Literal<'_>| {
        writer.property(declaration, name, value);
        order[len] = name;
        len += 1;
    };
    let (numbers, declaration) = (pose.double(), declaration_of(pose));
    let parts = [
        ("double3", TRANSLATE, numbers.translation, DVec3::ZERO),
        (declaration, ROTATE, numbers.rotation, DVec3::ZERO),
        (declaration, SCALE, numbers.scale, DVec3::ONE),
    ];
    for (declaration, name, value, identity) in parts {
        if value != identity {
            with_literal(pose, value, |literal| op(declaration, name, literal));
        }
    }
    if pose.shear.is_some() {
        op("matrix4d", SHEAR, Literal::Matrix(&DMat4::from(shear_matrix(pose)).to_cols_array()));
    }
    if len > 0 {
        write_order(writer, &order[..len]);
    }
}

/// Returns the type of the ops that rotate and scale.
pub(crate) fn declaration_of(pose: &LocalPose) -> &'static str {
    if pose.is_double() { "double3" } else { "float3" }
}

/// Hands `write` a part of `pose`, with the digits that its precision has.
pub(crate) fn with_literal(pose: &LocalPose, part: DVec3, write: impl FnOnce(Literal<'_>)) {
    // Adding zero drops the sign of a zero, as reading the op will.
    match pose.is_double() {
        true => write(Literal::Doubles(&(part + 0.0).to_array())),
        false => write(Literal::Floats(&(part + 0.0).as_vec3().to_array())),
    }
}

pub(crate) fn shear_matrix(pose: &LocalPose) -> DAffine3 {
    let mut matrix = DAffine3::IDENTITY;
    [matrix.y_axis.x, matrix.z_axis.x, matrix.z_axis.y] = pose.double().shear.to_array();
    matrix
}

pub(crate) fn write_order(writer: &mut UsdaWriter, order: &[&str]) {
    writer.property("uniform token[]", ORDER, Literal::Texts(order));
}
