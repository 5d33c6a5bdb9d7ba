//! A skeleton's joints as entities, to pose by hand or to hang things on.

use hierarchy::{
    LocalPose, Name, Parent, QuatTransform, Shear, Transform, Transient, set_transforms,
};
use renew_ecs::{Entity, Persist, World};

use crate::instancer::unit;
use crate::{Rig, Skeleton, SkeletonPose, asset};

/// The entities whose transforms pose a [`Skeleton`], in place of its [`SkeletonPose`].
///
/// They are `Transient`. To export or replicate what they do, call [`capture_pose`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Joints")]
pub struct Joints {
    /// In the order of the [`Rig`].
    #[persist(local)]
    pub entities: Vec<Entity>,
}

/// Gives `skeleton` its [`Joints`], in their present pose, unless it has them. Returns them, or
/// `None` if it has no [`Rig`].
pub fn spawn_joints(world: &mut World, skeleton: Entity) -> Option<&[Entity]> {
    if world.get::<Joints>(skeleton).is_none_or(|joints| joints.entities.is_empty()) {
        let rig = asset::<Rig>(world, world.get::<Skeleton>(skeleton)?.rig)?.clone();
        let mut entities = Vec::with_capacity(rig.joints().len());
        for ((path, parent), rest) in rig.joints().iter().zip(rig.parents()).zip(rig.rest()) {
            let name = Name::new(path.rsplit('/').next().unwrap_or(path));
            let parent = Parent(parent.map_or(skeleton, |it| entities[it]));
            let joint = world.spawn_with((name, parent, Transient));
            let pose = LocalPose::default().with_matrix(rest.as_dmat4()).unwrap_or_default();
            _ = pose.write(world, joint);
            entities.push(joint);
        }
        world.store_mut().overwrite(skeleton, Joints { entities });
        pose_joints(world, skeleton);
    }
    world.get::<Joints>(skeleton).map(|joints| &*joints.entities)
}

/// Moves the [`Joints`] of `skeleton` to its [`SkeletonPose`]. Those that the pose does not name,
/// or gives no finite place, stay.
pub fn pose_joints(world: &mut World, skeleton: Entity) {
    let moves = || {
        let (own, joints) = (world.get::<Skeleton>(skeleton)?, world.get::<Joints>(skeleton)?);
        let pose: &SkeletonPose = world.get(own.pose)?;
        let places = asset::<Rig>(world, own.rig)?.places_in(pose);
        let moves = joints.entities.iter().zip(places).filter_map(|(&joint, place)| {
            let place = place?;
            let (translation, scale) = (pose.translations[place], pose.scales[place]);
            let rotation = unit(pose.rotations[place]).as_quat();
            let fits = translation.is_finite() && scale.is_finite();
            (fits && world.get::<Transform>(joint).is_some())
                .then_some((joint, QuatTransform { translation, rotation, scale }))
        });
        Some(moves.unzip())
    };
    let (joints, transforms): (Vec<_>, Vec<_>) = moves().unwrap_or_default();
    // What it would refuse was left out above.
    _ = set_transforms(world, &joints, &transforms);
    joints.into_iter().for_each(|joint| _ = world.remove::<Shear>(joint));
}

/// Writes the transforms of the [`Joints`] of `skeleton` into its [`SkeletonPose`], for which it
/// spawns a child if there is none. Returns the entity that has it, or `None` if there are no joints.
pub fn capture_pose(world: &mut World, skeleton: Entity) -> Option<Entity> {
    let (mut own, joints) = (*world.get::<Skeleton>(skeleton)?, world.get::<Joints>(skeleton)?);
    let rig = asset::<Rig>(world, own.rig)?;
    let posed = rig.joints().iter().zip(&joints.entities);
    let (joints, transforms): (Vec<_>, Vec<Transform>) = posed
        .filter_map(|(path, &joint)| Some((path.clone(), *world.get::<Transform>(joint)?)))
        .unzip();
    let pose = SkeletonPose {
        joints,
        translations: transforms.iter().map(|it| it.translation).collect(),
        rotations: transforms.iter().map(Transform::quat).collect(),
        scales: transforms.iter().map(|it| it.scale).collect(),
        ..world.get(own.pose).cloned().unwrap_or_default()
    };
    if !world.is_alive(own.pose) {
        own.pose = world.spawn_with((Name::new("Pose"), Parent(skeleton)));
        world.store_mut().overwrite(skeleton, own);
    }
    world.set_if_changed(own.pose, pose).ok().map(|_| own.pose)
}
