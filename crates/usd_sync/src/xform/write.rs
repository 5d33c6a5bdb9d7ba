//! Writes a pose as the ops that read back as the same bits.

use hierarchy::glam::{DMat4, Vec3};
use usd_stage::write::{Literal, UsdaWriter};

use super::{ORDER, RESET};
use crate::pose::Pose;

/// The names of the translate, rotate, scale and shear ops.
pub(crate) struct OpNames([&'static str; 4]);

impl OpNames {
    pub(crate) const PLAIN: Self = Self([
        "xformOp:translate",
        "xformOp:rotateZXY",
        "xformOp:scale",
        "xformOp:transform:shear",
    ]);
    /// For use over a source's ops, which may have the plain names and other types.
    pub(crate) const OVERRIDE: Self = Self([
        "xformOp:translate:renew",
        "xformOp:rotateZXY:renew",
        "xformOp:scale:renew",
        "xformOp:transform:renewShear",
    ]);
}

/// Writes the ops that are not the identity, and their order. Returns whether there were any.
pub(crate) fn write_pose(writer: &mut UsdaWriter, pose: &Pose, OpNames(names): &OpNames) -> bool {
    let mut order = [RESET; 5];
    let mut len = usize::from(pose.reset);
    let mut op = |declaration, name, value: Literal<'_>| {
        writer.property(declaration, name, value);
        order[len] = name;
        len += 1;
    };
    let parts = [
        ("double3", pose.transform.translation, Vec3::ZERO),
        ("float3", pose.transform.rotation, Vec3::ZERO),
        ("float3", pose.transform.scale, Vec3::ONE),
    ];
    for ((declaration, value, identity), &name) in parts.into_iter().zip(names) {
        if value != identity {
            // Adding zero drops the sign of a zero, as reading the op will.
            op(declaration, name, Literal::Floats(&(value + Vec3::ZERO).to_array()));
        }
    }
    if let Some(shear) = pose.shear {
        let mut matrix = DMat4::IDENTITY;
        (matrix.y_axis.x, matrix.z_axis.x) = (shear.xy.into(), shear.xz.into());
        matrix.z_axis.y = shear.yz.into();
        op("matrix4d", names[3], Literal::Matrix(&matrix.to_cols_array()));
    }
    if len > 0 {
        write_order(writer, &order[..len]);
    }
    len > 0
}

pub(crate) fn write_order(writer: &mut UsdaWriter, order: &[&str]) {
    writer.property("uniform token[]", ORDER, Literal::Texts(order));
}
