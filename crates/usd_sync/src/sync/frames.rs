//! World matrices in double precision, by which a reparented prim stays exactly where it was.

use std::collections::HashMap;

use hierarchy::glam::{DAffine3, DMat3};
use hierarchy::parent_of;
use renew_ecs::{Entity, World};

use super::edit::{Edits, Key};
use super::own_pose::{ChangeOfSpace, ExactPose, Matrices};
use crate::ImportedStage;
use crate::pose::Pose;

/// The world matrices that one flush has worked out, so that it climbs no chain twice.
#[derive(Default)]
pub(super) struct Frames {
    /// Kept apart from the new parents, whose own edits are sure to be recorded by now.
    old_parents: Known,
    new_parents: Known,
    in_source: Known,
}

impl Frames {
    /// Returns what may have led from the space of `old` to that of `new`, the likeliest first.
    ///
    /// Either parent may have been edited or despawned since the reparent, so each is taken both as
    /// it is and as the source has it.
    pub(super) fn changes(
        &mut self,
        (world, source, edits): (&World, &ImportedStage, &Edits),
        old: Option<Entity>,
        new: Option<Entity>,
    ) -> impl DoubleEndedIterator<Item = ChangeOfSpace> + use<> {
        let in_world = |entity| {
            let (key, pose) =
                (Key::of(source, entity), Pose::of(world, entity).unwrap_or_default());
            let own = edits.get(key).and_then(|edit| edit.own_pose.as_ref()).map(|own| own.now);
            let known = own.or_else(|| Some(ExactPose::of(source, key.prim()?)));
            let local = known.map_or_else(|| ExactPose::new(pose), |known| known.edited(pose));
            world.is_alive(entity).then(|| (local, parent_of(world, entity)))
        };
        let in_source = |entity| {
            let prim = source.prim_of(entity)?;
            let parent = prim.parent().and_then(|parent| source.entity_of(parent));
            Some((ExactPose::of(source, prim.index()), parent))
        };
        let from = [self.old_parents.get(old, in_world), self.in_source.get(old, in_source)];
        let to = [self.new_parents.get(new, in_world), self.in_source.get(new, in_source)];
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().filter_map(move |(old, new)| {
            let (from, to) = (from[old]?, to[new]?);
            let exact = Some(between(from.exact, to.exact)).filter(DAffine3::is_finite)?;
            let matrices = Matrices { rounded: between(from.rounded, to.rounded), exact };
            let reach =
                matrices.rounded.translation.length() + to.rounded.inverse().translation.length();
            Some(ChangeOfSpace { matrices, reach })
        })
    }
}

/// Returns `to.inverse() * from`, without rounding what the two have in common.
fn between(from: DAffine3, to: DAffine3) -> DAffine3 {
    let inverse = to.matrix3.inverse();
    let matrix3 = if from.matrix3 == to.matrix3 { DMat3::IDENTITY } else { inverse * from.matrix3 };
    DAffine3 { matrix3, translation: inverse * (from.translation - to.translation) }
}

#[derive(Default)]
struct Known(HashMap<Entity, Matrices>);

impl Known {
    /// `link` returns an entity's pose and parent, if it exists. The flush has ruled out loops.
    fn get(
        &mut self,
        entity: Option<Entity>,
        link: impl Fn(Entity) -> Option<(ExactPose, Option<Entity>)>,
    ) -> Option<Matrices> {
        let (mut frame, mut chain, mut next) = (Matrices::default(), Vec::new(), entity);
        while let Some(entity) = next {
            if let Some(&known) = self.0.get(&entity) {
                frame = known;
                break;
            }
            let (local, parent) = link(entity)?;
            chain.push((entity, local.matrices()));
            next = parent.filter(|_| !local.pose.reset);
        }
        for (entity, Matrices { rounded, exact }) in chain.into_iter().rev() {
            frame = Matrices { rounded: frame.rounded * rounded, exact: frame.exact * exact };
            self.0.insert(entity, frame);
        }
        Some(frame)
    }
}
