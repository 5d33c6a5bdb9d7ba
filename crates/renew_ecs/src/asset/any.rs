//! A table of assets, for code that cannot name their kind.

use std::fmt;

use super::AnyAsset;
use crate::{Asset, AssetId, AssetTable, Assets, DecodeError, World};

/// A table of assets whose kind is known only at run time, as a network protocol needs it.
///
/// [`Descriptor::assets`](crate::Descriptor::assets) makes one. It belongs to no world, and shares
/// its assets with the worlds that it [follows](Self::follow) or [copies to](Self::copy_to).
pub struct AnyAssets(Box<dyn Table>);

impl AnyAssets {
    pub(super) fn new<T: AssetTable>() -> Self {
        Self(Box::new(TableOf::<T>(Assets::new())))
    }

    /// Whether the asset is here.
    pub fn contains(&self, id: AssetId) -> bool {
        self.0.get(id).is_some()
    }

    /// The bytes of the asset, if it is here.
    pub fn to_bytes(&self, id: AssetId) -> Option<Vec<u8>> {
        self.0.get(id).map(AnyAsset::to_bytes)
    }

    /// Adds the asset with these bytes, and returns its name.
    ///
    /// # Errors
    /// If they are anything but one whole asset of this kind.
    pub fn insert_bytes(&mut self, bytes: &[u8]) -> Result<AssetId, DecodeError> {
        self.0.insert_bytes(bytes)
    }

    /// Takes out the asset, if it is here.
    pub fn remove(&mut self, id: AssetId) {
        self.0.remove(id);
    }

    /// Becomes the same as the world's table of this kind. Visits in order each asset that this adds,
    /// with `true`, or removes, with `false`. The cost follows their number.
    pub fn follow(&mut self, world: &World, mut visit: impl FnMut(AssetId, bool)) {
        self.0.follow(world, &mut visit);
    }

    /// Adds one of these assets to the world's table, and returns whether that lacked it.
    pub fn copy_to(&self, world: &mut World, id: AssetId) -> bool {
        self.0.copy_to(world, id)
    }

    /// Takes an asset out of the world's table of this kind.
    pub fn remove_from(&self, world: &mut World, id: AssetId) {
        self.0.remove_from(world, id);
    }
}

impl fmt::Debug for AnyAssets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyAssets").finish_non_exhaustive()
    }
}

trait Table: Send + Sync {
    fn get(&self, id: AssetId) -> Option<&dyn AnyAsset>;
    fn insert_bytes(&mut self, bytes: &[u8]) -> Result<AssetId, DecodeError>;
    fn remove(&mut self, id: AssetId);
    fn follow(&mut self, world: &World, visit: &mut dyn FnMut(AssetId, bool));
    fn copy_to(&self, world: &mut World, id: AssetId) -> bool;
    fn remove_from(&self, world: &mut World, id: AssetId);
}

struct TableOf<T: AssetTable>(Assets<T::Asset>);

impl<T: AssetTable> Table for TableOf<T> {
    fn get(&self, id: AssetId) -> Option<&dyn AnyAsset> {
        Some(&**self.0.get(id)?)
    }

    fn insert_bytes(&mut self, bytes: &[u8]) -> Result<AssetId, DecodeError> {
        T::Asset::read(bytes).map(|asset| self.0.insert(asset))
    }

    fn remove(&mut self, id: AssetId) {
        self.0.remove(id);
    }

    fn follow(&mut self, world: &World, visit: &mut dyn FnMut(AssetId, bool)) {
        let now = world.resource::<T>().map(T::assets).cloned().unwrap_or_default();
        now.changes_since(&self.0, |id, asset| visit(id, asset.is_some()));
        self.0 = now;
    }

    fn copy_to(&self, world: &mut World, id: AssetId) -> bool {
        let is_there = world.resource::<T>().is_some_and(|it| it.assets().get(id).is_some());
        let Some(asset) = self.0.get(id).filter(|_| !is_there) else { return false };
        world.resource_or_default::<T>().assets_mut().insert_hashed(id, asset.clone());
        true
    }

    fn remove_from(&self, world: &mut World, id: AssetId) {
        if let Some(table) = world.resource_mut::<T>() {
            table.assets_mut().remove(id);
        }
    }
}
