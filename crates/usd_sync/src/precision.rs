//! Which prims are read in double precision, and what reading them in single precision loses.

use hierarchy::DoubleTransform;
use hierarchy::glam::{DAffine3, DMat3};

use crate::ImportedStage;
use crate::import::parent_index;
use crate::pose::{affine, refined};

/// The most, in metres, that rounding may move a prim without anyone being told.
const TOLERATED: f64 = 1e-3;
/// No chain of translations that is shorter than this in all loses so much.
const SAFE_REACH: f64 = 256.0;
/// The most that a prim's own translation may be off, for it to stay in single precision.
const ROUNDING: f64 = 1e-5;

/// The precision in which poses are imported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// Every pose is rounded to a `Transform`. [`ImportedStage::rounding_loss`] says what that cost.
    #[default]
    Single,
    /// A prim gets [`DoublePrecision`](hierarchy::DoublePrecision) if it is animated, or is
    /// [far](DoubleTransform::NEEDED_BEYOND) from the last prim above that has it. So do all above it.
    Double,
    /// `Double` if the stage would otherwise have a [`rounding_loss`](ImportedStage::rounding_loss).
    AsNeeded,
}

impl ImportedStage {
    /// Returns the prim that single precision puts furthest from where the stage has it, and about
    /// how many metres that is, if it is over a millimetre. Only the present time is looked at.
    ///
    /// Costs a pass over the prims, and in a large scene over their ops.
    pub fn rounding_loss(&self) -> Option<(String, f64)> {
        let reaches = self.down((DMat3::IDENTITY, 0.0), |(axes, reach), prim| {
            let local = affine(&self.nodes[prim].pose?);
            Some((axes * local.matrix3, reach + (axes * local.translation).length()))
        });
        let is_double = self.nodes.iter().any(|node| node.pose.is_some_and(|it| it.is_double()));
        if is_double || !reaches.iter().any(|&(_, reach)| reach > SAFE_REACH) {
            return None;
        }
        let places = self.down([DAffine3::IDENTITY; 2], |[rounded, exact], prim| {
            let local = affine(&self.nodes[prim].pose?);
            let single = |matrix: DAffine3| matrix.as_affine3a().as_daffine3();
            Some([
                single(rounded * single(local)),
                exact * self.exact_matrix(prim).unwrap_or(local),
            ])
        });
        let losses = places.iter().map(|[a, b]| a.translation.distance(b.translation)).enumerate();
        let losses = losses.filter(|&(_, loss)| loss > TOLERATED && loss.is_finite());
        let (prim, loss) =
            losses.reduce(|worst, next| if next.1 > worst.1 { next } else { worst })?;
        Some((self.prim(prim).path().to_string(), loss))
    }

    /// Gives double precision to the nodes that are to have it.
    pub(crate) fn choose(&mut self, precision: Precision) {
        match precision {
            Precision::Double => {}
            Precision::AsNeeded if self.rounding_loss().is_some() => {}
            _ => return,
        }
        let mut is_chosen = vec![false; self.nodes.len()];
        self.down((DMat3::IDENTITY, 0.0), |(axes, reach), prim| {
            let node = &self.nodes[prim];
            let local = affine(&node.pose?);
            let exact = self.exact_matrix(prim).unwrap_or(local).translation;
            let reach = reach + (axes * exact).length();
            // Ops that go far out and come back, as round a pivot, leave a short but wrong one.
            let is_off = (axes * (exact - local.translation)).length() > ROUNDING;
            is_chosen[prim] = node.pose_varies || is_off || reach > DoubleTransform::NEEDED_BEYOND;
            Some((axes * local.matrix3, if is_chosen[prim] { 0.0 } else { reach }))
        });
        for prim in (1..self.nodes.len()).rev() {
            let pose = self.nodes[prim].pose;
            if is_chosen[prim] {
                self.nodes[prim].pose = pose.map(|pose| refined(pose, self.exact_matrix(prim)));
                is_chosen[parent_index(self.prim(prim))] |=
                    pose.is_none_or(|it| !it.ignores_parent);
            }
        }
    }

    /// Returns a value for each prim: what `below` makes of its parent's, or else that one.
    fn down<T: Copy>(&self, top: T, mut below: impl FnMut(T, usize) -> Option<T>) -> Vec<T> {
        let mut values = vec![top; self.nodes.len()];
        for prim in 1..values.len() {
            let is_reset = self.nodes[prim].pose.is_some_and(|pose| pose.ignores_parent);
            let above = if is_reset { top } else { values[parent_index(self.prim(prim))] };
            values[prim] = below(above, prim).unwrap_or(above);
        }
        values
    }
}
