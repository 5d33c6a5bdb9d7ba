//! Evaluates a prim's xformOps as Pixar does.

use hierarchy::LocalPose;
use hierarchy::glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4};
use usd_stage::{Prim, Token, UsdError, Value};

use super::product::{Multiply, Product};
use super::{INVERT, ORDER, RESET};
use crate::Report;
use crate::unheld::Unheld;
use crate::units::Units;

/// Returns the prim's `xformOpOrder`.
pub(crate) fn op_order(prim: Prim<'_>) -> &[Token] {
    prim.attribute(ORDER).and_then(|order| order.default_value()?.as_tokens()).unwrap_or_default()
}

/// Returns the ops that count: those after the last reset.
pub(crate) fn active_ops(prim: Prim<'_>) -> &[Token] {
    after_reset(op_order(prim))
}

fn after_reset(order: &[Token]) -> &[Token] {
    order.rsplit(|op| op == RESET).next().unwrap_or_default()
}

/// Returns the prim's pose at `time`, and whether it may vary.
///
/// `units` are folded into a prim that has no transform above it: a `topmost` one, or one that
/// resets the stack.
pub(crate) fn read_pose(
    prim: Prim<'_>,
    time: f64,
    units: Units,
    topmost: bool,
    report: &mut Report,
) -> Result<(LocalPose, bool), UsdError> {
    let order = op_order(prim);
    let ops = after_reset(order);
    let reset = ops.len() < order.len();
    let mut product = Product::new(units.when(topmost || reset));
    let varies = multiply(&mut product, prim, ops, time, report)?;
    let (transform, shear) = product.finish().unwrap_or_else(|| {
        report.add("the transform is not finite, and is ignored", || prim.path());
        Default::default()
    });
    let mut pose = LocalPose::new(transform);
    (pose.shear, pose.ignores_parent) = (shear, reset);
    Ok((pose, varies))
}

/// A prim's ops at one time, in the stage's own units and in double precision.
pub(crate) struct Stack<'a> {
    ops: &'a [Token],
    pub(crate) matrix: DAffine3,
    faults: Report,
}

impl<'a> Stack<'a> {
    pub(crate) fn read(prim: Prim<'a>, time: f64) -> Result<Self, UsdError> {
        let (ops, mut matrix, mut faults) =
            (active_ops(prim), DAffine3::IDENTITY, Report::default());
        multiply(&mut matrix, prim, ops, time, &mut faults)?;
        Ok(Self { ops, matrix, faults })
    }

    /// Says why these may not be replaced, if one of them says more than `matrix` tells.
    pub(crate) fn obstacle(&self, prim: Prim<'_>) -> Option<String> {
        let unevaluated = self.ops.iter().find_map(|op| Unheld::on_edit(prim, parse(op).0).err());
        unevaluated.or_else(|| {
            Some(format!("the edit would drop an op: {}", self.faults.notes().first()?.cause))
        })
    }

    /// Returns the ops that translate, rotate and scale, if they come in that order and are all.
    pub(crate) fn runs(&self) -> Option<[&'a [Token]; 3]> {
        let mut rest = self.ops;
        let runs = [&["translate"][..], &["rotate", "orient"], &["scale"]].map(|kinds| {
            let kind = |op: &'a Token| parse(op).0.trim_start_matches("xformOp:");
            let is_in_run = |op: &&'a Token| kinds.iter().any(|it| kind(op).starts_with(it));
            let run;
            (run, rest) = rest.split_at(rest.iter().take_while(is_in_run).count());
            run
        });
        rest.is_empty().then_some(runs)
    }
}

