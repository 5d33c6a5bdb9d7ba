//! Meshes, basic shapes and their bounds.

use std::collections::BTreeSet;

use hierarchy::glam::{Vec2, Vec3, vec3};
use hierarchy::{
    Aabb, Axis, Camera, DecodeGeometryError, Geometry, GeometryTable, IgnoreParentTransform,
    Interpolation, Primvar, SceneGraph, Shape, ShapeKind, Subdivision, Transform,
};

use crate::support::{node, turned};

fn quad() -> Geometry {
    let points = vec![Vec3::ZERO, Vec3::X, vec3(1.0, 1.0, 0.0), Vec3::Y];
    let mut quad = Geometry::new(points, vec![4], vec![0, 1, 2, 3]);
    let mut uvs = Primvar::new(Interpolation::FaceVarying, vec![Vec2::ZERO, Vec2::ONE]);
    uvs.indices = vec![0, 1, 1];
    quad.uvs = Some(uvs);
    quad.colors = Some(Primvar::new(Interpolation::Constant, vec![Vec3::X]));
    quad.subdivision = Subdivision::Bilinear;
    quad.double_sided = true;
    quad
}

fn fans(geometry: &Geometry) -> Vec<[usize; 3]> {
    geometry.triangles().map(|corners| corners.map(|corner| corner.point)).collect()
}

#[test]
fn equal_geometry_is_held_once() {
    let mut scene = SceneGraph::new();
    let mut other = quad();
    other.left_handed = true;
    let meshes = [quad(), quad(), other].map(|geometry| scene.add_geometry(geometry));
    assert!(meshes[0] == meshes[1] && meshes[0] != meshes[2]);

    let entity = scene.spawn();
    scene.insert(entity, meshes[0]).unwrap();
    assert_eq!(**scene.geometry_of(entity).unwrap(), quad());
    let table = scene.resource_mut::<GeometryTable>().unwrap();
    assert_eq!(table.len(), 2);
    table.retain(|mesh| mesh == meshes[2]);
    assert_eq!(scene.geometry_of(entity), None);
}

#[test]
fn which_nan_a_geometry_holds_does_not_reach_the_digest() {
    let digest = |bits| {
        let (mut scene, mut quad, odd) = (SceneGraph::new(), quad(), f32::from_bits(bits));
        quad.points[1].y = odd;
        quad.uvs.as_mut().unwrap().values[0].x = odd;
        scene.add_geometry(quad);
        scene.digest().unwrap()
    };
    assert_eq!(digest(0x7fc0_0000), digest(0xffc0_0001));
    assert_ne!(digest(0x7fc0_0000), digest(0x7f80_0000));
}

#[test]
fn shape_that_is_not_finite_has_no_bounds_and_one_nan() {
    for kind in [ShapeKind::CYLINDER, ShapeKind::CAPSULE] {
        for radius_top in [f32::INFINITY, f32::from_bits(0xffc0_0001)] {
            let mut shape = Shape::new(kind);
            shape.radius_top = radius_top;
            assert_eq!(shape.bounds(), None, "{shape:?}");
            let numbers = shape.to_geometry().points.into_iter().flat_map(|point| point.to_array());
            let odd = numbers.filter(|x| x.is_nan() || *x == 0.0).map(f32::to_bits);
            assert_eq!(odd.collect::<BTreeSet<_>>(), [0, 0x7fc0_0000].into(), "{shape:?}");
        }
    }
}

#[test]
fn bytes_follow_the_documented_layout() {
    let bytes = Geometry::new(vec![Vec3::X], vec![7], vec![]).to_bytes();
    let absent = u32::MAX;
    let words = [1, 0, 0, 0, 1, 0, 0x3f80_0000, 0, 0, 1, 0, 7, 0, 0, absent, absent, absent];
    assert_eq!(bytes, words.map(u32::to_le_bytes).concat());
}

