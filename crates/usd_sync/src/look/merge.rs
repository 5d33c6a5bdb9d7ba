//! Applies to the world what changed between two readings of the source's looks.

use hierarchy::despawn_recursive;
use renew_ecs::{Entity, World};
use renew_visual::{Joints, pose_joints};

use super::Part;

impl Part {
    /// Takes `entity` from the parts `was` to `now`, but for the fields that the world has edited.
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
            let merged = match (was, &ours, now) {
                _ if ours.as_ref() == was => now.cloned(),
                (Some(was), Some(ours), Some(now)) if ours.has_the_same_lists(now) => {
                    let merged = was.pick(ours, [now, ours]);
                    is_conflict |= merged != was.pick(now, [ours, now]);
                    merged
                }
                _ => {
                    is_conflict = true;
                    continue;
                }
            };
            let now = merged.as_ref();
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

    /// Moves the entity's component, and this, on to `new` but for the fields in which they differ.
    /// This keeps its old values of those, so that an animation which passes through an edit does not
    /// undo it.
    pub(crate) fn play_around(&mut self, world: &mut World, entity: Entity, new: &Self) {
        // An instancer's one varying field is an asset, which the caller frees.
        let ours = self.counterpart(world, entity).filter(|it| !matches!(it, Self::Instancer(_)));
        if let Some(ours) = ours.filter(|ours| ours.has_the_same_lists(new))
            && let Some(shown) = self.pick(&ours, [new, &ours])
            && let Some(base) = self.pick(&ours, [new, self])
        {
            shown.put(world, entity);
            *self = base;
        }
    }

    /// Takes each field from the first of `sources` if `other` has it as this does, and else from
    /// the second.
    fn pick(&self, other: &Self, sources: [&Self; 2]) -> Option<Self> {
        let all = [self, other, sources[0], sources[1]].map(Self::to_bytes);
        let [own, other, if_same, if_not] = all.each_ref().map(|bytes| {
            Vec::from_iter(self.mapping().spans(bytes).iter().map(|span| &bytes[span.clone()]))
        });
        let fields =
            (0..own.len()).map(|it| if own[it] == other[it] { if_same[it] } else { if_not[it] });
        self.with_bytes(&Vec::from_iter(fields).concat())
    }

    /// Returns whether the fields of the two can be mixed, because their arrays count the same things.
    fn has_the_same_lists(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::SkeletonPose(a), Self::SkeletonPose(b)) => {
                (&a.joints, &a.blend_shapes) == (&b.joints, &b.blend_shapes)
            }
            (Self::Instancer(a), Self::Instancer(b)) => a.prototypes == b.prototypes,
            (Self::Skin(a), Self::Skin(b)) => a.skeleton == b.skeleton,
            _ => true,
        }
    }
}
