//! Polygon meshes, read into a `Geometry` and written from one.

use std::collections::BTreeMap;

use bytemuck::{Pod, cast_slice, cast_vec};
use hierarchy::glam::Vec2;
use hierarchy::{Geometry, GeometryTable, Interpolation, Mesh, Primvar, Subdivision};
use usd_stage::{Array, Elements, Prim, UsdError, Value};

use super::DISPLAY_COLOR;
use crate::Report;
use crate::attribute::{Attribute, Datum, mistyped, value_of};

const POINTS: &str = "points";
const COUNTS: &str = "faceVertexCounts";
const INDICES: &str = "faceVertexIndices";
const NORMALS: &str = "normals";
const PRIMVAR_NORMALS: &str = "primvars:normals";
const ST: &str = "primvars:st";
const DOUBLE_SIDED: &str = "doubleSided";
const SCHEME: &str = "subdivisionScheme";
const ORIENTATION: &str = "orientation";

/// In the order of their numbers.
const INTERPOLATIONS: [(Interpolation, &str); 5] = [
    (Interpolation::Constant, "constant"),
    (Interpolation::Uniform, "uniform"),
    (Interpolation::Varying, "varying"),
    (Interpolation::Vertex, "vertex"),
    (Interpolation::FaceVarying, "faceVarying"),
];
const SCHEMES: [(Subdivision, &str); 4] = [
    (Subdivision::None, "none"),
    (Subdivision::CatmullClark, "catmullClark"),
    (Subdivision::Loop, "loop"),
    (Subdivision::Bilinear, "bilinear"),
];

/// Reads meshes into a table. Prims that share their arrays are decoded and hashed once.
#[derive(Default)]
pub(crate) struct MeshReader {
    pub(crate) table: GeometryTable,
    /// By the arrays' identities, which hold only while the arrays are kept alive.
    seen: BTreeMap<[usize; 15], (Authored, Mesh)>,
}

/// A mesh's attributes, not yet decoded.
struct Authored {
    /// Points, counts and indices.
    topology: [Option<Array>; 3],
    /// Normals, texture coordinates and colours.
    primvars: [Option<AuthoredPrimvar>; 3],
    subdivision: Subdivision,
    left_handed: bool,
    double_sided: bool,
}

struct AuthoredPrimvar {
    values: Array,
    indices: Option<Array>,
    interpolation: Interpolation,
}

impl MeshReader {
    pub(crate) fn read(
        &mut self,
        prim: Prim<'_>,
        time: f64,
        report: &mut Report,
    ) -> Result<Mesh, UsdError> {
        let authored = Source { prim, time, report }.mesh()?;
        let key = authored.key();
        if let Some(&(_, mesh)) = self.seen.get(&key) {
            return Ok(mesh);
        }
        let mesh = self.table.insert(authored.decode()?);
        self.seen.insert(key, (authored, mesh));
        Ok(mesh)
    }
}

/// Returns the texture coordinates in the primvar called `name`.
pub(crate) fn read_uvs(
    prim: Prim<'_>,
    name: &str,
    time: f64,
    report: &mut Report,
) -> Result<Option<Primvar<Vec2>>, UsdError> {
    let authored = Source { prim, time, report }.primvar(name, 2, Interpolation::Constant)?;
    authored.as_ref().map(AuthoredPrimvar::decode).transpose()
}

struct Source<'a> {
    prim: Prim<'a>,
    time: f64,
    report: &'a mut Report,
}

