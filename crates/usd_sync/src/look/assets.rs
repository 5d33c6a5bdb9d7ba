//! The assets that reading has made, until they go to a world.

use std::collections::BTreeMap;

use renew_ecs::{Asset, AssetId, Assets, World};

#[derive(Debug, Default)]
pub(crate) struct NewAssets {
    tables: World,
    /// What moves each kind that is held, by the name of its table.
    kinds: BTreeMap<&'static str, fn(&mut World, &mut World)>,
}

impl NewAssets {
    pub(super) fn add<A: Asset>(&mut self, asset: A) -> AssetId {
        self.kinds.insert(A::TABLE, |from, to| {
            if let Some(table) = from.remove_resource::<Assets<A>>() {
                to.resource_or_default::<Assets<A>>().merge(&table);
            }
        });
        renew_visual::add_asset(&mut self.tables, asset)
    }

    pub(crate) fn move_to(&mut self, world: &mut World) {
        self.kinds.values().for_each(|kind| kind(&mut self.tables, world));
    }
}
