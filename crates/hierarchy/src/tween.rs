//! A local pose part of the way between two, with the same bits on every CPU.
//!
//! Changing a constant or the order of operations changes the results.

use crate::affine::{rows_of_euler, rows_of_quat};
use crate::euler::to_quat;
use crate::real::{Real, pick_all};
use crate::trig::{atan, past_diagonal, sin_cos_in_range};

/// Returns the local matrix at `alpha` of the way between two translations, rotations and scales.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn rows<R: Real>(from: [[R; 3]; 3], to: [[R; 3]; 3], alpha: f32) -> [[R; 4]; 3] {
    let ([a, b, c], [x, y, z]) = (from[2], to[2]);
    let flips = [is_flipped(a, x), is_flipped(b, y), is_flipped(c, z)];
    let mirrored = [a.negated_if(flips[0]), b.negated_if(flips[1]), c.negated_if(flips[2])];
    let (translation, scale) = (lerp(from[0], to[0], alpha), lerp(mirrored, to[2], alpha));
    // Angles mean something else in a mirror, so they change with it.
    let (old, new) = (pick_all(flips[0] | flips[1] | flips[2], to[1], from[1]), to[1]);

    // Each way is worked out only if some lane takes it.
    let (is_arc, mut rows) = (takes_arc(old, new), [[a; 4]; 3]);
    if R::any(!is_arc) {
        rows = rows_of_euler([translation, lerp(old, new, alpha), scale]);
    }
    if R::any(is_arc) {
        let arc = rows_of_quat(translation, slerp(to_quat(old), to_quat(new), alpha), scale);
        rows = [
            pick_all(is_arc, arc[0], rows[0]),
            pick_all(is_arc, arc[1], rows[1]),
            pick_all(is_arc, arc[2], rows[2]),
        ];
    }
    rows
}

/// A number that does not change keeps its value, even an infinite one.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn lerp<R: Real>(from: [R; 3], mut to: [R; 3], alpha: f32) -> [R; 3] {
    for axis in 0..3 {
        let (old, new) = (from[axis], to[axis]);
        to[axis] = R::pick(old.equals(new), new, old + (new - old) * alpha);
    }
    to
}

#[cfg_attr(optimized, inline(always))]
fn is_flipped<R: Real>(old: R, new: R) -> R::Mask {
    new.flipped_by(old.bits()).below(0.0) & old.magnitude().above(0.0)
}

/// Returns whether a rotation takes the shortest arc, and not the way that its angles say.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn takes_arc<R: Real>([a, b, c]: [R; 3], [x, y, z]: [R; 3]) -> R::Mask {
    let [pitch, yaw, roll] = [(x - a).magnitude(), (y - b).magnitude(), (z - c).magnitude()];
    let is_spinning =
        spins(a, x, yaw + roll) | spins(b, y, pitch + roll) | spins(c, z, pitch + yaw);
    (pitch + yaw + roll).above(0.0) & !is_spinning
}

/// Returns whether one angle is taken at its word, though that is the long way round. The two others
/// changed by `others` in all.
///
/// An angle that is kept within one turn leaps when it wraps, and so may those of a quaternion.
#[cfg_attr(optimized, inline(always))]
fn spins<R: Real>(old: R, new: R, others: R) -> R::Mask {
    let (turn, reach) = ((new - old).magnitude(), old.magnitude().larger(new.magnitude()));
    let has_wrapped = turn.above(270.0) & !turn.larger(reach).above(360.0);
    let may_be_of_quaternions = others.above(0.0) & !reach.above(180.0);
    others.below(90.0) & !(turn.below(180.0) | has_wrapped | may_be_of_quaternions)
}

/// Returns the rotation at `alpha` of the shortest steady turn between two unit quaternions.
/// It is not normalised.
#[cfg_attr(optimized, inline(always))]
fn slerp<R: Real>([a, b, c, d]: [R; 4], [x, y, z, w]: [R; 4], alpha: f32) -> [R; 4] {
    let along = (a * x + b * y) + (c * z + d * w);
    let [x, y, z, w] = [x - a * along, y - b * along, z - c * along, w - d * along];
    let across = ((x * x + y * y) + (z * z + w * w)).root();
    // A negative `along` turns the other way, towards the opposite quaternion, which is nearer.
    let half = (atan(past_diagonal(across, along.magnitude())) + 45.0).flipped_by(along.bits());
    let (sin, cos) = sin_cos_in_range(half * alpha);
    let cos = cos * across.unless(!across.above(1e-12), 1.0);
    [a * cos + x * sin, b * cos + y * sin, c * cos + z * sin, d * cos + w * sin]
}
