use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Aabb, Geometry};
use crate::Mesh;

/// The geometry of a world's meshes, by content. It is a resource of the world.
///
/// Equal geometry is held once. An entry stays until it is removed, whether or not an entity uses
/// it, and a clone of the table shares the data.
#[derive(Clone, Debug, Default)]
pub struct GeometryTable {
    entries: BTreeMap<Mesh, Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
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
    /// Costs one pass over the data, to hash it.
    pub fn insert(&mut self, geometry: impl Into<Arc<Geometry>>) -> Mesh {
        let geometry = geometry.into();
        let mesh = Mesh { hash: blake3::hash(&geometry.to_bytes()).into() };
        self.entries.entry(mesh).or_insert_with(|| Entry { bounds: geometry.bounds(), geometry });
        mesh
    }

    /// Returns the geometry that `mesh` names, if the table has it.
    pub fn get(&self, mesh: Mesh) -> Option<&Arc<Geometry>> {
        self.entries.get(&mesh).map(|entry| &entry.geometry)
    }

    /// Returns [`Geometry::bounds`] of what `mesh` names, without reading its points.
    pub fn bounds(&self, mesh: Mesh) -> Option<Aabb> {
        self.entries.get(&mesh)?.bounds
    }

    /// Takes out and returns the geometry that `mesh` names, if the table has it.
    pub fn remove(&mut self, mesh: Mesh) -> Option<Arc<Geometry>> {
        self.entries.remove(&mesh).map(|entry| entry.geometry)
    }

    /// Removes every entry for which `keep` returns false.
    pub fn retain(&mut self, mut keep: impl FnMut(Mesh) -> bool) {
        self.entries.retain(|&mesh, _| keep(mesh));
    }

    /// Moves in the entries of `other`, without hashing them again.
    pub fn merge(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    /// Returns the entries in the order of their hashes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Mesh, &Arc<Geometry>)> {
        self.entries.iter().map(|(&mesh, entry)| (mesh, &entry.geometry))
    }

    /// Returns the number of distinct geometries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns whether the table holds nothing.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
