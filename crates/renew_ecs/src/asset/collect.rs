//! The assets of a whole world, and freeing those that nothing names.

use std::collections::BTreeSet;

use crate::{AssetId, AssetTable, Component, Encoder, UnregisteredError, World};

impl World {
    /// Whether the asset is in any table that was [registered](crate::Descriptor::of_assets) as one.
    pub fn has_asset(&self, id: AssetId) -> bool {
        let mut all = self.registry.state.iter();
        all.any(|it| {
            it.assets.and_then(|table| table.get(it.kind.value(self, None)?, id)).is_some()
        })
    }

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
            if descriptor.ty().can_name_assets() {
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

    /// Removes `assets` from the table `T`, but for those that a component `C` names, as `named` tells.
    ///
    /// It is for assets that have just been replaced, and reads no other type, registered or not. With
    /// no assets it costs nothing.
    pub fn free_assets<T: AssetTable, C: Component>(
        &mut self,
        mut assets: BTreeSet<AssetId>,
        named: impl Fn(&C) -> AssetId,
    ) {
        if assets.is_empty() {
            return;
        }
        self.query::<&C>().for_each(|(_, component)| _ = assets.remove(&named(component)));
        if let Some(table) = self.resource_mut().map(T::assets_mut) {
            assets.into_iter().for_each(|id| _ = table.remove(id));
        }
    }
}
