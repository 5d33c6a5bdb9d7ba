//! The vector kernel. It repeats the operations of `trig` and `affine`, in their order.
//!
//! It takes a block of nodes at a time. First it turns their transforms into local matrices, with
//! a lane for each node. Then it multiplies each by its parent's, with a lane for each column: no
//! lane waits on another there, so a chain is as fast as a tree.
//!
//! Everything is inlined into the dispatching function, whose CPU features it must inherit.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, u32x4};
use renew_ecs::bulk::{Batch, Block, LANES};

use super::nodes::Nodes;
use crate::affine::Affine;
use crate::trig::{COS, EXACT_LIMIT, QUARTERS_PER_DEGREE, RADIANS_PER_DEGREE, ROUND, SIN};
use crate::{GlobalTransform, Transform};

/// A matrix in registers.
type Rows<S> = [f32x4<S>; 3];

/// Four numbers for each node of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Quads([[f32; 4]; LANES]);

struct Lanes {
    /// The nine numbers of each [`Transform`], as four, four and one.
    fields: [Quads; 2],
    last_field: [f32; LANES],
    /// The rows of each local matrix.
    rows: [Quads; 3],
}

#[inline(always)]
pub(super) fn place<'a, S: Simd>(
    simd: S,
    nodes: &Nodes<'_>,
    mut batch: impl Batch<'a, GlobalTransform>,
) {
    let zeros = Quads([[0.0; 4]; LANES]);
    let mut lanes = Lanes { fields: [zeros; 2], last_field: [0.0; LANES], rows: [zeros; 3] };
    while let Some(block) = batch.next_block() {
        block.gather(nodes.transforms, |node, transform| lanes.set(node, transform));
        let mut is_ordinary = true;
        for first in (0..block.width()).step_by(S::f32s::LEN) {
            is_ordinary &= lanes.make_rows(simd, first);
        }
        if !is_ordinary || nodes.has_shear() {
            lanes.mend(nodes, block, is_ordinary);
        }
        batch.write(
            block,
            #[inline(always)]
            |node, parent| {
                let local = load(simd, &lanes.matrix(node));
                let Some(GlobalTransform(Affine([top, middle, bottom]))) = parent else {
                    return local;
                };
                [row(simd, top, local), row(simd, middle, local), row(simd, bottom, local)]
            },
            #[inline(always)]
            |held, new| replace(simd, &mut held.0, new),
        );
    }
}

impl Lanes {
    #[inline(always)]
    fn set(&mut self, node: usize, transform: &Transform) {
        let fields: &[f32; 9] = bytemuck::cast_ref(transform);
        self.fields[0].0[node].copy_from_slice(&fields[..4]);
        self.fields[1].0[node].copy_from_slice(&fields[4..8]);
        self.last_field[node] = fields[8];
    }

    /// Makes the matrices of one vector of nodes. Returns whether all angles were within range.
    #[inline(always)]
    fn make_rows<S: Simd>(&mut self, simd: S, first: usize) -> bool {
        let [tx, ty, tz, rx] = self.fields[0].load(simd, first);
        let [ry, rz, kx, ky] = self.fields[1].load(simd, first);
        let kz = S::f32s::from_slice(simd, &self.last_field[first..][..S::f32s::LEN]);
        let (sx, cx) = sin_cos::<S>(rx);
        let (sy, cy) = sin_cos::<S>(ry);
        let (sz, cz) = sin_cos::<S>(rz);
        let (sxsz, sxcz) = (sx * sz, sx * cz);
        let [top, middle, bottom] = &mut self.rows;
        top.store::<S>(
            first,
            [(cy * cz + sy * sxsz) * kx, (sy * sxcz - cy * sz) * ky, (sy * cx) * kz, tx],
        );
        middle.store::<S>(first, [(cx * sz) * kx, (cx * cz) * ky, -sx * kz, ty]);
        bottom.store::<S>(
            first,
            [(cy * sxsz - sy * cz) * kx, (sy * sz + cy * sxcz) * ky, (cy * cx) * kz, tz],
        );
        let (x, y, z) = (rx.abs(), ry.abs(), rz.abs());
        (x.simd_gt(EXACT_LIMIT) | y.simd_gt(EXACT_LIMIT) | z.simd_gt(EXACT_LIMIT)).all_false()
    }

