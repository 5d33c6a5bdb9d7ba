//! Moves the numbers of a group of nodes into vectors, with a lane for each node, and out again.
//!
//! The nodes take the lanes in the order that is cheapest to shuffle, which [`Quads::store`] undoes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, f32x16};
use renew_ecs::bulk::LANES;

use crate::Transform;

/// How many nodes share a vector. Where that takes several registers, their work overlaps.
pub(crate) const GROUP: usize = 16;

/// One number for each node of a group.
pub(crate) type Vector<S> = f32x16<S>;

/// Four numbers for each node of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Quads(pub(crate) [[f32; 4]; LANES]);

impl Quads {
    pub(crate) const ZERO: Self = Self([[0.0; 4]; LANES]);

    /// The inverse of [`load`], for one of the block's groups.
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn store<S: Simd>(&mut self, group: usize, [x, y, z, w]: [Vector<S>; 4]) {
        let held = self.0.as_chunks_mut::<GROUP>().0[group].as_flattened_mut().as_chunks_mut().0;
        let [x, y, z, w] = [x.split(), y.split(), z.split(), w.split()];
        let ([a, b, c, d], [e, f, g, h]) =
            (transpose([x.0, y.0, z.0, w.0]), transpose([x.1, y.1, z.1, w.1]));
        for (pair, held) in [a, b, c, d, e, f, g, h].iter().zip(held) {
            pair.store_array(held);
        }
    }
}

/// The rows of a matrix for each node of a block.
pub(crate) struct Matrices(pub(crate) [Quads; 3]);

impl Matrices {
    #[cfg_attr(optimized, inline(always))]
    pub(crate) fn store<S: Simd>(&mut self, group: usize, rows: [[Vector<S>; 4]; 3]) {
        self.0[0].store(group, rows[0]);
        self.0[1].store(group, rows[1]);
        self.0[2].store(group, rows[2]);
    }
}

/// Returns the groups that hold the first `count` of a block's nodes, numbered.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn groups<T>(
    nodes: &[T; LANES],
    count: usize,
) -> impl Iterator<Item = (usize, &[T; GROUP])> {
    (0..count.min(LANES).div_ceil(GROUP)).zip(nodes.as_chunks().0)
}

/// Returns a vector for each of the four numbers that `quad` finds in a node.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn load<S: Simd, T>(
    simd: S,
    nodes: &[T; GROUP],
    quad: impl Fn(&T) -> [f32; 4],
) -> [Vector<S>; 4] {
    let pair = {
        #[cfg_attr(optimized, inline(always))]
        |at: usize| {
            let low = f32x4::load_array(simd, quad(&nodes[2 * at]));
            low.combine(f32x4::load_array(simd, quad(&nodes[2 * at + 1])))
        }
    };
    let [a, b, c, d] = transpose([pair(0), pair(1), pair(2), pair(3)]);
    let [e, f, g, h] = transpose([pair(4), pair(5), pair(6), pair(7)]);
    [a.combine(e), b.combine(f), c.combine(g), d.combine(h)]
}

/// Returns the translations, the rotations and the scales.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn load_transforms<S: Simd>(
    simd: S,
    nodes: &[&Transform; GROUP],
) -> [[Vector<S>; 3]; 3] {
    let [tx, ty, tz, rx] = load(simd, nodes, quad_at::<0>);
    let [ry, rz, sx, sy] = load(simd, nodes, quad_at::<4>);
    let [.., sz] = load(simd, nodes, quad_at::<5>);
    [[tx, ty, tz], [rx, ry, rz], [sx, sy, sz]]
}

#[cfg_attr(optimized, inline(always))]
fn quad_at<const FIRST: usize>(&transform: &&Transform) -> [f32; 4] {
    let numbers: &[f32; 9] = bytemuck::cast_ref(transform);
    *numbers[FIRST..].first_chunk().expect("a quad is within the transform")
}

/// Transposes the low halves and the high halves apart, since crossing between them is slow.
#[cfg_attr(optimized, inline(always))]
fn transpose<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let ([ac_low, ac_high], [bd_low, bd_high]) = (interleave(a, c), interleave(b, d));
    let ([x, y], [z, w]) = (interleave(ac_low, bd_low), interleave(ac_high, bd_high));
    [x, y, z, w]
}

#[cfg_attr(optimized, inline(always))]
fn interleave<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> [f32x8<S>; 2] {
    // The compiler does not see that the portable form is these two instructions.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.simd.level().as_avx2() {
        let [low, high] = avx2::unpack(avx2, a.to_array(), b.to_array());
        return [f32x8::load_array(a.simd, low), f32x8::load_array(a.simd, high)];
    }
    let ((a0, a1), (b0, b1)) = (a.split(), b.split());
    [a0.zip_low(b0).combine(a1.zip_low(b1)), a0.zip_high(b0).combine(a1.zip_high(b1))]
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{_mm256_unpackhi_ps, _mm256_unpacklo_ps};

    use bytemuck::cast;

    fearless_simd::kernel!(
        #[cfg_attr(optimized, inline(always))]
        pub(super) fn unpack(_proof: Avx2, a: [f32; 8], b: [f32; 8]) -> [[f32; 8]; 2] {
            [cast(_mm256_unpacklo_ps(cast(a), cast(b))), cast(_mm256_unpackhi_ps(cast(a), cast(b)))]
        }
    );
}
