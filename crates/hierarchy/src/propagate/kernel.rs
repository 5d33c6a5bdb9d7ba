use std::fmt;

use fearless_simd::{Level, dispatch};
use renew_ecs::bulk::{Batch, LANES};

use super::lanes;
use super::nodes::Nodes;
use crate::GlobalTransform;
use crate::affine::Affine;

/// An implementation of the arithmetic of passes and bulk writes, for [`configure_propagation`].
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

    pub(super) fn place<'a>(self, nodes: &Nodes<'_>, batch: impl Batch<'a, GlobalTransform>) {
        match self.level {
            Some(level) => dispatch!(level, simd => lanes::place(simd, nodes, batch)),
            None => place_one_by_one(nodes, batch),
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

fn place_one_by_one<'a>(nodes: &Nodes<'_>, mut batch: impl Batch<'a, GlobalTransform>) {
    let bits = |matrix: Affine| bytemuck::cast::<_, [[u32; 4]; 3]>(matrix.0);
    while let Some(block) = batch.next_block() {
        let mut matrices = [Affine::IDENTITY; LANES];
        block.lanes().for_each(|(lane, slot)| matrices[lane] = nodes.matrix(slot));
        batch.write(
            block,
            |lane, parent| parent.map_or(matrices[lane], |up| up.0.compose(&matrices[lane])),
            |held, new| bits(std::mem::replace(&mut held.0, new)) != bits(new),
        );
    }
}
