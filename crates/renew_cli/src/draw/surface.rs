//! The point of a face that a ray meets.

use hierarchy::glam::{DVec3, Vec3};

use super::scene::{Face, Scene};

/// The colour of what has no display colour, in linear RGB.
const CLAY: Vec3 = Vec3::new(0.46, 0.44, 0.41);

/// An origin and a direction.
pub(super) type Ray = (DVec3, DVec3);

/// All in world space. Faces are drawn from both sides, so the normals face the viewer.
pub(super) struct Surface {
    pub(super) position: DVec3,
    /// The normal to shade with.
    pub(super) normal: DVec3,
    /// The normal of the triangle itself.
    pub(super) flat: DVec3,
    pub(super) color: Vec3,
}

impl Surface {
    pub(super) fn at(scene: &Scene, face: Face, ray: Ray) -> Self {
        let instance = &scene.instances[face.instance as usize];
        let model = scene.model(instance);
        let corners = model.corners(face.triangle as usize);
        let points = corners.map(|corner| {
            instance.matrix.transform_point3(model.points()[corner.point].as_dvec3())
        });
        let (weights, distance) = intersect(ray, points);
        let blend = |[a, b, c]: [Vec3; 3]| {
            let weights = weights.as_vec3();
            a * weights.x + b * weights.y + c * weights.z
        };

        let flat = (points[1] - points[0]).cross(points[2] - points[0]).normalize_or_zero();
        let flat = -flat * flat.dot(ray.1).signum();
        // The cofactors carry normals as the inverse transpose does, and exist for flattened nodes.
        let [x, y, z] = [0, 1, 2].map(|axis| instance.matrix.matrix3.col(axis));
        let local = blend(model.normals(face.triangle as usize)).as_dvec3();
        let normal = y.cross(z) * local.x + z.cross(x) * local.y + x.cross(y) * local.z;
        let normal = (normal * normal.dot(flat).signum()).normalize_or(flat);

        let colors = corners.map(|corner| model.color(corner).or(instance.color).unwrap_or(CLAY));
        let color = Some(blend(colors)).filter(|color| color.is_finite()).unwrap_or(CLAY);
        Self { position: ray.0 + ray.1 * distance, normal, flat, color: color.max(Vec3::ZERO) }
    }
}

/// Returns where a ray meets a triangle's plane: the weight of each corner, and the ray's parameter.
pub(super) fn intersect((origin, direction): Ray, triangle: [DVec3; 3]) -> (DVec3, f64) {
    let [a, b, c] = triangle.map(|point| point - origin);
    let normal = (b - a).cross(c - a);
    let volumes = [b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(direction));
    let facing = normal.dot(direction);
    (DVec3::from_array(volumes) / facing, normal.dot(a) / facing)
}
