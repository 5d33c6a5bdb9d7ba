//! The point of a face that a ray meets.

use hierarchy::glam::{DVec2, DVec3, Vec3};
use renew_visual::Input;

use super::paint::{CLAY, Spot};
use super::scene::{Face, Scene};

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
    pub(super) emission: Vec3,
    pub(super) metallic: f32,
    pub(super) roughness: f32,
    pub(super) occlusion: f32,
}

impl Surface {
    pub(super) fn at(scene: &Scene<'_>, face: Face, ray: Ray) -> Self {
        let instance = &scene.instances[face.instance as usize];
        let (spot, points, distance) = locate(scene, face, ray);
        let flat = (points[1] - points[0]).cross(points[2] - points[0]).normalize_or_zero();
        let flat = -flat * flat.dot(ray.1).signum();
        // The cofactors carry normals as the inverse transpose does, and exist for flattened nodes.
        let [x, y, z] = [0, 1, 2].map(|axis| instance.matrix.matrix3.col(axis));
        let local = spot.blend(scene.model(instance).normals(face.triangle as usize)).as_dvec3();
        let normal = y.cross(z) * local.x + z.cross(x) * local.y + x.cross(y) * local.z;
        let normal = (normal * normal.dot(flat).signum()).normalize_or(flat);

        let position = ray.0 + ray.1 * distance;
        let Some(surface) = scene.surface(face) else {
            let (color, emission) =
                (spot.display_color().unwrap_or(CLAY).max(Vec3::ZERO), Vec3::ZERO);
            let (metallic, roughness, occlusion) = (0.0, 0.42, 1.0);
            return Self {
                position,
                normal,
                flat,
                color,
                emission,
                metallic,
                roughness,
                occlusion,
            };
        };
        let input = |input| scene.paints.input(surface, input, spot);
        let share = |which| input(which).x.clamp(0.0, 1.0);
        let bumped = (scene.paints.normal_uvs(surface, spot))
            .and_then(|uvs| bump(normal, input(Input::Normal).as_dvec3(), points, uvs));
        Self {
            position,
            normal: bumped.unwrap_or(normal),
            flat,
            color: input(Input::DiffuseColor).max(Vec3::ZERO),
            emission: input(Input::EmissiveColor).max(Vec3::ZERO),
            metallic: if surface.use_specular_workflow { 0.0 } else { share(Input::Metallic) },
            roughness: share(Input::Roughness),
            occlusion: share(Input::Occlusion),
        }
    }
}

/// Returns whether every ray that meets `face` stops there.
pub(super) fn is_solid(scene: &Scene<'_>, face: Face) -> bool {
    match scene.surface(face) {
        Some(surface) => surface.opacity >= 1.0 && surface.connection(Input::Opacity).is_none(),
        None => scene.instances[face.instance as usize].draw.opacity >= 1.0,
    }
}

/// Returns the share of the light along `ray` that `face` stops. For a cut-out it is all or none.
pub(super) fn opacity(scene: &Scene<'_>, face: Face, ray: Ray) -> f32 {
    let spot = locate(scene, face, ray).0;
    let Some(surface) = scene.surface(face) else { return spot.draw.opacity };
    let opacity = scene.paints.input(surface, Input::Opacity, spot).x;
    let threshold = surface.opacity_threshold;
    if threshold > 0.0 { f32::from(opacity >= threshold) } else { opacity }
}

/// Returns where `ray` meets `face`, the face's corners in the world, and the ray's parameter.
fn locate<'a>(scene: &Scene<'a>, face: Face, ray: Ray) -> (Spot<'a>, [DVec3; 3], f64) {
    let instance = &scene.instances[face.instance as usize];
    let model = scene.model(instance);
    let corners = model.corners(face.triangle as usize);
    let points =
        corners.map(|it| instance.matrix.transform_point3(model.points()[it.point].as_dvec3()));
    let (weights, distance) = intersect(ray, points);
    (Spot { draw: instance.draw, corners, weights }, points, distance)
}

/// Takes `tilt` from the tangent space that a triangle's `uvs` give it to the world.
fn bump(normal: DVec3, tilt: DVec3, [a, b, c]: [DVec3; 3], uvs: [DVec2; 3]) -> Option<DVec3> {
    let (to_b, to_c) = (uvs[1] - uvs[0], uvs[2] - uvs[0]);
    let along =
        |way: DVec3| (way / to_b.perp_dot(to_c)).reject_from_normalized(normal).try_normalize();
    let tangent = along((b - a) * to_c.y - (c - a) * to_b.y)?;
    let bitangent = along((c - a) * to_b.x - (b - a) * to_c.x)?;
    (tangent * tilt.x + bitangent * tilt.y + normal * tilt.z).try_normalize()
}

/// Returns where a ray meets a triangle's plane: the weight of each corner, and the ray's parameter.
pub(super) fn intersect((origin, direction): Ray, triangle: [DVec3; 3]) -> (DVec3, f64) {
    let [a, b, c] = triangle.map(|point| point - origin);
    let normal = (b - a).cross(c - a);
    let volumes = [b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(direction));
    let facing = normal.dot(direction);
    (DVec3::from_array(volumes) / facing, normal.dot(a) / facing)
}
