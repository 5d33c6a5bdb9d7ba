//! Splitting faces into triangles.

use earcut::Earcut;
use glam::DVec3;
use hierarchy::{Corner, Geometry};

/// A face with more corners stays a fan: one that crosses itself can cost their cube to split.
const MOST_CORNERS: usize = 4096;

/// Emits triangles that cover each face once, concave or not, counter-clockwise seen from the front.
///
/// A face of more than 4,096 corners is split as a fan.
pub fn triangulate(geometry: &Geometry, mut emit: impl FnMut([Corner; 3])) {
    let (mut fans, mut fan) = (geometry.triangles().peekable(), Vec::new());
    while let Some(triangle) = fans.next() {
        let face = triangle[0].face;
        if geometry.face_vertex_counts[face] as usize > MOST_CORNERS {
            emit(triangle);
            continue;
        }
        fan.push(triangle);
        if fans.peek().is_none_or(|next| next[0].face != face) {
            let ears = split_concave(geometry, &fan);
            ears.as_ref().unwrap_or(&fan).iter().copied().for_each(&mut emit);
            fan.clear();
        }
    }
}

/// Returns `None` if `fan` covers its face as it is, or if the face has no front.
fn split_concave(geometry: &Geometry, fan: &[[Corner; 3]]) -> Option<Vec<[Corner; 3]>> {
    if fan.len() == 1 {
        return None;
    }
    let point = |corner: Corner| geometry.points[corner.point].as_dvec3();
    let area = |triangle: &[Corner; 3]| {
        let [a, b, c] = triangle.map(point);
        (b - a).cross(c - a)
    };
    let front = fan.iter().map(area).sum::<DVec3>().try_normalize()?;
    let is_forward = |triangle: &[Corner; 3]| area(triangle).dot(front) >= 0.0;
    if fan.iter().all(is_forward) {
        return None;
    }

    let mut ring = fan.as_flattened().to_vec();
    ring.sort_by_key(|corner| corner.index);
    ring.dedup();
    let (x, y) = front.any_orthonormal_pair();
    let flat = ring.iter().map(|&corner| [x, y].map(|axis| axis.dot(point(corner))));
    let mut picks: Vec<u32> = Vec::new();
    Earcut::new().earcut(flat, &[], &mut picks);
    let ears = picks.as_chunks().0.iter().map(|ear: &[u32; 3]| {
        let [a, b, c] = ear.map(|pick| ring[pick as usize]);
        if is_forward(&[a, b, c]) { [a, b, c] } else { [a, c, b] }
    });
    Some(ears.collect())
}

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "the results are compared loosely")]
mod tests {
    use std::f32::consts::TAU;

    use glam::{Quat, Vec2, Vec3};
    use hierarchy::{Corner, Geometry};
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn triangles(geometry: &Geometry) -> Vec<[Corner; 3]> {
        let mut all = Vec::new();
        super::triangulate(geometry, |triangle| all.push(triangle));
        all
    }

    fn face(points: Vec<Vec3>) -> Geometry {
        let count = points.len() as u32;
        Geometry::new(points, vec![count], (0..count).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn triangles_of_a_star_face_forward_and_add_up_to_its_area(
            radii in vec(0.1_f32..1.0, 4..40),
            turn in [-3.0_f32..3.0, -3.0..3.0, -3.0..3.0],
            left_handed: bool,
        ) {
            let step = TAU / radii.len() as f32;
            let turn = Quat::from_scaled_axis(turn.into());
            let spoke = |(n, radius): (usize, &f32)| {
                turn * (Vec2::from_angle(n as f32 * step) * *radius).extend(0.0)
            };
            let mut geometry = face(radii.iter().enumerate().map(spoke).collect());
            geometry.left_handed = left_handed;

            let front = turn * if left_handed { Vec3::NEG_Z } else { Vec3::Z };
            let mut covered = 0.0;
            for triangle in triangles(&geometry) {
                let [a, b, c] = triangle.map(|corner| geometry.points[corner.point]);
                let area = (b - a).cross(c - a).dot(front);
                prop_assert!(area > -1e-5);
                covered += area;
            }
            let wedges = radii.iter().zip(radii.iter().cycle().skip(1));
            let whole: f32 = wedges.map(|(a, b)| a * b * step.sin()).sum();
            prop_assert!((covered - whole).abs() < 1e-3);
        }

        #[test]
        fn a_tangled_face_gives_no_more_triangles_than_a_fan(
            points in vec([-2_i8..3, -2..3, -1..2], 3..40),
        ) {
            let geometry = face(points.iter().map(|point| point.map(f32::from).into()).collect());
            prop_assert!(triangles(&geometry).len() <= points.len() - 2);
        }
    }
}