#[test]
fn damaged_bytes_are_refused_or_mean_exactly_what_they_say() {
    let bytes = quad().to_bytes();
    assert_eq!(Geometry::from_bytes(&bytes), Ok(quad()));
    let longer = [&bytes[..], &[0]].concat();
    assert_eq!(Geometry::from_bytes(&longer), Err(DecodeGeometryError::TrailingBytes));
    for at in 0..bytes.len() {
        assert_eq!(Geometry::from_bytes(&bytes[..at]), Err(DecodeGeometryError::Truncated));
        let mut damaged = bytes.clone();
        damaged[at] ^= 0xff;
        if let Ok(geometry) = Geometry::from_bytes(&damaged) {
            assert_eq!(geometry.to_bytes(), damaged);
            assert!(fans(&geometry).iter().flatten().all(|&point| point < geometry.points.len()));
        }
    }
}

#[test]
fn faces_become_fans_that_skip_what_is_missing() {
    let mut quad = quad();
    assert_eq!(fans(&quad), [[0, 1, 2], [0, 2, 3]]);
    let uvs = quad.uvs.as_ref().unwrap();
    let last = quad.triangles().last().unwrap();
    assert_eq!(last.map(|corner| uvs.at(corner)), [Some(Vec2::ZERO), Some(Vec2::ONE), None]);

    quad.left_handed = true;
    quad.face_vertex_counts = vec![1, u32::MAX, u32::MAX];
    quad.face_vertex_indices = vec![0, 0, 1, 2, 9];
    assert_eq!(fans(&quad), [[0, 2, 1]]);
}

#[test]
fn every_shape_fills_its_bounds_and_faces_outwards() {
    for &kind in ShapeKind::ALL {
        for &axis in Axis::ALL {
            let mut shape = Shape::new(kind);
            (shape.axis, shape.radius_top, shape.width) = (axis, 0.25, 6.0);
            let geometry = shape.to_geometry();
            assert_eq!(geometry.bounds(), shape.bounds(), "{shape:?}");

            let behind = Vec3::AXES[axis.0 as usize] * -0.1;
            let volumes = fans(&geometry).into_iter().map(|points| {
                let [a, b, c] = points.map(|point| geometry.points[point] - behind);
                a.cross(b).dot(c)
            });
            assert!(volumes.clone().all(|volume| volume > -1e-6), "{shape:?}");
            assert!(volumes.sum::<f32>() > 1.0, "{shape:?}");
        }
    }
    assert_eq!(Shape::new(ShapeKind(99)).bounds(), None);
}

#[test]
fn plane_is_as_wide_and_long_as_in_usd() {
    let size = |axis| {
        let mut plane = Shape::new(ShapeKind::PLANE);
        (plane.axis, plane.width, plane.length) = (axis, 3.0, 5.0);
        plane.bounds().unwrap().size().to_array()
    };
    let expected = [[0.0, 5.0, 3.0], [3.0, 0.0, 5.0], [3.0, 5.0, 0.0]];
    assert_eq!([Axis::X, Axis::Y, Axis::Z].map(size), expected);
}

#[test]
fn bounds_enclose_the_subtree_as_it_stands() {
    let mut scene = SceneGraph::new();
    let above = node(&mut scene, None, Transform::from_xyz(10.0, 0.0, 0.0));
    let root = node(&mut scene, Some(above), turned(0.0, 0.0, 90.0));
    let tile = node(&mut scene, Some(root), Transform::from_xyz(2.0, 0.0, 0.0));
    assert_eq!(scene.world_bounds(root), None);

    let mesh = scene.add_geometry(quad());
    scene.insert(tile, mesh).unwrap();
    scene.insert(above, Shape::default()).unwrap();
    let (min, max) = (vec3(9.0, 2.0, 0.0), vec3(10.0, 3.0, 0.0));
    assert_eq!(scene.world_bounds(root), Some(Aabb { min, max }));

    let [free, broken] =
        [0.0, f32::NAN].map(|x| node(&mut scene, Some(root), Transform::from_xyz(x, 0.0, 0.0)));
    for entity in [free, broken] {
        scene.insert(entity, Shape::default()).unwrap();
        scene.insert(entity, IgnoreParentTransform).unwrap();
    }
    assert_eq!(scene.world_bounds(root), Some(Aabb { min: Vec3::NEG_ONE, max: max.with_z(1.0) }));
}

#[test]
fn field_of_view_follows_from_the_lens() {
    let mut camera = Camera::default();
    (camera.focal_length, camera.horizontal_aperture, camera.vertical_aperture) =
        (12.0, 36.0, 24.0);
    assert_eq!((camera.vertical_fov(), camera.aspect_ratio()), (90.0, 1.5));
}
