//! A stage's up axis and units, against the world's Y up and metres.

use hierarchy::glam::{DMat4, DVec3, Vec3};
use usd_stage::{Stage, Value};

use crate::Report;
use crate::pose::turn;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Space {
    pub(crate) z_up: bool,
    pub(crate) metres_per_unit: f64,
}

impl Space {
    pub(crate) const WORLD: Self = Self { z_up: false, metres_per_unit: 1.0 };
    /// The turn about X, in degrees, that takes Z up to Y up.
    pub(crate) const Z_UP_PITCH: f32 = -90.0;
    const UNAUTHORED_UNIT: f64 = 0.01;

    pub(crate) fn of(stage: &Stage, report: &mut Report) -> Self {
        let z_up = stage.metadata().get("upAxis").is_some_and(|axis| axis.as_str() == Some("Z"));
        let metres_per_unit = match stage.metadata().get("metersPerUnit").map(Value::as_f64) {
            Some(Some(unit)) if unit.is_normal() => unit,
            Some(_) => {
                report.add("metersPerUnit is not a usable number, so 0.01 stands", || "/");
                Self::UNAUTHORED_UNIT
            }
            None => Self::UNAUTHORED_UNIT,
        };
        Self { z_up, metres_per_unit }
    }

    pub(crate) fn to_world(self) -> DMat4 {
        DMat4::from_scale(DVec3::splat(self.metres_per_unit)) * self.upright()
    }

    pub(crate) fn to_stage(self) -> DMat4 {
        DMat4::from_scale(DVec3::splat(1.0 / self.metres_per_unit)) * self.upright().transpose()
    }

    fn upright(self) -> DMat4 {
        if self.z_up { turn(Vec3::X * Self::Z_UP_PITCH) } else { DMat4::IDENTITY }
    }
}
