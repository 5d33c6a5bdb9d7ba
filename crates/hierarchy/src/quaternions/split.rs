//! The rotation and scale of a world matrix, with the same bits on every CPU.

use glam::{DMat3, Quat, Vec3};

use crate::affine::{NAN, canonical};
use crate::decompose::Frame;
use crate::precise::{columns, narrow};
use crate::real::{Real, pick_all};
use crate::{GlobalTransform, rotation};

/// Returns the quaternion as it is handed out: with a real part that is not negative.
#[cfg_attr(optimized, inline(always))]
pub(super) fn tidy<R: Real>([x, y, z, w]: [R; 4]) -> [R; 4] {
    let sign = w.constant(1.0).negated_if(w.below(0.0));
    [canonical(x * sign), canonical(y * sign), canonical(z * sign), canonical(w * sign)]
}

/// What [`Frame`] does, in single precision. Returns the quaternion, and then the scale with a 1; or
/// with a 0, if an axis is too short, too long or too slanted for that precision.
#[cfg_attr(optimized, inline(always))]
pub(super) fn split<R: Real>([top, middle, bottom]: [[R; 4]; 3], signs: [R; 3]) -> [[R; 4]; 2] {
    let a = [top[0], middle[0], bottom[0]];
    let b = [top[1], middle[1], bottom[1]];
    let c = [top[2], middle[2], bottom[2]];
    let one = a[0].constant(1.0);
    let sx = dot(a, a).root().negated_if(signs[0].below(0.0));
    let x = times(a, one / sx);
    let lean = times(x, dot(x, b));
    let upright = [b[0] - lean[0], b[1] - lean[1], b[2] - lean[2]];
    let sy = dot(upright, upright).root().negated_if(signs[1].below(0.0));
    let y = times(upright, one / sy);
    let z = [x[1] * y[2] - x[2] * y[1], x[2] * y[0] - x[0] * y[2], x[0] * y[1] - x[1] * y[0]];
    let sz = dot(z, c);
    let is_sound = is_sound(sx, a) & is_sound(sy, b) & is_sound(sz, c);

    // Where the signs have the wrong hand, the axis that strays furthest is the mirrored one.
    let is_mirrored = sz.negated_if(signs[2].below(0.0)).below(0.0);
    let flips_x = is_mirrored & !(y[1].less(x[0]) | (-z[2]).less(x[0]));
    let flips_y = is_mirrored & !(flips_x | (-z[2]).less(y[1]));
    let (fx, fy) = (one.negated_if(flips_x), one.negated_if(flips_y));
    let quat = tidy(quat_of_axes(times(x, fx), times(y, fy), times(z, fx * fy)));
    [quat, [sx * fx, sy * fy, sz * (fx * fy), one.unless(!is_sound, 0.0)]]
}

/// For what [`split`] gives up on.
#[cold]
pub(super) fn split_precisely(global: &GlobalTransform, signs: Vec3) -> (Quat, Vec3) {
    let matrix = global.widen().matrix3;
    if !matrix.is_finite() {
        return (Quat::from_array([NAN; 4]), Vec3::splat(NAN));
    }
    let turn = Frame::of(&matrix, signs, &DMat3::IDENTITY).rotation();
    let scale = [0, 1, 2].map(|axis| columns(&turn)[axis].dot(columns(&matrix)[axis]));
    (rotation::to_quat(&turn), narrow(scale.into()))
}

/// Whether a column's square is in range, and it lies within 45 degrees of its axis.
#[cfg_attr(optimized, inline(always))]
fn is_sound<R: Real>(scale: R, column: [R; 3]) -> R::Mask {
    let square = dot(column, column);
    square.above(1e-30) & square.below(1e30) & square.less(scale * scale * 2.0)
}

/// Each row of this symmetric table is a multiple of the quaternion. A long one is precise.
#[cfg_attr(optimized, inline(always))]
fn quat_of_axes<R: Real>(x: [R; 3], y: [R; 3], z: [R; 3]) -> [R; 4] {
    let (xy, xz, yz) = (x[1] + y[0], x[2] + z[0], y[2] + z[1]);
    let (wx, wy, wz) = (y[2] - z[1], z[0] - x[2], x[1] - y[0]);
    let (sum, difference, less, more) = (x[0] + y[1], x[0] - y[1], -z[2] + 1.0, z[2] + 1.0);
    let x_or_y = pick_all(
        difference.above(0.0),
        [less + difference, xy, xz, wx],
        [xy, less - difference, yz, wy],
    );
    let z_or_w = pick_all(sum.below(0.0), [xz, yz, more - sum, wz], [wx, wy, wz, more + sum]);
    let [a, b, c, d] = pick_all(z[2].below(0.0), x_or_y, z_or_w);
    let factor = a.constant(1.0) / ((a * a + b * b) + (c * c + d * d)).root();
    [a * factor, b * factor, c * factor, d * factor]
}

#[cfg_attr(optimized, inline(always))]
fn dot<R: Real>(a: [R; 3], b: [R; 3]) -> R {
    (a[0] * b[0] + a[1] * b[1]) + a[2] * b[2]
}

#[cfg_attr(optimized, inline(always))]
fn times<R: Real>([x, y, z]: [R; 3], factor: R) -> [R; 3] {
    [x * factor, y * factor, z * factor]
}
