//! Freeing the assets that nothing names.

use std::marker::PhantomData;

use crate::description::Type;
use crate::{AssetId, AssetTable, Encoder, UnregisteredError, World};

/// What can be done with a table of assets without naming its kind.
pub(crate) trait AssetKind: Sync {
    /// Removes those that are not among the sorted `used`, and returns how many they were.
    fn keep_only(&self, world: &mut World, used: &[AssetId]) -> usize;
}

pub(crate) fn kind_of<T: AssetTable>() -> &'static dyn AssetKind {
    &Of::<T>(PhantomData)
}

struct Of<T>(PhantomData<fn() -> T>);

impl<T: AssetTable> AssetKind for Of<T> {
    fn keep_only(&self, world: &mut World, used: &[AssetId]) -> usize {
        let Some(assets) = world.resource_mut().map(T::assets_mut) else { return 0 };
        let before = assets.len();
        assets.retain(|id| used.binary_search(&id).is_ok());
        before - assets.len()
    }
}

impl World {
    /// Removes every asset that no component or resource of the state names, from each table that
    /// was [registered](crate::Descriptor::of_assets) as one. Returns how many they were.
    ///
    /// It reads the values of the types that can name an asset. A snapshot or a clone of a table
    /// keeps its own assets, and their memory is freed when the last of those lets go.
    ///
    /// # Errors
    /// If a component or resource is of an unregistered type, which might name any. Nothing is removed.
    pub fn collect_assets(&mut self) -> Result<usize, UnregisteredError> {
        self.check_registered()?;
        let mut output = Encoder::new();
        output.assets = Some(Vec::new());
        for descriptor in &self.registry.state {
            if descriptor.ty().contains(|ty| matches!(ty, Type::Asset | Type::Opaque(_))) {
                descriptor.kind.encode_resource(self, &mut output);
                for entity in self.entities.iter() {
                    output.bytes.clear();
                    descriptor.kind.encode_component(self, entity, &mut output);
                }
            }
        }
        let mut used = output.assets.unwrap_or_default();
        used.sort_unstable();
        let tables: Vec<_> = self.registry.state.iter().filter_map(|it| it.assets).collect();
        Ok(tables.into_iter().map(|table| table.keep_only(self, &used)).sum())
    }
}
