use fearless_simd::Simd;
use renew_ecs::bulk::{Block, LANES, Step};

use super::anchors::Anchors;
use super::placed::Placed;
use crate::affine::{Affine, rows_of_euler};
use crate::lanes::{Matrices, groups, load_transforms};
use crate::{Shear, Transform};

/// Where a [`Kernel`](super::Kernel) gets its local matrices, by slot.
pub(crate) trait Source {
    type Output: Placed;

    /// Returns one node's local matrix, but for its shear.
    fn unsheared(&self, slot: u32) -> Affine;

    /// The same for a block, in lanes. Must be `#[inline(always)]`.
    fn convert<S: Simd>(&self, simd: S, block: Block<'_>, matrices: &mut Matrices);

    /// Returns false if no node has a shear.
    #[inline(always)]
    fn has_shear(&self) -> bool {
        false
    }

    fn shear(&self, _slot: u32) -> Option<Shear> {
        None
    }

    /// Returns what places the nodes that build on no other, if their local matrices do not.
    #[inline(always)]
    fn anchors(&self) -> Option<&Anchors> {
        None
    }

    /// Returns what a step builds on, given what its source holds.
    #[inline(always)]
    fn parent<'a>(&'a self, _: Step, held: Option<&'a Self::Output>) -> Option<&'a Self::Output> {
        held
    }

    /// Returns one node's local matrix.
    #[inline]
    fn matrix(&self, slot: u32) -> Affine {
        let matrix = self.unsheared(slot);
        self.shear(slot).map_or(matrix, |shear| matrix.sheared(&shear))
    }

    /// A climb from one node of a loop passes the rest of the list, and then the nodes before it.
    /// Prefix and suffix products give every such climb in linear time.
    fn place_loop(&self, nodes: &[u32], mut write: impl FnMut(u32, Self::Output)) {
        let locals: Vec<Affine> = nodes.iter().map(|&slot| self.matrix(slot)).collect();
        let mut rests = locals.clone();
        for at in (1..rests.len()).rev() {
            rests[at - 1] = rests[at].compose(&locals[at - 1]);
        }
        let mut before = Affine::IDENTITY;
        for ((&slot, local), rest) in nodes.iter().zip(&locals).zip(&rests) {
            let matrix = before.compose(rest);
            write(slot, Placed::of(self.anchors().map_or(matrix, |it| it.place(slot, matrix))));
            before = local.compose(&before);
        }
    }
}

/// [`Affine::local`] for the first `count` of a block's transforms.
#[inline(always)]
pub(crate) fn convert_transforms<S: Simd>(
    simd: S,
    transforms: &[&Transform; LANES],
    count: usize,
    matrices: &mut Matrices,
) {
    for (group, transforms) in groups(transforms, count) {
        matrices.store(group, rows_of_euler(load_transforms(simd, transforms)));
    }
}
