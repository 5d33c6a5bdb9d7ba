//! Meshes that a skeleton deforms: the palette for a GPU, and the same sums on the CPU.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, Vec3};
use hierarchy::{Aabb, geometry_of, global_transform};
use renew_ecs::{Asset, AssetId, DecodeError, Entity, Persist, World};

use crate::skeleton::places;
use crate::words::{Reader, write};
use crate::{BlendShape, Offsets, Rig, Skeleton, SkeletonPose, asset, joint_matrices};

/// Binds an entity's geometry to a [`Skeleton`]. Blend shapes apply first, and then the joints.
///
/// The joints take the points into the skeleton's space, so the entity's own transform plays no part.
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.Skin")]
#[non_exhaustive]
pub struct Skin {
    /// The entity that has the skeleton.
    pub skeleton: Entity,
    /// The [`Influences`], unless only blend shapes move it.
    pub influences: Option<AssetId>,
    /// From the geometry's space to the one in which it was bound.
    pub bind: Mat4,
    /// The name by which a pose weighs each [`BlendShape`], and the entity that has it.
    pub blend_shapes: Vec<(Arc<str>, Entity)>,
}

/// An asset: the joints that move each point of a [`Skin`].
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Influences {
    /// How many each point has. If there are no more than that in all, the skin is rigid, and
    /// every point has the same.
    pub per_point: u32,
    /// Places in the skeleton's [`Rig`], point after point.
    pub joints: Vec<u32>,
    /// The weight of each.
    pub weights: Vec<f32>,
}

impl Influences {
    /// Returns influences of `per_point` joints on each point.
    pub fn new(per_point: u32, joints: Vec<u32>, weights: Vec<f32>) -> Self {
        Self { per_point, joints, weights }
    }

    /// Returns whether every point has the same.
    pub fn is_rigid(&self) -> bool {
        self.joints.len() == self.per_point as usize
    }

    /// Returns whether they cover so many points, and name none beyond so many joints.
    pub fn fits(&self, points: usize, joints: usize) -> bool {
        let needed = points.checked_mul(self.per_point as usize);
        self.per_point > 0
            && self.weights.len() == self.joints.len()
            && (self.is_rigid() || needed == Some(self.joints.len()))
            && self.joints.iter().all(|&joint| (joint as usize) < joints)
    }

    /// They must [fit](Self::fits).
    fn apply(&self, palette: &[DMat4], points: &mut [Vec3]) {
        let width = self.per_point as usize;
        let each = self.joints.chunks(width).zip(self.weights.chunks(width)).cycle();
        for (point, (joints, weights)) in points.iter_mut().zip(each) {
            let pulls = joints.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
            let pulls = pulls.map(|(&joint, &weight)| {
                (palette[joint as usize] * point.as_dvec3().extend(1.0)).truncate()
                    * f64::from(weight)
            });
            *point = pulls.sum::<DVec3>().as_vec3();
        }
    }
}

impl Asset for Influences {
    const TABLE: &'static str = "renew.Influences";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        write(output, &[self.per_point]);
        write(output, &self.joints);
        write(output, &self.weights);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, |input| {
            let [per_point] = input.words()?;
            Some(Self::new(per_point, input.array()?, input.array()?))
        })
    }
}

/// Returns, for each joint, the matrix from the geometry of `entity` to its skeleton's space; or
/// `None` if it has no [`Skin`] on a [`Rig`]. A point is the weighted sum of its joints' results.
pub fn palette(world: &World, entity: Entity) -> Option<Vec<Mat4>> {
    Some(precise_palette(world, world.get(entity)?)?.iter().map(DMat4::as_mat4).collect())
}

fn precise_palette(world: &World, skin: &Skin) -> Option<Vec<DMat4>> {
    let rig = asset::<Rig>(world, world.get::<Skeleton>(skin.skeleton)?.rig)?;
    let mut matrices = joint_matrices(world, skin.skeleton)?;
    for (matrix, bind) in matrices.iter_mut().zip(rig.bind()) {
        *matrix *= bind.as_dmat4().try_inverse().unwrap_or_default() * skin.bind.as_dmat4();
    }
    Some(matrices)
}

/// Returns the weight of each of the skin's blend shapes: zero for one that its pose does not name.
pub fn blend_weights(world: &World, skin: &Skin) -> Vec<f32> {
    let pose = world.get::<Skeleton>(skin.skeleton).and_then(|it| world.get(it.pose));
    let pose = pose.map(|pose: &SkeletonPose| (places(&pose.blend_shapes), &pose.weights));
    let weight = |name: &str| pose.as_ref().and_then(|(places, all)| all.get(*places.get(name)?));
    skin.blend_shapes.iter().map(|(name, _)| weight(name).copied().unwrap_or(0.0)).collect()
}

/// Returns the points of the mesh of `entity` as its [`Skin`] poses them, if it has one, and the
/// entity in whose space they are. Influences that do not [fit](Influences::fits) are passed over.
///
/// Returns `None` if the entity has no geometry. Without a skin it copies nothing.
pub fn posed_points(world: &World, entity: Entity) -> Option<(Cow<'_, [Vec3]>, Entity)> {
    Some(deform(world, entity, &geometry_of(world, entity)?.points))
}

pub(crate) fn deform<'p>(
    world: &World,
    entity: Entity,
    points: &'p [Vec3],
) -> (Cow<'p, [Vec3]>, Entity) {
    let mut points = Cow::from(points);
    let Some(skin) = world.get::<Skin>(entity) else { return (points, entity) };
    for (&(_, shape), weight) in skin.blend_shapes.iter().zip(blend_weights(world, skin)) {
        let offsets = world.get(shape).and_then(|it: &BlendShape| asset(world, it.offsets));
        if let Some(offsets) = offsets.filter(|_| weight != 0.0) {
            Offsets::apply(offsets, weight, points.to_mut());
        }
    }
    if let Some(influences) = skin.influences.and_then(|id| asset::<Influences>(world, id))
        && let Some(palette) = precise_palette(world, skin)
        && influences.fits(points.len(), palette.len())
    {
        influences.apply(&palette, points.to_mut());
        return (points, skin.skeleton);
    }
    (points, entity)
}

/// Returns the smallest box in the world around the [`posed_points`] of `entity` that are finite.
/// Costs its points and its depth.
pub fn posed_bounds(world: &World, entity: Entity) -> Option<Aabb> {
    let (points, space) = posed_points(world, entity)?;
    let global = global_transform(world, space);
    Aabb::from_points(points.iter().map(|&point| global.transform_point(point)))
}
