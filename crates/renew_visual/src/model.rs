//! Geometry made ready to draw, once for all that share it.

use std::collections::TryReserveError;
use std::sync::{Arc, OnceLock};

use hierarchy::{Aabb, Corner, Geometry};

use crate::{Indices, triangulate};

/// Names a [`Model`] within one [`DrawList`](crate::DrawList), which never uses it for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModelId(pub(crate) u64);

/// A geometry without its holes, in parts that each take one material.
#[derive(Debug)]
pub struct Model {
    pub(crate) id: ModelId,
    pub(crate) geometry: Arc<Geometry>,
    pub(crate) bounds: Option<Aabb>,
    pub(crate) holes: Option<Arc<Indices>>,
    pub(crate) subsets: Vec<Arc<Indices>>,
    pub(crate) triangles: OnceLock<Result<Vec<Triangle>, TryReserveError>>,
}

/// One triangle of a [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Triangle {
    /// The place of its material in [`Draw::materials`](crate::Draw::materials).
    pub part: u32,
    /// The place of its face in `face_vertex_counts`.
    pub face: u32,
    /// The places of its corners in `face_vertex_indices`, counter-clockwise seen from the front.
    pub corners: [u32; 3],
}

impl Model {
    /// Returns its name, by which to keep what is uploaded of it.
    pub fn id(&self) -> ModelId {
        self.id
    }

    /// Returns the geometry. A `Shape`'s is marked for subdivision, so that it is shaded as curved.
    pub fn geometry(&self) -> &Arc<Geometry> {
        &self.geometry
    }

    /// Returns the triangles, part after part. They are made on first use, at 20 bytes each.
    ///
    /// # Errors
    /// If there is not the memory for them.
    pub fn triangles(&self) -> Result<&[Triangle], TryReserveError> {
        self.triangles.get_or_init(|| self.split()).as_deref().map_err(Clone::clone)
    }

    /// Returns the corners of one of its own triangles, at which to read points and primvars.
    ///
    /// # Panics
    /// It may, for a triangle of another model.
    pub fn corners(&self, triangle: &Triangle) -> [Corner; 3] {
        triangle.corners.map(|index| Corner {
            face: triangle.face as usize,
            index: index as usize,
            point: self.geometry.face_vertex_indices[index as usize] as usize,
        })
    }

    fn split(&self) -> Result<Vec<Triangle>, TryReserveError> {
        const HOLE: u32 = u32::MAX;
        let Geometry { face_vertex_counts: counts, face_vertex_indices: indices, .. } =
            &*self.geometry;
        let mut parts = Vec::new();
        if self.holes.is_some() || !self.subsets.is_empty() {
            parts.try_reserve_exact(counts.len())?;
            parts.resize(counts.len(), 0);
        }
        for (faces, part) in self.subsets.iter().zip(1..).chain(self.holes.iter().zip([HOLE])) {
            for &face in faces.0.iter().filter(|&&face| (face as usize) < counts.len()) {
                parts[face as usize] = part;
            }
        }

        let fans = counts.iter().map(|count| u64::from(count.saturating_sub(2))).sum::<u64>();
        let mut triangles = Vec::new();
        triangles.try_reserve_exact(fans.min(indices.len() as u64) as usize)?;
        triangulate(&self.geometry, |corners| {
            let face = corners[0].face;
            let (part, corners) =
                (*parts.get(face).unwrap_or(&0), corners.map(|it| it.index as u32));
            triangles.extend((part != HOLE).then_some(Triangle {
                part,
                face: face as u32,
                corners,
            }));
        });
        if !self.subsets.is_empty() {
            triangles.sort_unstable_by_key(|it| (it.part, it.face, it.corners));
        }
        Ok(triangles)
    }
}