impl Source<'_> {
    fn mesh(&mut self) -> Result<Authored, UsdError> {
        let normals = match self.primvar(PRIMVAR_NORMALS, 3, Interpolation::Constant)? {
            None => self.primvar(NORMALS, 3, Interpolation::Vertex)?,
            normals => normals,
        };
        let uvs = match uv_name(self.prim) {
            Some(name) => self.primvar(name, 2, Interpolation::Constant)?,
            None => None,
        };
        let colors = self.primvar(DISPLAY_COLOR, 3, Interpolation::Constant)?;
        let value = |name| value_of(self.prim, name, self.time);
        let (scheme, orientation) = (value(SCHEME)?, value(ORIENTATION)?);
        Ok(Authored {
            subdivision: choose(&SCHEMES, scheme).unwrap_or(Subdivision::CatmullClark),
            left_handed: orientation.is_some_and(|hand| hand.as_str() == Some("leftHanded")),
            double_sided: value(DOUBLE_SIDED)?.and_then(|flag| flag.as_bool()) == Some(true),
            topology: [self.array(POINTS, 3)?, self.array(COUNTS, 1)?, self.array(INDICES, 1)?],
            primvars: [normals, uvs, colors],
        })
    }

    fn primvar(
        &mut self,
        name: &str,
        width: usize,
        fallback: Interpolation,
    ) -> Result<Option<AuthoredPrimvar>, UsdError> {
        let Some(values) = self.array(name, width)? else { return Ok(None) };
        let authored = self.prim.attribute(name).and_then(|it| it.metadata("interpolation"));
        Ok(Some(AuthoredPrimvar {
            values,
            indices: self.array(&format!("{name}:indices"), 1)?,
            interpolation: choose(&INTERPOLATIONS, authored).unwrap_or(fallback),
        }))
    }

    fn array(&mut self, name: &str, width: usize) -> Result<Option<Array>, UsdError> {
        Ok(match value_of(self.prim, name, self.time)? {
            Some(Value::Array(array)) if array.ty().shape.components() == width => Some(array),
            Some(_) => {
                mistyped(self.prim, name, self.report);
                None
            }
            None => None,
        })
    }
}

fn choose<T: Copy>(choices: &[(T, &str)], token: Option<Value>) -> Option<T> {
    let token = token?;
    choices.iter().find(|choice| token.as_str() == Some(choice.1)).map(|choice| choice.0)
}

/// Returns `primvars:st`, or else the first primvar that is typed as texture coordinates.
fn uv_name(prim: Prim<'_>) -> Option<&str> {
    if prim.attribute(ST).is_some() {
        return Some(ST);
    }
    prim.properties().into_iter().find(|name| {
        name.starts_with("primvars:")
            && prim.attribute(name).is_some_and(|it| it.type_name().starts_with("texCoord2"))
    })
}

impl Authored {
    fn key(&self) -> [usize; 15] {
        let identity = |array: Option<&Array>| array.map_or(0, Array::identity);
        let primvars = self.primvars.each_ref().map(|primvar| {
            primvar.as_ref().map_or([0; 3], |it| {
                [it.values.identity(), identity(it.indices.as_ref()), it.interpolation as usize]
            })
        });
        let rows = [
            self.topology.each_ref().map(|array| identity(array.as_ref())),
            primvars[0],
            primvars[1],
            primvars[2],
            [self.subdivision as usize, self.left_handed.into(), self.double_sided.into()],
        ];
        bytemuck::cast(rows)
    }

    fn decode(&self) -> Result<Geometry, UsdError> {
        let [points, counts, indices] = self.topology.each_ref().map(Option::as_ref);
        let mut geometry = Geometry::new(vectors(points)?, integers(counts)?, integers(indices)?);
        let [normals, uvs, colors] = self.primvars.each_ref().map(Option::as_ref);
        geometry.normals = normals.map(AuthoredPrimvar::decode).transpose()?;
        geometry.uvs = uvs.map(AuthoredPrimvar::decode).transpose()?;
        geometry.colors = colors.map(AuthoredPrimvar::decode).transpose()?;
        geometry.subdivision = self.subdivision;
        geometry.left_handed = self.left_handed;
        geometry.double_sided = self.double_sided;
        Ok(geometry)
    }
}

impl AuthoredPrimvar {
    fn decode<T: Pod>(&self) -> Result<Primvar<T>, UsdError> {
        let mut primvar = Primvar::new(self.interpolation, vectors(Some(&self.values))?);
        primvar.indices = integers(self.indices.as_ref())?;
        Ok(primvar)
    }
}

/// `array`'s elements must have as many components as `T`.
pub(crate) fn vectors<T: Pod>(array: Option<&Array>) -> Result<Vec<T>, UsdError> {
    let Some(array) = array else { return Ok(Vec::new()) };
    let components = match array.to_elements()? {
        Elements::F32(items) => items,
        Elements::F64(items) => items.iter().map(|&item| item as f32).collect(),
        _ => array.to_f32()?.into_owned(),
    };
    // With no spare capacity, the buffer is a whole number of vectors and can be taken over.
    Ok(cast_vec(components.into_boxed_slice().into_vec()))
}

