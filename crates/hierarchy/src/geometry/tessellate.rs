//! Polygons for the basic shapes. Each is built about Z and then turned to its axis.

use glam::Vec3;

use super::{Aabb, Geometry, Interpolation, Primvar};
use crate::affine::canonical;
use crate::trig::sin_cos;
use crate::{Shape, ShapeKind};

const SIDES: u32 = 32;
const STEP: f32 = 360.0 / SIDES as f32;

pub(crate) fn tessellate(shape: &Shape) -> Geometry {
    let (bottom, top, half) =
        (shape.radius.abs(), shape.radius_top.abs(), shape.height.abs() / 2.0);
    let mut geometry = match shape.kind {
        ShapeKind::CUBE => cube(shape.size.abs() / 2.0),
        ShapeKind::SPHERE => revolve(&capsule(bottom, bottom, 0.0)),
        ShapeKind::CYLINDER => revolve(&[(0.0, -half), (bottom, -half), (top, half), (0.0, half)]),
        ShapeKind::CONE => revolve(&[(0.0, -half), (bottom, -half), (0.0, half)]),
        ShapeKind::CAPSULE => revolve(&capsule(bottom, top, half)),
        ShapeKind::PLANE => {
            let [x, y] = shape.plane_extent().map(|extent| extent.abs() / 2.0);
            let corners = [(-x, -y), (x, -y), (x, y), (-x, y)].map(|(x, y)| Vec3::new(x, y, 0.0));
            quads(corners.into(), vec![0, 1, 2, 3])
        }
        _ => Geometry::default(),
    };
    for point in &mut geometry.points {
        *point = shape.orient(*point).map(canonical);
    }
    geometry.double_sided = shape.double_sided.get();
    geometry.colors =
        shape.has_color.get().then(|| Primvar::new(Interpolation::Constant, vec![shape.color]));
    geometry
}

fn quads(points: Vec<Vec3>, indices: Vec<u32>) -> Geometry {
    Geometry::new(points, vec![4; indices.len() / 4], indices)
}

fn cube(half: f32) -> Geometry {
    let corners = Aabb { min: Vec3::splat(-half), max: Vec3::splat(half) }.corners();
    let faces =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    quads(corners.into(), faces.concat())
}

/// Returns the outline of two half spheres whose centres are `half` below and above the origin.
fn capsule(bottom: f32, top: f32, half: f32) -> Vec<(f32, f32)> {
    let arc = |radius: f32, centre: f32, start: f32| {
        (0..=SIDES / 4).map(move |step| {
            let (sin, cos) = sin_cos(start + step as f32 * STEP);
            (radius * cos, centre + radius * sin)
        })
    };
    let mut outline: Vec<_> = arc(bottom, -half, -90.0).chain(arc(top, half, 0.0)).collect();
    outline.dedup();
    outline
}

/// Sweeps an outline of `(radius, z)` pairs, listed from the bottom up, about Z.
fn revolve(outline: &[(f32, f32)]) -> Geometry {
    let ring = |&(radius, z): &(f32, f32)| {
        (0..SIDES).map(move |side| {
            let (sin, cos) = sin_cos(side as f32 * STEP);
            Vec3::new(radius * cos, radius * sin, z)
        })
    };
    let band = |upper: u32| {
        let (low, high) = ((upper - 1) * SIDES, upper * SIDES);
        (0..SIDES).flat_map(move |side| {
            let next = (side + 1) % SIDES;
            [low + side, low + next, high + next, high + side]
        })
    };
    quads(
        outline.iter().flat_map(ring).collect(),
        (1..outline.len() as u32).flat_map(band).collect(),
    )
}
