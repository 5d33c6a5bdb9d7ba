//! What puts an edited prim in double precision exactly where the world has it.
//!
//! The world knows an ancestor in single precision only as rounded, and the layer has the source's
//! value. The last bit of its rotation moves a prim that is far below it by metres.

use std::collections::HashMap;

use hierarchy::glam::{DAffine3, DMat3};

use crate::ImportedStage;
use crate::sync::edit::{Edits, Key};
use crate::sync::frames::{below, between};
use crate::sync::lineages::Lineages;
use crate::sync::own_pose::{ExactPose, Matrices, has_same_axes};

/// Returns, for each edited prim that needs one, what leads from its parent's space as the world has
/// that to the same in the layer.
pub(super) fn corrections(source: &ImportedStage, edits: &Edits) -> HashMap<Key, DAffine3> {
    let own = |key| Some(edits.get(key)?.own_pose.as_ref()?.now);
    let pose = |key: Key| own(key).or_else(|| Some(ExactPose::of(source, key.prim()?)));
    let derive = |above, key| pose(key).map_or(above, |pose| below(above, pose));
    let (parent, mut known) =
        (|key| edits.parent(source, key), Lineages::<Key, Matrices>::default());
    let needs_one =
        |&key: &Key| own(key).is_some_and(|it| it.pose.is_double() && !it.pose.ignores_parent);
    let correction = |key| {
        let Matrices { rounded, exact } = known.get(parent(key), parent, derive)?;
        let by = between(rounded, exact);
        let is_noise = has_same_axes(by.matrix3, DMat3::IDENTITY, 1e-13)
            && rounded.translation.abs_diff_eq(exact.translation, 1e-7);
        (by.is_finite() && !is_noise).then_some((key, by))
    };
    edits.iter().map(|(key, _)| key).filter(needs_one).filter_map(correction).collect()
}
