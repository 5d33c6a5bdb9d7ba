//! A model with the normals to shade it by, made once for all its instances.

use std::iter::successors;
use std::mem;

use hierarchy::glam::Vec3;
use hierarchy::{Corner, Subdivision};
use renew_visual::{Draw, Triangle};

/// The cosine of the widest angle between two faces that is still smoothed: 40 degrees.
const CREASE: f32 = 0.766;
/// A point that more triangles share is left sharp, since smoothing it costs their square.
const MOST_AT_A_POINT: usize = 256;
/// Ends a list of corners.
const END: u32 = u32::MAX;

#[derive(Debug)]
pub(super) struct Model<'a> {
    /// The first of its instances.
    draw: &'a Draw,
    pub(super) triangles: &'a [Triangle],
    /// The normals at each triangle's corners, if the surface is meant to be curved.
    smooth: Vec<[Vec3; 3]>,
}

impl<'a> Model<'a> {
    /// Takes up to 68 bytes a triangle. Returns `None` if there is not the memory for that.
    pub(super) fn new(draw: &'a Draw) -> Option<Self> {
        let geometry = draw.model.geometry();
        let triangles = draw.model.triangles().ok().filter(|it| it.len() < END as usize / 3)?;
        let is_curved = match geometry.normals {
            // Authored normals are those of the mesh at rest.
            Some(_) => draw.posed.is_some(),
            None => matches!(geometry.subdivision, Subdivision::CatmullClark | Subdivision::Loop),
        };
        let mut model = Self { draw, triangles, smooth: Vec::new() };
        if is_curved {
            model.smooth = model.smooth_normals()?;
        }
        Some(model)
    }

    pub(super) fn triangle_count(&self) -> usize {
        self.triangles.len()
    }

    pub(super) fn corners(&self, triangle: usize) -> [Corner; 3] {
        self.draw.model.corners(&self.triangles[triangle])
    }

    pub(super) fn points(&self) -> &[Vec3] {
        self.draw.points()
    }

    /// Returns the normals at a triangle's corners: authored, smoothed or flat.
    pub(super) fn normals(&self, triangle: usize) -> [Vec3; 3] {
        let corners = self.corners(triangle);
        self.smooth.get(triangle).copied().unwrap_or_else(|| {
            let authored = |corner| self.draw.model.geometry().normals.as_ref()?.at(corner);
            corners.map(|corner| authored(corner).unwrap_or_else(|| self.face_normal(corners)))
        })
    }

    fn face_normal(&self, corners: [Corner; 3]) -> Vec3 {
        let [a, b, c] = corners.map(|corner| self.points()[corner.point].as_dvec3());
        (b - a).cross(c - a).normalize_or_zero().as_vec3()
    }

    /// Blends the faces around each corner, short of a crease. They are weighed by their angle at
    /// the point, so that how they were split into triangles does not show.
    fn smooth_normals(&self) -> Option<Vec<[Vec3; 3]>> {
        // The corners at each point, as linked lists. A triangle's are numbered from three times its
        // own number.
        let mut first = filled(END, self.points().len())?;
        let mut next = filled(END, 3 * self.triangles.len())?;
        for corner in (0..next.len()).rev() {
            let point = self.corners(corner / 3)[corner % 3].point;
            next[corner] = mem::replace(&mut first[point], corner as u32);
        }

        let mut smooth = with_room(self.triangles.len())?;
        smooth.extend((0..self.triangles.len()).map(|it| [self.face_normal(self.corners(it)); 3]));
        let mut around = Vec::new();
        for first in first {
            let listed = |corner: u32| (corner != END).then_some(corner as usize);
            let corners = successors(listed(first), |&corner| listed(next[corner]));
            around.clear();
            around.extend(corners.take(MOST_AT_A_POINT + 1).map(|corner| {
                (corner, smooth[corner / 3][corner % 3], self.angle(corner / 3, corner % 3))
            }));
            for &(corner, flat, _) in around.iter().filter(|_| around.len() <= MOST_AT_A_POINT) {
                let near = around.iter().filter(|(_, normal, _)| normal.dot(flat) > CREASE);
                let sum = near.map(|&(_, normal, angle)| normal * angle).sum::<Vec3>();
                smooth[corner / 3][corner % 3] = sum.normalize_or(flat);
            }
        }
        Some(smooth)
    }

    fn angle(&self, triangle: usize, turn: usize) -> f32 {
        let corners = self.corners(triangle);
        let [a, b, c] = [0, 1, 2].map(|i| self.points()[corners[(turn + i) % 3].point]);
        (b - a).normalize_or_zero().dot((c - a).normalize_or_zero()).clamp(-1.0, 1.0).acos()
    }
}

fn with_room<T>(len: usize) -> Option<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).ok()?;
    Some(items)
}

fn filled(value: u32, len: usize) -> Option<Vec<u32>> {
    let mut items = with_room(len)?;
    items.resize(len, value);
    Some(items)
}
