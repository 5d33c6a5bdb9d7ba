//! A stage's up axis and units, against the world's Y up and metres.

use hierarchy::glam::{DAffine3, DMat3, DVec3, Vec3};
use hierarchy::{LocalPose, Transform, decompose};
use usd_stage::{Stage, Value};

use crate::Report;
use crate::pose::{affine, refined, turn, widen};

/// A stage's unit of length and up axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units {
    pub(crate) z_up: bool,
    pub(crate) metres_per_unit: f64,
}

impl Units {
    /// Metres with Y up, as in a world.
    pub const WORLD: Self = Self { z_up: false, metres_per_unit: 1.0 };
    /// The turn about X, in degrees, that takes Z up to Y up.
    pub(crate) const Z_UP_PITCH: f32 = -90.0;
    const UNAUTHORED_UNIT: f64 = 0.01;

    /// Returns the units of so many metres, with Z or else Y up; or `None` if that length is zero,
    /// subnormal or not finite, since nothing can be converted to such a unit.
    pub fn new(metres_per_unit: f64, z_up: bool) -> Option<Self> {
        metres_per_unit.is_normal().then_some(Self { z_up, metres_per_unit })
    }

    /// Returns the length of one unit, in metres.
    pub fn metres_per_unit(self) -> f64 {
        self.metres_per_unit
    }

    /// Returns whether Z is up, and not Y.
    pub fn is_z_up(self) -> bool {
        self.z_up
    }

    /// Returns the units of `asset` when a stage of these units refers to it: its own where it states
    /// them, and else these.
    pub fn of_reference(self, asset: &Stage) -> Self {
        let (own, states) =
            (Self::of(asset, &mut Report::default()), |key| asset.metadata().get(key).is_some());
        Self {
            z_up: if states("upAxis") { own } else { self }.z_up,
            metres_per_unit: if states("metersPerUnit") { own } else { self }.metres_per_unit,
        }
    }

    pub(crate) fn of(stage: &Stage, report: &mut Report) -> Self {
        let z_up = stage.metadata().get("upAxis").is_some_and(|axis| axis.as_str() == Some("Z"));
        let authored = stage.metadata().get("metersPerUnit");
        let unit = authored.map_or(Some(Self::UNAUTHORED_UNIT), Value::as_f64);
        unit.and_then(|unit| Self::new(unit, z_up)).unwrap_or_else(|| {
            report.add("metersPerUnit is not a usable number, so 0.01 stands", || "/");
            Self { z_up, metres_per_unit: Self::UNAUTHORED_UNIT }
        })
    }

    /// Returns these units if `folded`, and else the world's, which change nothing.
    pub(crate) fn when(self, folded: bool) -> Self {
        if folded { self } else { Self::WORLD }
    }

    /// Returns the transform from these units to metres with Y up.
    pub fn to_world(self) -> DAffine3 {
        DAffine3::from_mat3(self.upright() * self.metres_per_unit)
    }

    pub(crate) fn to_stage(self) -> DAffine3 {
        DAffine3::from_mat3(self.upright().transpose() / self.metres_per_unit)
    }

    /// Returns `pose` in these units, part by part, so that it keeps its zeros and mirrored axes.
    pub(crate) fn unfold(self, mut pose: LocalPose) -> LocalPose {
        if self == Self::WORLD {
            return pose;
        }
        if pose.is_double() {
            let exact = self.to_stage() * affine(&pose);
            pose.precision = None;
            return refined(self.unfold(pose), Some(exact));
        }
        let Transform { translation, mut rotation, scale } = pose.transform;
        let unscaled = |vector| -> DVec3 { widen(vector) / self.metres_per_unit };
        let tilt = self.upright().transpose();
        if self.z_up && rotation.y == 0.0 {
            rotation.x -= Self::Z_UP_PITCH;
        } else if self.z_up {
            let turned = DAffine3::from_mat3(tilt * turn(rotation)).into();
            rotation = decompose(turned, &Transform::IDENTITY).map_or(rotation, |it| it.0.rotation);
        }
        let translation = (tilt * unscaled(translation)).as_vec3();
        pose.transform = Transform { translation, rotation, scale: unscaled(scale).as_vec3() };
        pose
    }

    fn upright(self) -> DMat3 {
        if self.z_up { turn(Vec3::X * Self::Z_UP_PITCH) } else { DMat3::IDENTITY }
    }
}

impl Default for Units {
    fn default() -> Self {
        Self::WORLD
    }
}
