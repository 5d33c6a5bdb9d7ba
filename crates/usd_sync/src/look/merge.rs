//! Applies to the world what changed between two readings of the source's looks.

use hierarchy::despawn_recursive;
use renew_ecs::{Entity, World};
use renew_visual::{Joints, pose_joints};

use super::Part;

impl Part {
    /// Takes `entity` from the parts `was` to `now`, but for those that the world has edited.
    /// Returns whether any of those changed in the source too.
    pub(crate) fn merge(world: &mut World, entity: Entity, was: &[Self], now: &[Self]) -> bool {
        let mut is_conflict = false;
        let dropped = was.iter().filter(|old| !now.iter().any(|new| new.is_like(old)));
        for part in now.iter().chain(dropped) {
            let [was, now] = [was, now].map(|all| all.iter().find(|it| it.is_like(part)));
            let ours = part.counterpart(world, entity);
            if was == now || ours.as_ref() == now {
                continue;
            }
            if ours.as_ref() != was {
                is_conflict = true;
                continue;
            }
            match now {
                Some(now) => now.put(world, entity),
                None => part.remove(world, entity),
            }
            match (was, now) {
                (Some(Self::Skeleton(was)), Some(Self::Skeleton(now))) if was.rig == now.rig => {
                    pose_joints(world, entity);
                }
                (Some(Self::Skeleton(_)), _) => {
                    let joints = world.remove::<Joints>(entity).unwrap_or_default();
                    joints.entities.into_iter().for_each(|it| _ = despawn_recursive(world, it));
                }
                _ => {}
            }
        }
        is_conflict
    }
}
