//! One thing to draw, and the tests of whether a ray or a camera finds it.

use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, Vec3, Vec4};
use hierarchy::Aabb;
use renew_ecs::Entity;

use crate::Model;

/// Names a [`Draw`] while it is in its list. It may then come to name another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DrawId(pub(crate) u32);

impl DrawId {
    /// Returns a small number, fit to index a buffer of instances.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// One placed copy of a [`Model`], with all that it inherits worked out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draw {
    /// The entity that has the mesh or shape.
    pub entity: Entity,
    /// The outermost [`Instancer`](crate::Instancer) that puts it here, and which instance it is.
    pub instance: Option<(Entity, u32)>,
    /// What is drawn.
    pub model: Arc<Model>,
    /// The points that a [`Skin`](crate::Skin) gives, in place of the geometry's.
    pub posed: Option<Arc<[Vec3]>>,
    /// From the points' space to the world's. It is finite.
    pub matrix: Mat4,
    /// A box in the world around it.
    pub bounds: Aabb,
    /// The material of each part of the model. The first is for the faces that are in no subset.
    /// Each is as it was bound, so it may be dead or have no [surface](crate::surface_of).
    pub materials: Vec<Option<Entity>>,
    /// The colour where there is no material, and the geometry has none.
    pub color: Option<Vec3>,
    /// The opacity where there is no material.
    pub opacity: f32,
}

/// Where a ray meets a [`Draw`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What it meets.
    pub draw: DrawId,
    /// The place of the triangle in [`Model::triangles`].
    pub triangle: usize,
    /// How far along the ray, in lengths of its direction.
    pub distance: f32,
}

impl Draw {
    /// Returns the points: the posed ones, or else the geometry's.
    pub fn points(&self) -> &[Vec3] {
        self.posed.as_deref().unwrap_or(&self.model.geometry.points)
    }

    /// Returns the distance to the first triangle that a ray meets from either side, and its place.
    /// If the ray meets the bounds, that costs every triangle.
    pub fn intersect(&self, origin: Vec3, direction: Vec3) -> Option<(f32, usize)> {
        let (origin, direction) = (origin.as_dvec3(), direction.as_dvec3());
        entry(&self.bounds, origin, direction)?;
        // The points go to the ray, since a flattened matrix has no inverse to bring it to them.
        let (matrix, points) = (self.matrix.as_dmat4(), self.points());
        let hits = self.model.triangles().ok()?.iter().zip(0..).filter_map(|(triangle, place)| {
            let corners = self.model.corners(triangle);
            let [a, b, c] = corners.map(|corner| transform(&matrix, points[corner.point]) - origin);
            // Neighbours get exactly opposite volumes for their shared edge, so no ray slips between.
            let volumes = [b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(direction));
            let is_inside =
                volumes.iter().all(|&it| it >= 0.0) || volumes.iter().all(|&it| it <= 0.0);
            let normal = (b - a).cross(c - a);
            let distance = (normal.dot(a) / normal.dot(direction)) as f32;
            (is_inside && distance >= 0.0 && distance.is_finite()).then_some((distance, place))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

pub(crate) fn transform(matrix: &DMat4, point: Vec3) -> DVec3 {
    (*matrix * point.as_dvec3().extend(1.0)).truncate()
}

/// Returns how far along a ray it enters a box, if it does.
pub(crate) fn entry(bounds: &Aabb, origin: DVec3, direction: DVec3) -> Option<f64> {
    let (low, high) = (bounds.min.as_dvec3() - origin, bounds.max.as_dvec3() - origin);
    let (mut near, mut far) = (0.0, f64::INFINITY);
    for axis in 0..3 {
        if direction[axis] != 0.0 {
            let (a, b) = (low[axis] / direction[axis], high[axis] / direction[axis]);
            (near, far) = (a.min(b).max(near), a.max(b).min(far));
        } else if low[axis] > 0.0 || high[axis] < 0.0 {
            return None;
        }
    }
    (near <= far).then_some(near)
}

/// The part of the world that a camera sees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frustum([Vec4; 6]);

impl Frustum {
    /// Returns the one of a matrix from the world to clip space, where depth runs between 0 and 1
    /// either way, as in WebGPU, Vulkan, Metal and Direct3D.
    pub fn new(view_projection: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| view_projection.row(row));
        Self([w + x, w - x, w + y, w - y, z, w - z])
    }

    /// Returns false if `bounds` lies wholly beyond one of the sides.
    pub fn may_see(&self, bounds: &Aabb) -> bool {
        self.0.iter().all(|plane| {
            let normal = plane.truncate();
            let farthest = Vec3::select(normal.cmpge(Vec3::ZERO), bounds.max, bounds.min);
            normal.as_dvec3().dot(farthest.as_dvec3()) + f64::from(plane.w) >= 0.0
        })
    }
}
