//! World matrices in double precision, by which a reparented prim stays exactly where it was.

use hierarchy::glam::{DAffine3, DMat3};
use hierarchy::parent_of;
use renew_ecs::{Entity, World};
use usd_stage::Prim;

use super::edit::{Edits, Key};
use super::lineages::Lineages;
use super::own_pose::{ChangeOfSpace, ExactPose, Matrices};
use crate::ImportedStage;
use crate::pose::{affine, pose_of};

/// The world matrices that one flush has worked out, so that it climbs no chain twice.
#[derive(Default)]
pub(super) struct Frames {
    /// Kept apart from the new parents, whose own edits are sure to be recorded by now.
    old_parents: Lineages<Entity, Matrices>,
    new_parents: Lineages<Entity, Matrices>,
    /// By prim index.
    in_source: Lineages<usize, Matrices>,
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
        let now = |known: &mut Lineages<_, _>, entity: Option<Entity>| {
            let derive = |above, entity| {
                let (key, pose) =
                    (Key::of(source, entity), pose_of(world, entity).unwrap_or_default());
                let own = edits.get(key).and_then(|edit| edit.own_pose.as_ref()).map(|own| own.now);
                let last = own.or_else(|| Some(ExactPose::of(source, key.prim()?)));
                below(above, last.map_or_else(|| ExactPose::new(pose), |last| last.edited(pose)))
            };
            let is_alive = entity.is_none_or(|entity| world.is_alive(entity));
            is_alive.then(|| known.get(entity, |it| parent_of(world, it), derive))?
        };
        let mut then = |entity: Option<Entity>| {
            let prim = match entity {
                Some(entity) => source.prim_of(entity)?.index(),
                None => 0,
            };
            let parent = |prim| source.prim(prim).parent().map(Prim::index);
            self.in_source
                .get(Some(prim), parent, |above, it| below(above, ExactPose::of(source, it)))
        };
        let from = [now(&mut self.old_parents, old), then(old)];
        let to = [now(&mut self.new_parents, new), then(new)];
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
pub(super) fn between(from: DAffine3, to: DAffine3) -> DAffine3 {
    let inverse = to.matrix3.inverse();
    let matrix3 = if from.matrix3 == to.matrix3 { DMat3::IDENTITY } else { inverse * from.matrix3 };
    DAffine3 { matrix3, translation: inverse * (from.translation - to.translation) }
}

pub(super) fn below(above: Matrices, local: ExactPose) -> Matrices {
    let above = if local.pose.ignores_parent { Matrices::default() } else { above };
    // The layer puts a pose in double precision where the world has it, whatever is above.
    let exact = if local.pose.is_double() { above.rounded } else { above.exact };
    Matrices { rounded: above.rounded * affine(&local.pose), exact: exact * local.matrix }
}
