//! Skeletons and their poses.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DMat4, Mat4, Quat, Vec3};
use hierarchy::LocalPose;
use renew_ecs::{Asset, AssetId, DecodeError, Entity, Persist, World};

use crate::instancer::unit;
use crate::words::{Reader, write, write_text};
use crate::{Joints, asset};

/// Joints that deform a [`Skin`](crate::Skin). They are in this entity's space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Skeleton")]
#[non_exhaustive]
pub struct Skeleton {
    /// The [`Rig`].
    pub rig: AssetId,
    /// The entity that has its [`SkeletonPose`]. Without one it is at rest.
    pub pose: Entity,
}

impl Skeleton {
    /// Returns a skeleton that the [`SkeletonPose`] of `pose` moves.
    pub const fn new(rig: AssetId, pose: Entity) -> Self {
        Self { rig, pose }
    }
}

/// An asset: what never changes of a [`Skeleton`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    joints: Vec<Arc<str>>,
    rest: Vec<Mat4>,
    bind: Vec<Mat4>,
    parents: Vec<Option<usize>>,
}

impl Rig {
    /// Takes for each joint its path, such as `Hip/Knee`; its matrix at rest, relative to its
    /// parent; and its matrix when the skins were bound, in the space that they were bound in.
    ///
    /// Returns `None` if the lists differ in length, or a joint comes before its parent.
    pub fn new(joints: Vec<Arc<str>>, rest: Vec<Mat4>, bind: Vec<Mat4>) -> Option<Self> {
        let parents = parents_of(&joints);
        let is_ordered = parents.iter().enumerate().all(|(joint, &parent)| parent < Some(joint));
        let fits = is_ordered && rest.len() == joints.len() && bind.len() == joints.len();
        fits.then_some(Self { joints, rest, bind, parents })
    }

    /// As [`new`](Self::new), for joints that rest where they were bound.
    pub fn at_bind_pose(joints: Vec<Arc<str>>, bind: Vec<Mat4>) -> Option<Self> {
        let mut rig = Self::new(joints, bind.clone(), bind)?;
        for (rest, parent) in rig.rest.iter_mut().zip(&rig.parents) {
            let inverse = parent.and_then(|parent| rig.bind[parent].as_dmat4().try_inverse());
            *rest = (inverse.unwrap_or_default() * rest.as_dmat4()).as_mat4();
        }
        Some(rig)
    }

    /// Returns the path of each joint.
    pub fn joints(&self) -> &[Arc<str>] {
        &self.joints
    }

    /// Returns each joint's matrix at rest.
    pub fn rest(&self) -> &[Mat4] {
        &self.rest
    }

    /// Returns each joint's matrix when the skins were bound.
    pub fn bind(&self) -> &[Mat4] {
        &self.bind
    }

    /// Returns the place of each joint's parent, which is before its own.
    pub fn parents(&self) -> &[Option<usize>] {
        &self.parents
    }

    /// Returns, for each joint, its place in `pose` if that moves it.
    pub(crate) fn places_in(&self, pose: &SkeletonPose) -> Vec<Option<usize>> {
        let whole = pose.translations.len().min(pose.rotations.len()).min(pose.scales.len());
        if pose.joints == self.joints {
            return (0..self.joints.len()).map(|joint| (joint < whole).then_some(joint)).collect();
        }
        let places = places(&pose.joints[..whole.min(pose.joints.len())]);
        self.joints.iter().map(|joint| places.get(&**joint).copied()).collect()
    }
}

/// The place of each path's longest ancestor. To look up every prefix would cost a path's square.
fn parents_of(paths: &[Arc<str>]) -> Vec<Option<usize>> {
    // With `/` before all else, the paths below one follow it directly.
    let key = |place: usize| paths[place].bytes().map(|byte| (byte != b'/', byte));
    let mut order = Vec::from_iter(0..paths.len());
    order.sort_by(|&a, &b| key(a).cmp(key(b)));

    let (mut parents, mut above) = (vec![None; paths.len()], Vec::<usize>::new());
    for place in order {
        let is_below =
            |top: &str| paths[place].strip_prefix(top).is_some_and(|it| it.starts_with('/'));
        while above.pop_if(|top| !is_below(&paths[*top])).is_some() {}
        parents[place] = above.last().copied();
        above.push(place);
    }
    parents
}

pub(crate) fn places(names: &[Arc<str>]) -> BTreeMap<&str, usize> {
    names.iter().map(|name| &**name).zip(0..).collect()
}

impl Asset for Rig {
    const TABLE: &'static str = "renew.Rigs";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        write(output, &self.rest);
        write(output, &self.bind);
        self.joints.iter().for_each(|joint| write_text(output, joint));
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, |input| {
            let (rest, bind) = (input.array()?, input.array()?);
            let joints = rest.iter().map(|_| input.text().map(Arc::from)).collect::<Option<_>>()?;
            Self::new(joints, rest, bind)
        })
    }
}

/// One moment of USD's `SkelAnimation`. It goes by names, so skeletons can share it.
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.SkeletonPose")]
#[non_exhaustive]
pub struct SkeletonPose {
    /// The paths of the joints that it moves. The others, and any that lacks a value, are at rest.
    pub joints: Vec<Arc<str>>,
    /// Of each joint, relative to its parent.
    pub translations: Vec<Vec3>,
    /// Of each joint.
    pub rotations: Vec<Quat>,
    /// Of each joint.
    pub scales: Vec<Vec3>,
    /// The names of the blend shapes that it applies.
    pub blend_shapes: Vec<Arc<str>>,
    /// Of each blend shape.
    pub weights: Vec<f32>,
}

impl SkeletonPose {
    fn matrix(&self, place: usize) -> DMat4 {
        DMat4::from_scale_rotation_translation(
            self.scales[place].as_dvec3(),
            unit(self.rotations[place]),
            self.translations[place].as_dvec3(),
        )
    }
}

/// Returns the matrix of each joint in the space of `skeleton`, or `None` if that has no [`Rig`].
///
/// A joint follows its entity, if it has one of the [`Joints`]; or else the pose; or else it rests.
pub fn joint_matrices(world: &World, skeleton: Entity) -> Option<Vec<DMat4>> {
    let own: &Skeleton = world.get(skeleton)?;
    let rig = asset::<Rig>(world, own.rig)?;
    let pose = world.get::<SkeletonPose>(own.pose).map(|pose| (pose, rig.places_in(pose)));
    let entities = world.get::<Joints>(skeleton).map_or(&[][..], |joints| &joints.entities);
    let mut matrices = Vec::<DMat4>::with_capacity(rig.joints.len());
    for (joint, (parent, rest)) in rig.parents.iter().zip(&rig.rest).enumerate() {
        let local = (entities.get(joint).and_then(|&entity| local_matrix(world, entity)))
            .or_else(|| pose.as_ref().and_then(|(pose, places)| Some(pose.matrix(places[joint]?))))
            .unwrap_or_else(|| rest.as_dmat4());
        matrices.push(parent.map_or(local, |parent| matrices[parent] * local));
    }
    Some(matrices)
}

pub(crate) fn local_matrix(world: &World, entity: Entity) -> Option<DMat4> {
    LocalPose::of(world, entity).map(|pose| pose.to_dmat4())
}
