//! Finds the nearest triangle at each sample of a view.

use hierarchy::glam::{DVec2, DVec3};

use super::scene::{Face, Scene};
use super::surface::{is_solid, opacity};
use super::view::View;

/// What is partly clear covers as many samples of each 3 by 3 as it is opaque, in this order.
const DITHER: [[f32; 3]; 3] = [[0.5, 7.5, 3.5], [6.5, 4.5, 2.5], [5.5, 1.5, 8.5]];

/// Returns the nearness of the nearest surface at each sample, row by row. `cover` is told
/// whenever a face becomes the nearest at a sample.
pub(super) fn rasterise(
    scene: &Scene,
    view: &View,
    mut cover: impl FnMut(usize, Face),
) -> Vec<f32> {
    let samples = view.size.area();
    let mut nearest = vec![view.nearness(view.far) as f32; samples];
    let mut points = Vec::new();
    for (instance, placed) in (0..).zip(&scene.instances) {
        let model = scene.model(placed);
        let to_view = view.to_view * placed.matrix;
        points.clear();
        points
            .extend(model.points().iter().map(|point| to_view.transform_point3(point.as_dvec3())));
        for triangle in 0..model.triangle_count() as u32 {
            let corners = model.corners(triangle as usize);
            let face = Face { instance, triangle };
            let is_solid = is_solid(scene, face);
            let stops = |sample: usize| {
                let (x, y) = (sample % view.size.width as usize, sample / view.size.width as usize);
                let ray = view.ray(DVec2::new(x as f64, y as f64) + 0.5);
                9.0 * opacity(scene, face, ray) > DITHER[y % 3][x % 3]
            };
            clip(view, corners.map(|corner| points[corner.point]), |projected| {
                fill(view, projected, |sample, nearness| {
                    if nearness > nearest[sample] && (is_solid || stops(sample)) {
                        nearest[sample] = nearness;
                        cover(sample, face);
                    }
                });
            });
        }
    }
    nearest
}

/// Projects what lies beyond the near plane of a triangle in view space: up to two triangles.
fn clip(view: &View, triangle: [DVec3; 3], mut emit: impl FnMut([DVec3; 3])) {
    let (mut kept, mut count) = ([DVec3::ZERO; 4], 0);
    let mut keep = |point| {
        kept[count] = view.project(point);
        count += 1;
    };
    for (a, b) in [(0, 1), (1, 2), (2, 0)].map(|(a, b)| (triangle[a], triangle[b])) {
        // Cutting from the kept end gives the neighbour across this edge the same point.
        match (view.is_ahead(a), view.is_ahead(b)) {
            (true, true) => keep(a),
            (true, false) => [a, view.cut(a, b)].into_iter().for_each(&mut keep),
            (false, true) => keep(view.cut(b, a)),
            (false, false) => {}
        }
    }
    (2..count).for_each(|last| emit([kept[0], kept[last - 1], kept[last]]));
}

/// Calls `plot` with the index and the nearness of each sample whose centre the triangle covers.
/// A centre on an edge goes to exactly one of the two triangles that share it.
fn fill(view: &View, mut triangle: [DVec3; 3], mut plot: impl FnMut(usize, f32)) {
    triangle.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
    let [top, middle, bottom] = triangle;
    let first_centre = |edge: f64, limit: u32| ((edge - 0.5).ceil() as u32).min(limit);
    let rows = first_centre(top.y, view.size.height)..first_centre(bottom.y, view.size.height);
    if rows.is_empty() || !(top + middle + bottom).is_finite() {
        return;
    }
    for row in rows {
        let y = f64::from(row) + 0.5;
        let cross = |a: DVec3, b: DVec3| a + (b - a) * ((y - a.y) / (b.y - a.y));
        let long = cross(top, bottom);
        let short = if y < middle.y { cross(top, middle) } else { cross(middle, bottom) };
        let (left, right) = if long.x < short.x { (long, short) } else { (short, long) };
        let slope = (right.z - left.z) / (right.x - left.x);
        for column in first_centre(left.x, view.size.width)..first_centre(right.x, view.size.width)
        {
            let nearness = left.z + slope * (f64::from(column) + 0.5 - left.x);
            plot(row as usize * view.size.width as usize + column as usize, nearness as f32);
        }
    }
}

#[cfg(test)]
mod tests {
    use hierarchy::Camera;
    use hierarchy::glam::DAffine3;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::super::size::Size;
    use super::super::surface::intersect;
    use super::*;

    const SIDE: u32 = 16;

    fn view() -> View {
        let mut camera = Camera::default();
        camera.focal_length = 10.0;
        View::through(&camera, DAffine3::IDENTITY, Size::square(SIDE)).unwrap()
    }

    #[test]
    fn triangles_that_share_an_edge_cover_each_sample_once() {
        // The diagonal and the sides all run through sample centres.
        let [a, b, c, d] =
            [(0.5, 0.5), (8.5, 0.5), (8.5, 8.5), (0.5, 8.5)].map(|(x, y)| DVec3::new(x, y, 1.0));
        let mut covered = Vec::new();
        for triangle in [[a, b, c], [a, c, d]] {
            fill(&view(), triangle, |sample, _| covered.push(sample));
        }
        covered.sort_unstable();
        let square: Vec<_> = (0..64).map(|i| i / 8 * SIDE as usize + i % 8).collect();
        assert_eq!(covered, square);
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn scan_lines_agree_with_rays(corners in [(); 3].map(|()| [-4.0..4.0, -4.0..4.0, -6.0..2.0])) {
            let (view, triangle) = (view(), corners.map(DVec3::from_array));
            let mut found = vec![None; (SIDE * SIDE) as usize];
            clip(&view, triangle, |part| fill(&view, part, |at, near| found[at] = Some(near)));
            for (sample, found) in (0..).zip(found) {
                let centre = DVec2::new((sample % SIDE).into(), (sample / SIDE).into()) + 0.5;
                let (weights, distance) = intersect(view.ray(centre), triangle);
                let hit = weights.min_element() > 0.0 && distance > view.near;
                prop_assert_eq!(found.is_some(), hit);
                prop_assert!(found.is_none_or(|near| (f64::from(near) * distance - 1.0).abs() < 1e-5));
            }
        }
    }
}
