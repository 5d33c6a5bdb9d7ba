//! Writes a pose as the ops that read back as the same bits.

use hierarchy::glam::{DAffine3, DMat4, Vec3};
use hierarchy::{LocalPose, Shear};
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
    let parts = [
        ("double3", TRANSLATE, pose.transform.translation, Vec3::ZERO),
        ("float3", ROTATE, pose.transform.rotation, Vec3::ZERO),
        ("float3", SCALE, pose.transform.scale, Vec3::ONE),
    ];
    for (declaration, name, value, identity) in parts {
        if value != identity {
            // Adding zero drops the sign of a zero, as reading the op will.
            op(declaration, name, Literal::Floats(&(value + Vec3::ZERO).to_array()));
        }
    }
    if let Some(shear) = pose.shear {
        op("matrix4d", SHEAR, Literal::Matrix(&DMat4::from(shear_matrix(shear)).to_cols_array()));
    }
    if len > 0 {
        write_order(writer, &order[..len]);
    }
}

pub(crate) fn shear_matrix(Shear { xy, xz, yz }: Shear) -> DAffine3 {
    let mut matrix = DAffine3::IDENTITY;
    (matrix.y_axis.x, matrix.z_axis.x, matrix.z_axis.y) = (xy.into(), xz.into(), yz.into());
    matrix
}

pub(crate) fn write_order(writer: &mut UsdaWriter, order: &[&str]) {
    writer.property("uniform token[]", ORDER, Literal::Texts(order));
}