/// A negative number keeps its bits: it is out of range either way, and is exported as it came.
pub(crate) fn integers(array: Option<&Array>) -> Result<Vec<u32>, UsdError> {
    let Some(array) = array else { return Ok(Vec::new()) };
    Ok(match array.to_elements()? {
        Elements::I32(items) => cast_vec(items),
        _ => array.to_i64()?.iter().map(|&item| u32::try_from(item).unwrap_or(u32::MAX)).collect(),
    })
}

/// Returns a test of whether an attribute is read into the prim's geometry.
pub(super) fn holds(prim: Prim<'_>) -> impl Fn(&str) -> bool {
    let uvs = uv_name(prim);
    move |name| {
        let primvar = name.strip_suffix(":indices").unwrap_or(name);
        [POINTS, COUNTS, INDICES, NORMALS, SCHEME, ORIENTATION, DOUBLE_SIDED].contains(&name)
            || [PRIMVAR_NORMALS, DISPLAY_COLOR].contains(&primvar)
            || uvs == Some(primvar)
    }
}

/// Returns a geometry's attributes, or with `None` the schema's fallbacks.
pub(super) fn attributes(geometry: Option<&Geometry>) -> Vec<Attribute> {
    let token = |name, token: &'static str| {
        Attribute::new("uniform token", name, Datum::Text(token.into()))
    };
    let scheme = geometry.map_or(Subdivision::CatmullClark, |geometry| geometry.subdivision);
    let (left_handed, double_sided) =
        geometry.map_or((false, false), |geometry| (geometry.left_handed, geometry.double_sided));
    let mut all = vec![
        token(SCHEME, SCHEMES[scheme as usize].1),
        token(ORIENTATION, if left_handed { "leftHanded" } else { "rightHanded" }),
        Attribute::new("uniform bool", DOUBLE_SIDED, Datum::Bool(double_sided)),
    ];
    let Some(geometry) = geometry else { return all };
    all.extend([
        Attribute::new("point3f[]", POINTS, datum(&geometry.points)),
        Attribute::new("int[]", COUNTS, Datum::Indices(geometry.face_vertex_counts.clone())),
        Attribute::new("int[]", INDICES, Datum::Indices(geometry.face_vertex_indices.clone())),
    ]);
    let normals = geometry.normals.as_ref();
    let indexed = normals.is_some_and(|normals| !normals.indices.is_empty());
    push_primvar(&mut all, "normal3f[]", if indexed { PRIMVAR_NORMALS } else { NORMALS }, normals);
    push_primvar(&mut all, "texCoord2f[]", ST, geometry.uvs.as_ref());
    push_primvar(&mut all, "color3f[]", DISPLAY_COLOR, geometry.colors.as_ref());
    all
}

/// Normals have two spellings. Where `overrides` has one, the source's other must not show through.
pub(crate) fn block_other_normals(overrides: &mut Vec<Attribute>) {
    let has = |name| overrides.iter().any(|attribute| attribute.name == name);
    let other = match (has(NORMALS), has(PRIMVAR_NORMALS)) {
        (true, false) => PRIMVAR_NORMALS,
        (false, true) => NORMALS,
        _ => return,
    };
    overrides.push(Attribute::new("normal3f[]", other, Datum::Block));
}

pub(crate) fn push_primvar<T: Pod>(
    all: &mut Vec<Attribute>,
    declaration: &'static str,
    name: &str,
    primvar: Option<&Primvar<T>>,
) {
    let Some(primvar) = primvar else { return };
    all.push(Attribute {
        interpolation: Some(INTERPOLATIONS[primvar.interpolation as usize].1),
        ..Attribute::new(declaration, name.to_owned(), datum(&primvar.values))
    });
    if !primvar.indices.is_empty() {
        let indices = Datum::Indices(primvar.indices.clone());
        all.push(Attribute::new("int[]", format!("{name}:indices"), indices));
    }
}

fn datum<T: Pod>(vectors: &[T]) -> Datum {
    Datum::Vectors(cast_slice(vectors).to_vec(), size_of::<T>() / size_of::<f32>())
}
