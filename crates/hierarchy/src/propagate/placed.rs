//! The two layouts of a world matrix, and how vectors multiply each by a local one.
//!
//! A lane takes an element here, not a node: no lane waits on another, so a chain is as fast as a
//! tree. Both repeat the operations of [`Affine::compose`], in their order.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8, u8x32, u32x4, u32x8};
use glam::Mat4;

use crate::GlobalTransform;
use crate::affine::Affine;

/// The rows of a local matrix.
pub(crate) type Rows<'a> = [&'a [f32; 4]; 3];

/// A world matrix as it is stored.
pub(crate) trait Placed: Copy {
    /// The same in registers.
    type Vectors<S: Simd>;

    fn of(matrix: Affine) -> Self;

    fn affine(&self) -> Affine;

    fn compose<S: Simd>(simd: S, parent: Option<&Self>, local: Rows<'_>) -> Self::Vectors<S>;

    /// Returns false only if no bit changed.
    fn replace<S: Simd>(&mut self, simd: S, new: Self::Vectors<S>) -> bool;
}

impl Placed for GlobalTransform {
    /// The two upper rows, and the third.
    type Vectors<S: Simd> = (f32x8<S>, f32x4<S>);

    #[inline]
    fn of(matrix: Affine) -> Self {
        Self(matrix)
    }

    #[inline]
    fn affine(&self) -> Affine {
        self.0
    }

    #[cfg_attr(optimized, inline(always))]
    fn compose<S: Simd>(simd: S, parent: Option<&Self>, local: Rows<'_>) -> Self::Vectors<S> {
        let [a, b, c] = load(simd, local);
        let Some(Self(Affine(rows))) = parent else { return (a.combine(b), c) };
        let (upper, third) = (f32x8::from_slice(simd, rows[..2].as_flattened()), &rows[2]);
        let [x, y, z] = [spread(upper, [0, 0]), spread(upper, [1, 1]), spread(upper, [2, 2])];
        let last = u32x4::load_array(simd, [0, 0, 0, u32::MAX]);
        let offsets = f32x8::from_bits(upper.to_bits() & u32x8::block_splat(last));
        let offset = f32x4::from_bits(f32x4::from_slice(simd, third).to_bits() & last);
        (
            ((a.combine(a) * x + b.combine(b) * y) + c.combine(c) * z) + offsets,
            ((a * third[0] + b * third[1]) + c * third[2]) + offset,
        )
    }

    #[cfg_attr(optimized, inline(always))]
    fn replace<S: Simd>(&mut self, simd: S, (upper, third): Self::Vectors<S>) -> bool {
        let (held_upper, held_third) = self.0.0.as_flattened_mut().split_at_mut(8);
        let (first, second) =
            (f32x8::from_slice(simd, held_upper).to_bits() ^ upper.to_bits()).split();
        let differences =
            first | second | f32x4::from_slice(simd, held_third).to_bits() ^ third.to_bits();
        upper.store_slice(held_upper);
        third.store_slice(held_third);
        differences.simd_eq(0).any_false()
    }
}

/// Users read it as it is, so it is stored as [`Affine::to_mat4`] hands it out.
impl Placed for Mat4 {
    /// Two columns in each.
    type Vectors<S: Simd> = [f32x8<S>; 2];

    #[inline]
    fn of(matrix: Affine) -> Self {
        matrix.to_mat4()
    }

    #[inline]
    fn affine(&self) -> Affine {
        Affine([0, 1, 2].map(|row| self.row(row).to_array()))
    }

    #[cfg_attr(optimized, inline(always))]
    fn compose<S: Simd>(simd: S, parent: Option<&Self>, local: Rows<'_>) -> Self::Vectors<S> {
        let Some(parent) = parent else {
            let ([a, b, c], d) = (load(simd, local), f32x4::load_array(simd, [0.0, 0.0, 0.0, 1.0]));
            let ((ac_low, ac_high), (bd_low, bd_high)) = (a.interleave(c), b.interleave(d));
            let ((x, y), (z, w)) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
            return [x.combine(y) + 0.0, z.combine(w) + 0.0];
        };
        let ([a, b, c], Self { x_axis, y_axis, z_axis, w_axis }) = (load(simd, local), parent);
        let [x, y, z] = load(simd, [x_axis.as_ref(), y_axis.as_ref(), z_axis.as_ref()]);
        let pair = {
            #[cfg_attr(optimized, inline(always))]
            |columns| {
                (x.combine(x) * spread(a.combine(a), columns)
                    + y.combine(y) * spread(b.combine(b), columns))
                    + z.combine(z) * spread(c.combine(c), columns)
            }
        };
        let origin = f32x4::splat(simd, 0.0).combine(f32x4::load_array_ref(simd, w_axis.as_ref()));
        [pair([0, 1]) + 0.0, pair([2, 3]) + origin]
    }

    #[cfg_attr(optimized, inline(always))]
    fn replace<S: Simd>(&mut self, _: S, [left, right]: Self::Vectors<S>) -> bool {
        left.store_slice(&mut self.as_mut()[..8]);
        right.store_slice(&mut self.as_mut()[8..]);
        if (left.is_nan() | right.is_nan()).any_true() {
            make_canonical(self);
        }
        true
    }
}

#[cold]
fn make_canonical(matrix: &mut Mat4) {
    *matrix = matrix.affine().to_mat4();
}

/// Fills each half of a vector with one of its own lanes.
#[cfg_attr(optimized, inline(always))]
fn spread<S: Simd>(vector: f32x8<S>, [low, high]: [u32; 2]) -> f32x8<S> {
    let bytes = |lane: u32| [(0x0302_0100 + lane * 0x0404_0404).to_le_bytes(); 4];
    vector.swizzle_dyn_within_blocks(u8x32::load_array(
        vector.simd,
        bytemuck::cast([bytes(low), bytes(high)]),
    ))
}

#[cfg_attr(optimized, inline(always))]
fn load<S: Simd>(simd: S, [a, b, c]: Rows<'_>) -> [f32x4<S>; 3] {
    [f32x4::from_slice(simd, a), f32x4::from_slice(simd, b), f32x4::from_slice(simd, c)]
}
