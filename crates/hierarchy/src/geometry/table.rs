use std::sync::Arc;

use renew_ecs::description::{Describer, Type};
use renew_ecs::{Asset, AssetTable, Assets, DecodeError, Decoder, Described, Encoder, Persist};

use super::{Aabb, Geometry};
use crate::Mesh;

/// The geometry of a world's meshes, by content. It is a resource of the world, and an
/// [`AssetTable`].
///
/// Equal geometry is held once. An entry stays until it is removed or
/// [collected](renew_ecs::World::collect_assets). A clone takes constant time, and shares the data.
#[derive(Clone, Debug, Default)]
pub struct GeometryTable(Assets<BoundedGeometry>);

/// What a [`GeometryTable`] holds: a geometry, and its bounds, which are worked out once.
#[derive(Debug)]
pub struct BoundedGeometry {
    geometry: Arc<Geometry>,
    bounds: Option<Aabb>,
}

impl GeometryTable {
    /// Returns an empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `geometry` unless it is there already, and returns the component that names it.
    ///
    /// It reads the data to hash it, and copies none.
    pub fn insert(&mut self, geometry: impl Into<Arc<Geometry>>) -> Mesh {
        self.0.insert(BoundedGeometry::new(geometry.into())).into()
    }

    /// Returns the geometry that `mesh` names, if the table has it.
    pub fn get(&self, mesh: Mesh) -> Option<&Arc<Geometry>> {
        self.0.get(mesh.into()).map(|entry| &entry.geometry)
    }

    /// Returns [`Geometry::bounds`] of what `mesh` names, without reading its points.
    pub fn bounds(&self, mesh: Mesh) -> Option<Aabb> {
        self.0.get(mesh.into())?.bounds
    }

    /// Takes out and returns the geometry that `mesh` names, if the table has it.
    pub fn remove(&mut self, mesh: Mesh) -> Option<Arc<Geometry>> {
        self.0.remove(mesh.into()).map(|entry| entry.geometry.clone())
    }

    /// Removes every entry for which `keep` returns false. To remove those that nothing uses, call
    /// [`World::collect_assets`](renew_ecs::World::collect_assets).
    pub fn retain(&mut self, mut keep: impl FnMut(Mesh) -> bool) {
        self.0.retain(|id| keep(id.into()));
    }

    /// Moves in the entries of `other`, without hashing them again.
    pub fn merge(&mut self, other: Self) {
        self.0.merge(&other.0);
    }

    /// Returns the entries in the order of their hashes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Mesh, &Arc<Geometry>)> {
        self.0.iter().map(|(id, entry)| (id.into(), &entry.geometry))
    }

    /// Returns the number of distinct geometries.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns whether the table holds nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl AssetTable for GeometryTable {
    type Asset = BoundedGeometry;

    fn assets(&self) -> &Assets<BoundedGeometry> {
        &self.0
    }

    fn assets_mut(&mut self) -> &mut Assets<BoundedGeometry> {
        &mut self.0
    }
}

impl Described for GeometryTable {
    const NAME: &'static str = BoundedGeometry::TABLE;
}

impl Persist for GeometryTable {
    fn encode(&self, output: &mut Encoder) {
        self.0.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Assets::decode(input).map(Self)
    }

    fn describe(describer: &mut Describer) -> Type {
        describer.of::<Assets<BoundedGeometry>>()
    }
}

impl BoundedGeometry {
    fn new(geometry: Arc<Geometry>) -> Self {
        Self { bounds: geometry.bounds(), geometry }
    }

    /// Returns the geometry.
    pub fn geometry(&self) -> &Arc<Geometry> {
        &self.geometry
    }
}

impl Asset for BoundedGeometry {
    const TABLE: &'static str = "renew.GeometryTable";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        self.geometry.write(output);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        let geometry =
            Geometry::from_bytes(bytes).map_err(|it| DecodeError::new(it.to_string()))?;
        Ok(Self::new(geometry.into()))
    }
}
