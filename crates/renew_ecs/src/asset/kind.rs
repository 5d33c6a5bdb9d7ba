//! Assets and their tables, for code that cannot name their kinds.

use std::any::Any;
use std::marker::PhantomData;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::{AnyAssets, Asset, AssetId, AssetTable, DecodeError, World};

pub(crate) trait AnyAsset: Any + Send + Sync {
    fn write_to(&self, output: &mut dyn FnMut(&[u8]));

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_to(&mut |piece| bytes.extend_from_slice(piece));
        bytes
    }

    fn size(&self) -> usize {
        let mut size = 0;
        self.write_to(&mut |piece| size += piece.len());
        size
    }
}

impl<A: Asset> AnyAsset for A {
    fn write_to(&self, output: &mut dyn FnMut(&[u8])) {
        self.write(output);
    }
}

/// An asset that has not been read yet.
pub(crate) struct Encoded(pub(crate) Box<[u8]>);

impl AnyAsset for Encoded {
    fn write_to(&self, output: &mut dyn FnMut(&[u8])) {
        output(&self.0);
    }
}

/// The operations on one kind of table.
pub(crate) trait AssetKind: Sync + RefUnwindSafe {
    fn empty(&self) -> AnyAssets;

    fn get(&self, table: &dyn Any, id: AssetId) -> Option<Arc<dyn AnyAsset>>;

    /// Returns `asset` as one of this kind, which it reads if need be.
    fn adopt(
        &self,
        id: AssetId,
        asset: &Arc<dyn AnyAsset>,
    ) -> Result<Arc<dyn AnyAsset>, DecodeError>;

    /// Adds what [`adopt`](Self::adopt) returned to the world's table.
    fn insert(&self, world: &mut World, id: AssetId, asset: Arc<dyn AnyAsset>);

    /// Removes those that are not among the sorted `used`, and returns how many they were.
    fn keep_only(&self, world: &mut World, used: &[AssetId]) -> usize;
}

pub(crate) fn kind_of<T: AssetTable>() -> &'static dyn AssetKind {
    &Of::<T>(PhantomData)
}

struct Of<T>(PhantomData<fn() -> T>);

impl<T: AssetTable> AssetKind for Of<T> {
    fn empty(&self) -> AnyAssets {
        AnyAssets::new::<T>()
    }

    fn get(&self, table: &dyn Any, id: AssetId) -> Option<Arc<dyn AnyAsset>> {
        Some(table.downcast_ref::<T>()?.assets().get(id)?.clone())
    }

    fn adopt(
        &self,
        id: AssetId,
        asset: &Arc<dyn AnyAsset>,
    ) -> Result<Arc<dyn AnyAsset>, DecodeError> {
        if (&**asset as &dyn Any).is::<T::Asset>() {
            return Ok(asset.clone());
        }
        let asset = T::Asset::read(&asset.to_bytes())?;
        if AssetId::of(&asset) != id {
            return Err(DecodeError::new(format!("asset {id} is not as its kind would write it")));
        }
        Ok(Arc::new(asset))
    }

    fn insert(&self, world: &mut World, id: AssetId, asset: Arc<dyn AnyAsset>) {
        let asset = (asset as Arc<dyn Any + Send + Sync>).downcast().expect("it was adopted");
        world.resource_or_default::<T>().assets_mut().insert_hashed(id, asset);
    }

    fn keep_only(&self, world: &mut World, used: &[AssetId]) -> usize {
        let Some(assets) = world.resource_mut().map(T::assets_mut) else { return 0 };
        let before = assets.len();
        assets.retain(|id| used.binary_search(&id).is_ok());
        before - assets.len()
    }
}