/// Multiplies `product` by each of `ops`. Returns whether any may vary.
fn multiply(
    product: &mut impl Multiply,
    prim: Prim<'_>,
    ops: &[Token],
    time: f64,
    report: &mut Report,
) -> Result<bool, UsdError> {
    let mut varies = false;
    let mut ops = ops.iter().map(|op| parse(op)).peekable();
    while let Some((name, invert)) = ops.next() {
        // An op beside its inverse cancels, even if it is singular.
        if ops.next_if_eq(&(name, !invert)).is_some() {
            continue;
        }
        let Some(attribute) = prim.attribute(name) else {
            report.add(&format!("xformOpOrder names the missing op {name}"), || prim.path());
            continue;
        };
        varies |= attribute.may_vary();
        let Some(value) = attribute.get(time)? else { continue };
        if let Err(fault) = apply(product, name, invert, &value) {
            report.add(&format!("{name} {fault}"), || prim.path());
        }
    }
    Ok(varies)
}

/// Returns the name of an op's attribute, and whether the op is its inverse.
fn parse(op: &str) -> (&str, bool) {
    op.strip_prefix(INVERT).map_or((op, false), |name| (name, true))
}

/// Returns what is wrong with an op that is not applied in full.
fn apply(
    product: &mut impl Multiply,
    name: &str,
    invert: bool,
    op: &Value,
) -> Result<(), &'static str> {
    const UNKNOWN: &str = "is no kind of op, and is ignored";
    const MISTYPED: &str = "has the wrong type, and is ignored";
    let kind = name.strip_prefix("xformOp:").ok_or(UNKNOWN)?;
    let kind = kind.bytes().position(|byte| byte == b':').map_or(kind, |suffix| &kind[..suffix]);
    let sign = if invert { -1.0 } else { 1.0 };
    let vector = || op.as_f64s().map(DVec3::from_array).ok_or(MISTYPED);
    let scalar = || op.as_f64().map(|value| value * sign).ok_or(MISTYPED);
    let last_axis = || usize::from(kind.as_bytes()[kind.len() - 1] - b'X');
    let along = |mut rest: DVec3| -> Result<DVec3, &'static str> {
        rest[last_axis()] = scalar()?;
        Ok(rest)
    };

    match kind {
        "translate" => product.translate(vector()? * sign),
        "translateX" | "translateY" | "translateZ" => product.translate(along(DVec3::ZERO)?),
        "scale" => product.scale(if invert { vector()?.recip() } else { vector()? }),
        // Pixar inverts these by negating them.
        "scaleX" | "scaleY" | "scaleZ" => product.scale(along(DVec3::ONE)?),
        "rotateX" | "rotateY" | "rotateZ" => product.rotate_about(last_axis(), scalar()?),
        "rotateXYZ" | "rotateXZY" | "rotateYXZ" | "rotateYZX" | "rotateZXY" | "rotateZYX" => {
            let degrees = vector()? * sign;
            let first_to_last = &kind.as_bytes()["rotate".len()..];
            for place in if invert { [0, 1, 2] } else { [2, 1, 0] } {
                let axis = usize::from(first_to_last[place] - b'X');
                product.rotate_about(axis, degrees[axis]);
            }
        }
        "orient" => {
            let rotation = orientation(op.as_f64s().ok_or(MISTYPED)?);
            product.rotate(if invert { rotation.transpose() } else { rotation });
        }
        "transform" => {
            let mut matrix = DMat4::from_cols_array(&op.as_f64s().ok_or(MISTYPED)?);
            if invert {
                matrix = matrix.try_inverse().ok_or("has no inverse, and is ignored")?;
            }
            product.translate(matrix.w_axis.truncate());
            product.deform(DMat3::from_mat4(matrix));
            if !matrix.row(3).abs_diff_eq(DVec4::W, 1e-6) {
                return Err("is not affine, and its projection is ignored");
            }
        }
        _ => return Err(UNKNOWN),
    }
    Ok(())
}

/// Pixar does not normalise: the real part alone gives the angle, and the rest only the axis.
fn orientation([real, x, y, z]: [f64; 4]) -> DMat3 {
    let axis = DVec3::new(x, y, z);
    if axis.length() <= 1e-10 {
        return DMat3::IDENTITY;
    }
    let cos = real.clamp(-1.0, 1.0);
    let axis = axis.normalize() * (1.0 - cos * cos).sqrt();
    DMat3::from_quat(DQuat::from_vec4(axis.extend(cos)))
}
