//! A model as a GPU takes it: a vertex for each corner of each face.

use std::collections::TryReserveError;

use hierarchy::glam::{DVec3, Vec3};
use hierarchy::{Corner, Subdivision};
use renew_ecs::{AssetId, World};
use renew_visual::{Draw, Triangle, UvSet, asset};
use wasm_bindgen::prelude::*;

/// The cosine of the widest angle between two faces that is still smoothed: 40 degrees.
const CREASE: f32 = 0.766;
/// A point that more faces share is left sharp, since smoothing it costs their square.
const MOST_AT_A_POINT: usize = 256;

/// Triangles, part after part.
#[wasm_bindgen(getter_with_clone)]
#[derive(Default)]
pub struct Vertices {
    /// Three numbers a vertex.
    #[wasm_bindgen(readonly)]
    pub positions: Vec<f32>,
    /// Three numbers a vertex.
    #[wasm_bindgen(readonly)]
    pub normals: Vec<f32>,
    /// Two numbers a vertex.
    #[wasm_bindgen(readonly)]
    pub uvs: Vec<f32>,
    /// Three numbers a vertex, or none.
    #[wasm_bindgen(readonly)]
    pub colors: Vec<f32>,
    /// Three vertices a triangle.
    #[wasm_bindgen(readonly)]
    pub indices: Vec<u32>,
    /// How many of those each part has.
    #[wasm_bindgen(readonly)]
    pub parts: Vec<u32>,
}

impl Vertices {
    pub(crate) fn of(
        world: &World,
        draw: &Draw,
        uv_sets: &[Option<AssetId>],
    ) -> Result<Self, TryReserveError> {
        let (geometry, triangles) = (draw.model.geometry(), draw.model.triangles()?);
        // Each corner that is drawn, with its part, by its place in the geometry.
        let mut corners = vec![None; geometry.face_vertex_indices.len()];
        let mut all = Self { parts: vec![0; draw.materials.len()], ..Self::default() };
        for triangle in triangles {
            for corner in draw.model.corners(triangle) {
                corners[corner.index] = Some((corner, triangle.part as usize));
            }
            all.indices.extend(triangle.corners);
            all.parts[triangle.part as usize] += 3;
        }
        let normals = normals(draw, triangles, corners.iter().flatten().map(|it| it.0).collect());
        let sets = Vec::from_iter(uv_sets.iter().map(|&id| Some(&asset::<UvSet>(world, id?)?.0)));
        for (corner, normal) in corners.into_iter().zip(normals) {
            let uv = corner.and_then(|(corner, part)| {
                sets.get(part).copied().flatten().or(geometry.uvs.as_ref())?.at(corner)
            });
            let corner = corner.map(|(corner, _)| corner);
            // One that is not drawn must not widen the bounds.
            let point = draw.points().get(corner.map_or(0, |it| it.point));
            all.positions.extend(point.copied().unwrap_or_default().to_array());
            all.normals.extend(normal.to_array());
            all.uvs.extend(uv.unwrap_or_default().to_array());
            if let Some(colors) = &geometry.colors {
                let color = corner.and_then(|corner| colors.at(corner));
                all.colors.extend(color.unwrap_or(Vec3::ONE).to_array());
            }
        }
        Ok(all)
    }
}

/// Returns the normal at each corner: authored, smoothed short of a crease, or flat.
fn normals(draw: &Draw, triangles: &[Triangle], mut corners: Vec<Corner>) -> Vec<Vec3> {
    let geometry = draw.model.geometry();
    let mut areas = vec![DVec3::ZERO; geometry.face_vertex_counts.len()];
    for triangle in triangles {
        let [a, b, c] = draw.model.corners(triangle).map(|it| draw.points()[it.point].as_dvec3());
        areas[triangle.face as usize] += (b - a).cross(c - a);
    }
    let flat = Vec::from_iter(areas.iter().map(|area| area.normalize_or(DVec3::Y).as_vec3()));
    // Authored normals are those of the mesh at rest.
    let authored = geometry.normals.as_ref().filter(|_| draw.posed.is_none());
    let is_curved = authored.is_none()
        && (geometry.normals.is_some()
            || matches!(geometry.subdivision, Subdivision::CatmullClark | Subdivision::Loop));
    if is_curved {
        corners.sort_unstable_by_key(|corner| corner.point);
    }
    let mut normals = vec![Vec3::Y; geometry.face_vertex_indices.len()];
    for around in corners.chunk_by(|a, b| is_curved && a.point == b.point) {
        let blended = if around.len() <= MOST_AT_A_POINT { around } else { &[] };
        for &corner in around {
            let own = flat[corner.face];
            let near = blended.iter().map(|it| flat[it.face]).filter(|it| it.dot(own) > CREASE);
            let normal = authored.and_then(|all| all.at(corner)).unwrap_or_else(|| near.sum());
            normals[corner.index] = normal.normalize_or(own);
        }
    }
    normals
}
