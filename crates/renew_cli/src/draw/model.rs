//! A geometry made ready to draw, once for all its instances.

use std::sync::Arc;

use hierarchy::glam::Vec3;
use hierarchy::{Corner, Geometry, Subdivision};

use super::faces;

/// The cosine of the widest angle between two faces that is still smoothed: 40 degrees.
const CREASE: f32 = 0.766;
/// A point that more triangles share is left sharp, since smoothing it costs their square.
const MOST_AT_A_POINT: usize = 256;

#[derive(Debug)]
pub(super) struct Model {
    geometry: Arc<Geometry>,
    pub(super) triangles: Vec<[Corner; 3]>,
    /// The normals at each triangle's corners, if the surface is meant to be curved.
    smooth: Vec<[Vec3; 3]>,
}

impl Model {
    pub(super) fn new(geometry: Arc<Geometry>) -> Self {
        let is_curved =
            matches!(geometry.subdivision, Subdivision::CatmullClark | Subdivision::Loop);
        let triangles = faces::triangles(&geometry);
        let mut model = Self { geometry, triangles, smooth: Vec::new() };
        if is_curved && model.geometry.normals.is_none() {
            model.smooth = model.smooth_normals();
        }
        model
    }

    pub(super) fn points(&self) -> &[Vec3] {
        &self.geometry.points
    }

    /// Returns the normals at a triangle's corners: authored, smoothed or flat.
    pub(super) fn normals(&self, triangle: usize) -> [Vec3; 3] {
        let corners = self.triangles[triangle];
        self.smooth.get(triangle).copied().unwrap_or_else(|| {
            let authored = |corner| self.geometry.normals.as_ref()?.at(corner);
            corners.map(|corner| authored(corner).unwrap_or_else(|| self.face_normal(corners)))
        })
    }

    pub(super) fn color(&self, corner: Corner) -> Option<Vec3> {
        self.geometry.colors.as_ref()?.at(corner)
    }

    fn face_normal(&self, corners: [Corner; 3]) -> Vec3 {
        let [a, b, c] = corners.map(|corner| self.points()[corner.point].as_dvec3());
        (b - a).cross(c - a).normalize_or_zero().as_vec3()
    }

    /// Blends the faces around each corner, short of a crease. They are weighed by their angle at
    /// the point, so that how they were split into triangles does not show.
    fn smooth_normals(&self) -> Vec<[Vec3; 3]> {
        let mut around = vec![Vec::new(); self.points().len()];
        for &corners in &self.triangles {
            let normal = self.face_normal(corners);
            for turn in 0..3 {
                let [a, b, c] = [0, 1, 2].map(|i| self.points()[corners[(turn + i) % 3].point]);
                let cosine = (b - a).normalize_or_zero().dot((c - a).normalize_or_zero());
                around[corners[turn].point].push((normal, cosine.clamp(-1.0, 1.0).acos()));
            }
        }
        around.iter_mut().filter(|faces| faces.len() > MOST_AT_A_POINT).for_each(Vec::clear);
        let blend = |flat: Vec3, corner: Corner| {
            let near = around[corner.point].iter().filter(|(normal, _)| normal.dot(flat) > CREASE);
            near.map(|&(normal, angle)| normal * angle).sum::<Vec3>().normalize_or(flat)
        };
        let normals = |&corners: &[Corner; 3]| {
            let flat = self.face_normal(corners);
            corners.map(|corner| blend(flat, corner))
        };
        self.triangles.iter().map(normals).collect()
    }
}
