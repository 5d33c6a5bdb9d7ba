//! Many copies of a few subtrees, with no entity for each.

use glam::{DMat4, DQuat, Quat, Vec3};
use renew_ecs::{Asset, AssetId, DecodeError, Entity, Persist};

use crate::words::{Reader, write};

/// USD's `PointInstancer`. What lies below it is drawn only where an instance puts it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Instancer")]
#[non_exhaustive]
pub struct Instancer {
    /// The top of each subtree that is copied, with its own transform.
    pub prototypes: Vec<Entity>,
    /// The [`Instances`].
    pub instances: AssetId,
}

impl Instancer {
    /// Returns an instancer of `prototypes`.
    pub fn new(prototypes: Vec<Entity>, instances: AssetId) -> Self {
        Self { prototypes, instances }
    }
}

/// Marks a child of an [`Instancer`] that stands for one instance, with a copy of the prototype
/// below it. An instancer that has such children is drawn as they are, and not from its arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Instance")]
pub struct Instance {
    /// What it is a copy of, or `Entity::NULL` if that has no entity.
    pub prototype: Entity,
}

/// An asset: where an [`Instancer`] puts its copies. An array that is too short moves nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Instances {
    /// For each instance, the place of its prototype in the instancer's list.
    pub prototypes: Vec<u32>,
    /// In the instancer's space.
    pub positions: Vec<Vec3>,
    /// Applied after the scale.
    pub orientations: Vec<Quat>,
    /// Applied first.
    pub scales: Vec<Vec3>,
    /// The places of the instances that are not drawn, ascending.
    pub hidden: Vec<u32>,
    /// For motion blur, in the instancer's units a second. They move nothing here.
    pub velocities: Vec<Vec3>,
    /// The same, of the velocities.
    pub accelerations: Vec<Vec3>,
    /// The same, of the orientations: an axis, as long as the degrees a second.
    pub angular_velocities: Vec<Vec3>,
}

impl Instances {
    /// Returns the matrix from the space of the instance at `index` to the instancer's.
    pub fn matrix(&self, index: usize) -> DMat4 {
        DMat4::from_scale_rotation_translation(
            self.scales.get(index).unwrap_or(&Vec3::ONE).as_dvec3(),
            self.orientations.get(index).copied().map_or(DQuat::IDENTITY, unit),
            self.positions.get(index).unwrap_or(&Vec3::ZERO).as_dvec3(),
        )
    }
}

/// Returns `quat` at unit length, or no turn if it has no direction.
pub(crate) fn unit(quat: Quat) -> DQuat {
    let direction = glam::Vec4::from(quat).as_dvec4().try_normalize();
    direction.map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

impl Asset for Instances {
    const TABLE: &'static str = "renew.Instances";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        write(output, &self.prototypes);
        write(output, &self.positions);
        write(output, &self.orientations);
        write(output, &self.scales);
        write(output, &self.hidden);
        write(output, &self.velocities);
        write(output, &self.accelerations);
        write(output, &self.angular_velocities);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, |input| {
            Some(Self {
                prototypes: input.array()?,
                positions: input.array()?,
                orientations: input.array()?,
                scales: input.array()?,
                hidden: input.array()?,
                velocities: input.array()?,
                accelerations: input.array()?,
                angular_velocities: input.array()?,
            })
        })
    }
}
