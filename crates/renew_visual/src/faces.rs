//! What a mesh's faces have beside their geometry: subsets, holes and more texture coordinates.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec2;
use hierarchy::{Interpolation, Primvar};
use renew_ecs::{Asset, AssetId, DecodeError, Persist};

use crate::words::{Reader, write};

/// Some elements of its parent's mesh. Faces are drawn with the subset's own
/// [`MaterialBinding`](crate::MaterialBinding), if it has one.
#[derive(Clone, Debug, PartialEq, Eq, Persist)]
#[persist(name = "renew.Subset")]
#[non_exhaustive]
pub struct Subset {
    /// The [`Indices`] of the elements.
    pub indices: AssetId,
    /// What they count, as USD names it: `face`, `point` and so on.
    #[hint(usd = "uniform token elementType")]
    pub element: Arc<str>,
    /// The name that it shares with the other parts of one division of the mesh.
    #[hint(usd = "uniform token familyName")]
    pub family: Arc<str>,
}

impl Subset {
    /// Returns a subset of faces to bind a material to.
    pub fn new(indices: AssetId) -> Self {
        Self { indices, element: "face".into(), family: "materialBind".into() }
    }

    /// Returns whether its elements are faces.
    pub fn is_of_faces(&self) -> bool {
        &*self.element == "face"
    }
}

impl Default for Subset {
    fn default() -> Self {
        Self::new(AssetId::default())
    }
}

/// The faces of an entity's mesh that are not drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Holes")]
pub struct Holes {
    /// Their [`Indices`].
    pub faces: AssetId,
}

/// The texture coordinates of an entity's mesh that go by a name. Any other name means the
/// geometry's own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.UvSets")]
pub struct UvSets {
    /// Each [`UvSet`].
    pub sets: BTreeMap<Arc<str>, AssetId>,
}

/// An asset: places in a list, such as a mesh's faces. Those out of range name nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Indices(pub Vec<u32>);

impl Asset for Indices {
    const TABLE: &'static str = "renew.Indices";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        write(output, &self.0);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, |input| input.array().map(Self))
    }
}

/// An asset: texture coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct UvSet(pub Primvar<Vec2>);

impl Asset for UvSet {
    const TABLE: &'static str = "renew.UvSetTable";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        write(output, &[self.0.interpolation as u32]);
        write(output, &self.0.values);
        write(output, &self.0.indices);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        use Interpolation::{Constant, FaceVarying, Uniform, Varying, Vertex};
        Reader::whole(bytes, |input| {
            let [number] = input.words()?;
            let all = [Constant, Uniform, Varying, Vertex, FaceVarying];
            let mut primvar = Primvar::new(*all.get(number as usize)?, input.array()?);
            primvar.indices = input.array()?;
            Some(Self(primvar))
        })
    }
}
