//! The product of a stack of ops, in `f64`.

use hierarchy::glam::{DAffine3, DMat3, DMat4, DVec3, Vec3};
use hierarchy::{Shear, Transform, decompose};

use crate::pose::turn;
use crate::units::Units;

/// A product that takes further factors on its right.
pub(super) trait Multiply {
    fn translate(&mut self, by: DVec3);
    fn scale(&mut self, by: DVec3);
    fn rotate_about(&mut self, axis: usize, degrees: f64);
    fn rotate(&mut self, by: DMat3);
    fn deform(&mut self, by: DMat3);
}

/// `translation * turned * euler * scale * rest`, where `None` is the identity.
///
/// It stays factored for as long as the ops allow. So a stack that already has the form of a
/// `Transform` and a `Shear` keeps its values, and any plain scale its zeros and mirrored axes.
pub(super) struct Product {
    translation: DVec3,
    turned: Option<DMat3>,
    /// Degrees, as in a `Transform`.
    euler: Vec3,
    scale: DVec3,
    rest: Option<DMat3>,
}

impl Product {
    /// Starts with the change from `units` to the world's.
    pub(super) fn new(units: Units) -> Self {
        Self {
            translation: DVec3::ZERO,
            turned: None,
            euler: Vec3::new(if units.z_up { Units::Z_UP_PITCH } else { 0.0 }, 0.0, 0.0),
            scale: DVec3::splat(units.metres_per_unit),
            rest: None,
        }
    }

    /// Returns `None` if a matrix that had to be decomposed is not finite.
    pub(super) fn finish(self) -> Option<(Transform, Option<Shear>)> {
        let (translation, scale) = (self.translation.as_vec3(), self.scale.as_vec3());
        let rest = self.rest.unwrap_or(DMat3::IDENTITY);
        let (x, y, z) = (rest.x_axis, rest.y_axis, rest.z_axis);
        if x != DVec3::X || (y.y, y.z, z.z) != (1.0, 0.0, 1.0) {
            let linear = self.rotation().unwrap_or(DMat3::IDENTITY)
                * DMat3::from_diagonal(self.scale)
                * rest;
            let hint = Transform::IDENTITY.with_scale(scale);
            let (transform, shear) = decompose(DMat4::from_mat3(linear), &hint)?;
            return Some((Transform { translation, ..transform }, shear));
        }
        let rotation = match self.turned.and_then(|_| self.rotation()) {
            Some(matrix) => decompose(DMat4::from_mat3(matrix), &Transform::IDENTITY)?.0.rotation,
            None => self.euler,
        };
        let shear = Shear { xy: y.x as f32, xz: z.x as f32, yz: z.y as f32 };
        let shear = (shear != Shear::default()).then_some(shear);
        Some((Transform { translation, rotation, scale }, shear))
    }

    fn commutes_with_rotation(&self) -> bool {
        self.rest.is_none() && self.scale == DVec3::splat(self.scale.x)
    }

    fn rotation(&self) -> Option<DMat3> {
        if self.euler == Vec3::ZERO {
            return self.turned;
        }
        let euler = turn(self.euler);
        Some(self.turned.map_or(euler, |turned| turned * euler))
    }
}

impl Multiply for Product {
    fn translate(&mut self, by: DVec3) {
        if by == DVec3::ZERO {
            return;
        }
        let by = self.rest.map_or(by, |rest| rest * by) * self.scale;
        let by = self.rotation().map_or(by, |rotation| rotation * by);
        self.translation += by;
    }

    fn scale(&mut self, by: DVec3) {
        match self.rest {
            None => self.scale *= by,
            Some(_) => self.deform(DMat3::from_diagonal(by)),
        }
    }

    fn rotate_about(&mut self, axis: usize, degrees: f64) {
        if degrees == 0.0 {
            return;
        }
        // Whole turns stay, unless they would cost precision.
        let fits = f64::from(degrees as f32) == degrees;
        let degrees = if fits { degrees } else { degrees % 360.0 } as f32;
        if !self.commutes_with_rotation() {
            return self.deform(turn(Vec3::AXES[axis] * degrees));
        }
        // The angles compose as Y, X, Z from the outside in, so none further in may be taken.
        let Vec3 { x, y, z } = self.euler;
        let is_free = z == 0.0 && (axis == 2 || x == 0.0) && (axis != 1 || y == 0.0);
        if !is_free {
            (self.turned, self.euler) = (self.rotation(), Vec3::ZERO);
        }
        self.euler[axis] = degrees;
    }

    fn rotate(&mut self, by: DMat3) {
        if self.commutes_with_rotation() {
            self.turned = Some(self.rotation().map_or(by, |rotation| rotation * by));
            self.euler = Vec3::ZERO;
        } else {
            self.deform(by);
        }
    }

    fn deform(&mut self, by: DMat3) {
        self.rest = Some(self.rest.map_or(by, |rest| rest * by));
    }
}

/// The plain product, which rounds nothing to `f32`.
impl Multiply for DAffine3 {
    fn translate(&mut self, by: DVec3) {
        self.translation += self.matrix3 * by;
    }

    fn scale(&mut self, by: DVec3) {
        self.deform(DMat3::from_diagonal(by));
    }

    fn rotate_about(&mut self, axis: usize, degrees: f64) {
        // `turn` is the same on every machine, but takes an `f32`. Two of those hold the angle.
        let most = degrees as f32;
        for part in [most, (degrees - f64::from(most)) as f32] {
            if part != 0.0 {
                self.deform(turn(Vec3::AXES[axis] * part));
            }
        }
    }

    fn rotate(&mut self, by: DMat3) {
        self.deform(by);
    }

    fn deform(&mut self, by: DMat3) {
        self.matrix3 *= by;
    }
}
