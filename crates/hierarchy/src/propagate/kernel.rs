use std::fmt;

use fearless_simd::{Level, Simd, dispatch};
use renew_ecs::bulk::{Batch, Block};

use super::placed::Placed;
use super::source::Source;
use crate::affine::Affine;
use crate::lanes::{Matrices, Quads};

/// An implementation of the arithmetic of passes and bulk calls, for [`configure_propagation`].
///
/// All give the same bits. The default is this CPU's fastest.
///
/// [`configure_propagation`]: crate::configure_propagation
#[derive(Clone, Copy)]
pub struct Kernel {
    name: &'static str,
    /// `None` for the reference.
    pub(crate) level: Option<Level>,
}

impl Kernel {
    /// The reference, one node at a time.
    pub const SCALAR: Self = Self { name: "scalar", level: None };

    /// Every kernel that this CPU can run, from the reference to the fastest.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            ("sse2", best.as_sse2().map(fearless_simd::Simd::level)),
            ("sse4.2", best.as_sse4_2().map(fearless_simd::Simd::level)),
            ("avx2", best.as_avx2().map(fearless_simd::Simd::level)),
            ("avx512", best.as_avx512().map(fearless_simd::Simd::level)),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [("vector", Some(best))];
        let vector = levels.into_iter().filter(|(_, level)| level.is_some());
        [Self::SCALAR].into_iter().chain(vector.map(|(name, level)| Self { name, level })).collect()
    }

    pub(crate) fn place<'a, L: Source + ?Sized>(
        self,
        source: &L,
        batch: impl Batch<'a, L::Output>,
    ) {
        match self.level {
            Some(level) => dispatch!(level, simd => place_in_lanes(simd, source, batch)),
            None => place_one_by_one(source, batch),
        }
    }
}

impl Default for Kernel {
    fn default() -> Self {
        Self { name: "best", level: Some(Level::new()) }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

fn place_one_by_one<'a, L: Source + ?Sized>(source: &L, mut batch: impl Batch<'a, L::Output>) {
    let bits = |placed: L::Output| bytemuck::cast::<_, [u32; 12]>(placed.affine().0);
    while let Some(block) = batch.next_block() {
        batch.write(
            block,
            |_, step, parent| {
                let (local, parent) = (source.matrix(step.slot), source.parent(step, parent));
                let alone = || source.anchors().map_or(local, |it| it.place(step.slot, local));
                Placed::of(parent.map_or_else(alone, |parent| parent.affine().compose(&local)))
            },
            |held, new| bits(std::mem::replace(held, new)) != bits(new),
        );
    }
}

/// Makes a block's local matrices with a lane for each node, and then multiplies each by its parent's.
#[inline(always)]
fn place_in_lanes<'a, S: Simd, L: Source + ?Sized>(
    simd: S,
    source: &L,
    mut batch: impl Batch<'a, L::Output>,
) {
    let mut locals = Matrices([Quads::ZERO; 3]);
    while let Some(block) = batch.next_block() {
        convert(simd, source, block, &mut locals);
        if source.has_shear() {
            block.lanes().for_each(|(lane, slot)| shear(source, slot, &mut locals.0, lane));
        }
        if let Some(anchors) = source.anchors() {
            anchors.place_roots(simd, block, &mut locals);
        }
        let [top, middle, bottom] = &locals.0;
        batch.write(
            block,
            #[inline(always)]
            |lane, step, parent| {
                let local = [&top.0[lane], &middle.0[lane], &bottom.0[lane]];
                Placed::compose(simd, source.parent(step, parent), local)
            },
            #[inline(always)]
            |held, new| held.replace(simd, new),
        );
    }
}

/// A function of its own, so that this, the bulk of the code, is not compiled for each kind of batch.
#[inline(never)]
fn convert<S: Simd, L: Source + ?Sized>(
    simd: S,
    source: &L,
    block: Block<'_>,
    into: &mut Matrices,
) {
    simd.vectorize(
        #[inline(always)]
        || source.convert(simd, block, into),
    );
}

/// Shear is too rare to be worth lanes.
#[inline]
fn shear<L: Source + ?Sized>(source: &L, slot: u32, rows: &mut [Quads; 3], lane: usize) {
    if let Some(shear) = source.shear(slot) {
        let matrix = Affine(rows.each_ref().map(|row| row.0[lane])).sheared(&shear);
        rows.iter_mut().zip(matrix.0).for_each(|(rows, row)| rows.0[lane] = row);
    }
}