    /// What is too rare to be worth lanes: shear, and angles that need an exact remainder.
    #[inline(never)]
    fn mend(&mut self, nodes: &Nodes<'_>, block: Block<'_>, is_ordinary: bool) {
        for (node, slot) in block.lanes() {
            let matrix = match nodes.shear(slot) {
                _ if !is_ordinary => nodes.matrix(slot),
                Some(shear) => self.matrix(node).sheared(shear),
                None => continue,
            };
            self.rows.iter_mut().zip(matrix.0).for_each(|(rows, row)| rows.0[node] = row);
        }
    }

    #[inline(always)]
    fn matrix(&self, node: usize) -> Affine {
        Affine([self.rows[0].0[node], self.rows[1].0[node], self.rows[2].0[node]])
    }
}

impl Quads {
    /// Reads a vector of nodes, as one vector for each of their four numbers.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, first: usize) -> [S::f32s; 4] {
        let len = S::f32s::LEN;
        let numbers = self.0[first..][..len].as_flattened();
        let (a, b) = S::f32s::from_slice(simd, &numbers[..len])
            .deinterleave(S::f32s::from_slice(simd, &numbers[len..2 * len]));
        let (c, d) = S::f32s::from_slice(simd, &numbers[2 * len..3 * len])
            .deinterleave(S::f32s::from_slice(simd, &numbers[3 * len..]));
        let ((x, z), (y, w)) = (a.deinterleave(c), b.deinterleave(d));
        [x, y, z, w]
    }

    /// The inverse of [`load`](Self::load).
    #[inline(always)]
    fn store<S: Simd>(&mut self, first: usize, [x, y, z, w]: [S::f32s; 4]) {
        let len = S::f32s::LEN;
        let numbers = self.0[first..][..len].as_flattened_mut();
        let ((a, c), (b, d)) = (x.interleave(z), y.interleave(w));
        let ((a, b), (c, d)) = (a.interleave(b), c.interleave(d));
        a.store_slice(&mut numbers[..len]);
        b.store_slice(&mut numbers[len..2 * len]);
        c.store_slice(&mut numbers[2 * len..3 * len]);
        d.store_slice(&mut numbers[3 * len..]);
    }
}

/// Right for angles up to [`EXACT_LIMIT`].
#[inline(always)]
fn sin_cos<S: Simd>(degrees: S::f32s) -> (S::f32s, S::f32s) {
    let shifted = degrees * QUARTERS_PER_DEGREE + ROUND;
    let x = (degrees - (shifted - ROUND) * 90.0) * RADIANS_PER_DEGREE;
    let z = x * x;
    let sin = ((z * SIN[2] + SIN[1]) * z + SIN[0]) * (z * x) + x;
    let cos = (((z * COS[2] + COS[1]) * z + COS[0]) * z - 0.5) * z + 1.0;

    let quarters: S::u32s = shifted.bitcast();
    let (sin, cos): (S::u32s, S::u32s) = (sin.bitcast(), cos.bitcast());
    let is_even = (quarters & 1).simd_eq(0);
    let (sin, cos) = (is_even.select(sin, cos), is_even.select(cos, sin));
    ((sin ^ ((quarters & 2) << 30)).bitcast(), (cos ^ (((quarters + 1) & 2) << 30)).bitcast())
}

#[inline(always)]
fn load<S: Simd>(simd: S, Affine([top, middle, bottom]): &Affine) -> Rows<S> {
    [f32x4::from_slice(simd, top), f32x4::from_slice(simd, middle), f32x4::from_slice(simd, bottom)]
}

/// One row of a parent's matrix times a local one.
#[inline(always)]
fn row<S: Simd>(simd: S, parent: &[f32; 4], [l0, l1, l2]: Rows<S>) -> f32x4<S> {
    let last_lane = u32x4::load_array(simd, [0, 0, 0, u32::MAX]);
    let offset: f32x4<S> = (f32x4::from_slice(simd, parent).to_bits() & last_lane).bitcast();
    ((l0 * parent[0] + l1 * parent[1]) + l2 * parent[2]) + offset
}

/// Returns whether any bit changed.
#[inline(always)]
fn replace<S: Simd>(simd: S, held: &mut Affine, new: Rows<S>) -> bool {
    let old = load(simd, held);
    let mut differences = u32x4::splat(simd, 0);
    for row in 0..3 {
        differences |= old[row].to_bits() ^ new[row].to_bits();
        new[row].store_slice(&mut held.0[row]);
    }
    differences.simd_eq(0).any_false()
}
