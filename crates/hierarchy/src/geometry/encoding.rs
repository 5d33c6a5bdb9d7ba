//! The bytes of a geometry. Mesh hashes are taken over them, so the layout is frozen.

use std::convert::identity;

use bytemuck::Pod;

use super::{Geometry, Interpolation, Primvar, Subdivision};
use crate::affine::NAN;

const VERSION: u32 = 1;
const ABSENT: u32 = u32::MAX;

/// Bytes that [`Geometry::to_bytes`] cannot have written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeGeometryError {
    /// The bytes end before the data that they announce.
    #[error("the geometry is truncated")]
    Truncated,
    /// Bytes follow the end of the geometry.
    #[error("the geometry is followed by stray bytes")]
    TrailingBytes,
    /// The named field holds a value that this version does not know.
    #[error("the geometry has an unknown {0}")]
    Unknown(&'static str),
}

impl Geometry {
    /// Returns the geometry as bytes that are the same on every machine.
    ///
    /// All is little-endian. Four `u32`s give the version (1), the subdivision, `left_handed` and
    /// `double_sided`. The points, counts and indices follow, each as a `u64` length and its items.
    /// Then come the normals, UVs and colours: each a `u32` interpolation, values and indices, or
    /// `u32::MAX` alone if absent. Every NaN is written as `0x7fc00000`.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut |piece| bytes.extend_from_slice(piece));
        bytes
    }

    /// Hands over [`to_bytes`](Self::to_bytes) in pieces.
    pub(super) fn write(&self, output: &mut dyn FnMut(&[u8])) {
        let header =
            [VERSION, self.subdivision as u32, self.left_handed.into(), self.double_sided.into()];
        let mut out = Writer(output);
        out.words(&header, identity);
        out.floats(&self.points);
        out.array(&self.face_vertex_counts);
        out.array(&self.face_vertex_indices);
        out.primvar(self.normals.as_ref());
        out.primvar(self.uvs.as_ref());
        out.primvar(self.colors.as_ref());
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. Allocates no more than `bytes` is long.
    ///
    /// # Errors
    ///
    /// If `bytes` is anything but one whole geometry.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeGeometryError> {
        use Subdivision::{Bilinear, CatmullClark, Loop};
        let mut input = Reader(bytes);
        if input.word()? != VERSION {
            return Err(DecodeGeometryError::Unknown("version"));
        }
        let schemes = [Subdivision::None, CatmullClark, Loop, Bilinear];
        let geometry = Self {
            subdivision: pick(&schemes, input.word()?, "subdivision scheme")?,
            left_handed: pick(&[false, true], input.word()?, "handedness")?,
            double_sided: pick(&[false, true], input.word()?, "sidedness")?,
            points: input.array()?,
            face_vertex_counts: input.array()?,
            face_vertex_indices: input.array()?,
            normals: input.primvar()?,
            uvs: input.primvar()?,
            colors: input.primvar()?,
        };
        if input.0.is_empty() { Ok(geometry) } else { Err(DecodeGeometryError::TrailingBytes) }
    }
}

fn pick<T: Copy>(values: &[T], word: u32, field: &'static str) -> Result<T, DecodeGeometryError> {
    values.get(word as usize).copied().ok_or(DecodeGeometryError::Unknown(field))
}

struct Writer<'a>(&'a mut dyn FnMut(&[u8]));

impl Writer<'_> {
    /// Enough for the hash to use all its lanes.
    const WORDS_A_PIECE: usize = 4096;

    fn words<T: Copy>(&mut self, items: &[T], bits: impl Fn(T) -> u32) {
        let mut piece = Vec::with_capacity(items.len().min(Self::WORDS_A_PIECE));
        for items in items.chunks(Self::WORDS_A_PIECE) {
            piece.clear();
            piece.extend(items.iter().map(|&item| bits(item).to_le_bytes()));
            self.0(piece.as_flattened());
        }
    }

    fn array(&mut self, items: &[u32]) {
        self.0(&(items.len() as u64).to_le_bytes());
        self.words(items, identity);
    }

    /// CPUs disagree on the bits of a NaN, which would reach the hash, and so the world's digest.
    fn floats<T: Pod>(&mut self, items: &[T]) {
        self.0(&(items.len() as u64).to_le_bytes());
        self.words(bytemuck::cast_slice(items), |x: f32| {
            if x.is_nan() { NAN } else { x }.to_bits()
        });
    }

    fn primvar<T: Pod>(&mut self, primvar: Option<&Primvar<T>>) {
        let Some(primvar) = primvar else { return self.0(&ABSENT.to_le_bytes()) };
        self.0(&(primvar.interpolation as u32).to_le_bytes());
        self.floats(&primvar.values);
        self.array(&primvar.indices);
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], DecodeGeometryError> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(DecodeGeometryError::Truncated)?;
        self.0 = rest;
        Ok(*taken)
    }

    fn word(&mut self) -> Result<u32, DecodeGeometryError> {
        self.take().map(u32::from_le_bytes)
    }

    fn array<T: Pod>(&mut self) -> Result<Vec<T>, DecodeGeometryError> {
        let length = u64::from_le_bytes(self.take()?);
        if length > (self.0.len() / size_of::<T>()) as u64 {
            return Err(DecodeGeometryError::Truncated);
        }
        let mut items = vec![T::zeroed(); length as usize];
        for word in bytemuck::cast_slice_mut(&mut items) {
            *word = self.word()?;
        }
        Ok(items)
    }

    fn primvar<T: Pod>(&mut self) -> Result<Option<Primvar<T>>, DecodeGeometryError> {
        use Interpolation::{Constant, FaceVarying, Uniform, Varying, Vertex};
        let interpolation = match self.word()? {
            ABSENT => return Ok(None),
            word => {
                pick(&[Constant, Uniform, Varying, Vertex, FaceVarying], word, "interpolation")?
            }
        };
        Ok(Some(Primvar { interpolation, values: self.array()?, indices: self.array()? }))
    }
}
