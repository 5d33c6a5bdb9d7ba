//! The components in which the world says how its prims are composed.

use std::collections::BTreeMap;

use renew_ecs::{Described, Descriptor, Entity, Persist, World};
use usd_stage::Reference;

/// What was chosen for an entity's prim, over what the source says.
///
/// [`select_variant`](crate::UsdSyncService::select_variant) and its kin write it, and so undo,
/// snapshots and patches carry their effect. If you write it yourself, call
/// [`refresh`](crate::UsdSyncService::refresh).
#[derive(Clone, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Composition")]
#[non_exhaustive]
pub struct Composition {
    /// The selection for each variant set. An empty one selects nothing.
    pub variants: BTreeMap<String, String>,
    /// Whether its payload is loaded.
    pub loaded: Option<bool>,
    /// The references that were added, strongest first.
    pub references: Vec<AssetReference>,
    /// Those of the source that were removed.
    pub removed_references: Vec<AssetReference>,
}

/// A prim of another file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
pub struct AssetReference {
    /// The file's path: absolute, or from the folder of the stage's root layer.
    pub asset: String,
    /// The prim's path, or nothing for the file's default prim.
    pub prim: String,
}

impl From<&Reference> for AssetReference {
    fn from(reference: &Reference) -> Self {
        let prim = reference.prim.as_ref().map(ToString::to_string).unwrap_or_default();
        Self { asset: reference.asset.clone(), prim }
    }
}

/// A resource: the edits to prims that went with a variant, a payload or a reference, as a layer.
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.Parked")]
pub(super) struct Parked {
    pub(super) layer: String,
}

/// Changes an entity's composition. One that says nothing is no component.
pub(super) fn choose(world: &mut World, entity: Entity, change: impl FnOnce(&mut Composition)) {
    register::<Composition>(world);
    let mut composition = world.get(entity).cloned().unwrap_or_default();
    change(&mut composition);
    _ = world.set_or_remove(entity, Some(composition).filter(|it| *it != Composition::default()));
}

/// A conflict means that the program has registered the type in a way of its own.
pub(super) fn register<T: Described>(world: &mut World) {
    _ = world.register_descriptor(Descriptor::of::<T>());
}
