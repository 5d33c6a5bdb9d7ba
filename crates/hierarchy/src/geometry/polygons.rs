use glam::{Vec2, Vec3};

use super::Aabb;

/// A polygon mesh, laid out as in USD.
///
/// It holds whatever was authored, so counts and indices may disagree.
/// [`triangles`](Self::triangles) and [`Primvar::at`] skip what is out of range.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Geometry {
    /// The positions, in the node's space.
    pub points: Vec<Vec3>,
    /// The number of corners of each face.
    pub face_vertex_counts: Vec<u32>,
    /// The point at each corner, face after face.
    pub face_vertex_indices: Vec<u32>,
    /// The authored normals.
    pub normals: Option<Primvar<Vec3>>,
    /// The texture coordinates.
    pub uvs: Option<Primvar<Vec2>>,
    /// The display colour, in linear RGB.
    pub colors: Option<Primvar<Vec3>>,
    /// How a renderer may smooth the faces.
    pub subdivision: Subdivision,
    /// Whether the corners of a face go clockwise, seen from the front.
    pub left_handed: bool,
    /// Whether the back faces are drawn too.
    pub double_sided: bool,
}

impl Geometry {
    /// Returns a mesh of plain polygons.
    pub fn new(
        points: Vec<Vec3>,
        face_vertex_counts: Vec<u32>,
        face_vertex_indices: Vec<u32>,
    ) -> Self {
        Self { points, face_vertex_counts, face_vertex_indices, ..Self::default() }
    }

    /// Returns the box around the finite points, or `None` if there is none. Reads every point.
    pub fn bounds(&self) -> Option<Aabb> {
        Aabb::from_points(self.points.iter().copied())
    }

    /// Returns each face as a fan of triangles, counter-clockwise seen from the front.
    ///
    /// Triangles that name a missing point are left out, so `points[corner.point]` never panics.
    /// A fan can spill out of a concave face: `renew_visual::triangulate` splits those too.
    pub fn triangles(&self) -> impl Iterator<Item = [Corner; 3]> {
        let mut end = 0_usize;
        self.face_vertex_counts.iter().enumerate().flat_map(move |(face, &count)| {
            let start = end;
            end = start.saturating_add(count as usize).min(self.face_vertex_indices.len());
            (start + 2..end).filter_map(move |last| {
                let fan = if self.left_handed {
                    [start, last, last - 1]
                } else {
                    [start, last - 1, last]
                };
                let corners = fan.map(|index| Corner {
                    face,
                    index,
                    point: self.face_vertex_indices[index] as usize,
                });
                corners.iter().all(|corner| corner.point < self.points.len()).then_some(corners)
            })
        })
    }
}

/// One corner of one face of a [`Geometry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corner {
    /// The face's place in `face_vertex_counts`.
    pub face: usize,
    /// The corner's place in `face_vertex_indices`.
    pub index: usize,
    /// The point's place in `points`.
    pub point: usize,
}

/// Values that vary over a [`Geometry`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Primvar<T> {
    /// What each element belongs to.
    pub interpolation: Interpolation,
    /// The elements, or the table from which `indices` picks them.
    pub values: Vec<T>,
    /// The place in `values` of each element. Empty if the values are not indexed.
    pub indices: Vec<u32>,
}

impl<T: Copy> Primvar<T> {
    /// Returns values that are not indexed.
    pub fn new(interpolation: Interpolation, values: Vec<T>) -> Self {
        Self { interpolation, values, indices: Vec::new() }
    }

    /// Returns the value at `corner`, or `None` if there are too few.
    pub fn at(&self, corner: Corner) -> Option<T> {
        let element = match self.interpolation {
            Interpolation::Constant => 0,
            Interpolation::Uniform => corner.face,
            Interpolation::Varying | Interpolation::Vertex => corner.point,
            Interpolation::FaceVarying => corner.index,
        };
        let place =
            if self.indices.is_empty() { element } else { *self.indices.get(element)? as usize };
        self.values.get(place).copied()
    }
}

/// What each element of a [`Primvar`] belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The whole mesh.
    Constant = 0,
    /// A face.
    Uniform = 1,
    /// A point, blended linearly across faces.
    Varying = 2,
    /// A point, blended as the surface is subdivided.
    Vertex = 3,
    /// A corner of a face.
    FaceVarying = 4,
}

/// How a renderer may smooth a [`Geometry`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subdivision {
    /// The polygons are the surface.
    #[default]
    None = 0,
    /// The Catmull-Clark scheme.
    CatmullClark = 1,
    /// Loop's scheme, for triangles.
    Loop = 2,
    /// Faces are split but not moved.
    Bilinear = 3,
}
