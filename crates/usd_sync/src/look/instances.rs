//! A `PointInstancer`'s arrays.

use std::collections::BTreeSet;
use std::iter::successors;

use hierarchy::glam::{Quat, Vec3, Vec3Swizzles};
use renew_visual::{Instancer, Instances};
use usd_stage::{Prim, Stage, UsdError, Value};

use super::reader::quat;
use super::{Part, Reader, placeholder};
use crate::pose::turn;
use crate::schema::{Class, schema_of};
use crate::{Report, Units};

/// The attributes that [`Instances`] holds.
pub(super) const HELD: [&str; 9] = [
    "protoIndices",
    "positions",
    "orientations",
    "orientationsf",
    "scales",
    "invisibleIds",
    "velocities",
    "accelerations",
    "angularVelocities",
];

impl<'a> Reader<'a> {
    pub(super) fn instancer(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let targets = prim.targets("prototypes");
        let prototypes = Vec::from_iter(targets.iter().map(|path| self.stage.prim(path.as_str())));
        let is_topmost = |prototype: &Option<Prim<'_>>| {
            let mut above = successors(prototype.and_then(Prim::parent), |it| it.parent());
            prototype.is_some_and(Prim::is_listed)
                && above.all(|it| Class::of(schema_of(it, it.type_name())) != Class::Xformable)
        };
        let is_folded = Vec::from_iter(prototypes.iter().map(is_topmost));
        let instances = self.asset(prim, |reader| {
            let mut instances = reader.instances(prim)?;
            let units = Units::of(reader.stage, &mut Report::default());
            refold(&mut instances, &is_folded, Units::WORLD, units);
            Ok(Some(instances))
        })?;
        let prototypes = prototypes.into_iter().map(placeholder).collect();
        Ok(instances.map(|instances| Part::Instancer(Instancer::new(prototypes, instances))))
    }

    /// An inactive instance counts as hidden.
    fn instances(&mut self, prim: Prim<'a>) -> Result<Instances, UsdError> {
        self.varies |= instances_vary(prim);
        let mut it = Instances::default();
        it.prototypes = self.integers(prim, "protoIndices")?;
        let count = it.prototypes.len();
        let is_single = self
            .value(prim, "orientationsf")?
            .is_some_and(|it| it.as_array().is_some_and(|it| !it.is_empty()));
        let orientations = if is_single { "orientationsf" } else { "orientations" };

        // As in Pixar, rates that are sampled along with their values replace all interpolation.
        let (now, clock) = (self.time, self.stage.time_codes_per_second());
        let around = |name| prim.attribute(name)?.samples_around(now);
        let seconds = |value, rate| {
            let [sample, _] = around(value).filter(|&it| Some(it) == around(rate))?;
            Some(((now - sample) / clock) as f32)
        };
        let moving = seconds("positions", "velocities");
        let turning = seconds(orientations, "angularVelocities");
        let is_held = moving.or(turning).is_some();
        let time = |name| around(name).filter(|_| is_held).map_or(now, |[sample, _]| sample);
        for (name, array) in [
            ("positions", &mut it.positions),
            ("scales", &mut it.scales),
            ("velocities", &mut it.velocities),
            ("accelerations", &mut it.accelerations),
            ("angularVelocities", &mut it.angular_velocities),
        ] {
            self.time = time(name);
            *array = self.one_each(prim, name, count)?;
        }
        self.time = time(orientations);
        it.orientations = self.one_each(prim, orientations, count)?.into_iter().map(quat).collect();
        self.time = now;
        if let Some(seconds) = moving {
            let accelerates = around("accelerations") == around("velocities");
            advance(&mut it, seconds, accelerates);
        }
        if let Some(seconds) = turning {
            for (orientation, &rate) in it.orientations.iter_mut().zip(&it.angular_velocities) {
                *orientation = spin(rate * seconds) * *orientation;
            }
        }

        let longs = |value: Option<Value>| match value.as_ref().and_then(Value::as_array) {
            Some(array) => array.to_i64().map(Vec::from),
            None => Ok(Vec::new()),
        };
        let ids = longs(self.value(prim, "ids")?)?;
        let mut hidden = BTreeSet::from_iter(longs(self.value(prim, "invisibleIds")?)?);
        hidden.extend(longs(prim.metadata("inactiveIds"))?);
        let id = |index: u32| ids.get(index as usize).copied().unwrap_or(index.into());
        it.hidden = (0..count as u32).filter(|&it| hidden.contains(&id(it))).collect();
        Ok(it)
    }
}

fn advance(instances: &mut Instances, seconds: f32, accelerates: bool) {
    let Instances { positions, velocities, accelerations, .. } = instances;
    for (index, (position, velocity)) in positions.iter_mut().zip(velocities).enumerate() {
        let gain =
            accelerations.get(index).filter(|_| accelerates).map_or(Vec3::ZERO, |&it| it * seconds);
        *position += (*velocity + gain / 2.0) * seconds;
        *velocity += gain;
    }
}

/// The turn about `axis` by as many degrees as that is long, with the same bits on every machine.
fn spin(axis: Vec3) -> Quat {
    let (axis, degrees) = axis.normalize_and_length();
    let half = turn(Vec3::Z * (degrees / 2.0)).x_axis.as_vec3();
    Quat::from_vec4((axis * half.y).extend(half.x))
}

/// A prototype with no transform above it has the stage's units folded into its own, and so has its
/// instancer. Its instances take them out again. This makes those that did so for the units `from` do
/// so for `to`. `is_folded` goes by the prototype's place.
pub(super) fn refold(instances: &mut Instances, is_folded: &[bool], from: Units, to: Units) {
    if from == to || !is_folded.contains(&true) {
        return;
    }
    let Instances { prototypes, orientations, scales, .. } = instances;
    scales.resize(prototypes.len(), Vec3::ONE);
    let pitch = Units::Z_UP_PITCH * (f32::from(from.z_up) - f32::from(to.z_up));
    if pitch != 0.0 {
        orientations.resize(prototypes.len(), Quat::IDENTITY);
    }
    for (index, &prototype) in prototypes.iter().enumerate() {
        if is_folded.get(prototype as usize) == Some(&true) {
            scales[index] *= (from.metres_per_unit / to.metres_per_unit) as f32;
            if pitch != 0.0 {
                scales[index] = scales[index].xzy();
                orientations[index] *= spin(Vec3::X * pitch);
            }
        }
    }
}

/// Returns whether an instancer's arrays may differ from one time to another.
pub(crate) fn instances_vary(prim: Prim<'_>) -> bool {
    // One sample of a rate is enough to move them.
    let varies = |name: &&str| {
        let is_rate = ["velocities", "angularVelocities"].contains(name);
        prim.attribute(name)
            .is_some_and(|it| it.may_vary() || is_rate && it.samples_around(0.0).is_some())
    };
    HELD.iter().any(varies)
}

/// Returns an instancer's arrays, in the stage's own units.
pub(crate) fn read_instances(
    stage: &Stage,
    prim: Prim<'_>,
    time: f64,
    report: &mut Report,
) -> Result<Instances, UsdError> {
    Reader::new(stage, time, report).instances(prim)
}
