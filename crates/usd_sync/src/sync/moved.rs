//! Tells where a prim that has another parent will not look in the layer as it does in the world.

use std::iter::once;

use hierarchy::{Transform, iter_ancestors, iter_descendants};
use renew_ecs::World;
use renew_visual::{Instancer, MaterialBinding, Skin, material_of};
use usd_stage::Prim;

use super::UsdSyncService;
use super::dependents::lineage;
use super::edit::Key;
use crate::Units;
use crate::look::COLLECTED;
use crate::node::has_type;
use crate::schema::schema_of;

impl UsdSyncService {
    /// Returns the prim whose ancestors `prim` inherited from: itself, or else a duplicate's original.
    pub(super) fn heir<'a>(&'a self, prim: Prim<'a>) -> Prim<'a> {
        let grafts = Some(&self.structure.grafts).filter(|all| !all.is_empty());
        let graft = grafts.and_then(|all| all.get(prim.path().as_str()));
        let original = graft.and_then(|it| self.source.stage.prim(it.original.as_ref()?));
        original.filter(|it| it.is_listed()).unwrap_or(prim)
    }

    /// Says so if a collection may bind what is put under `parent`.
    pub(super) fn note_collections(&self, parent: Key, note: &mut dyn FnMut(&str)) {
        let mut above = self.lineage(parent).filter_map(Key::prim).map(|it| self.source.prim(it));
        if above.any(|it| self.source.looks.binds_collections(it)) {
            note(COLLECTED);
        }
    }

    /// Costs the depth of `prim`, and its subtree if it has left its `SkelRoot`.
    pub(super) fn note_move(
        &self,
        world: &World,
        (prim, parent): (usize, Key),
        note: &mut dyn FnMut(&str),
    ) {
        let (entity, looks) = (self.source.entities[prim], &self.source.looks);
        let heir = self.heir(self.source.prim(prim));
        if parent == Key::parent_of(heir) || self.source.nodes[heir.index()].is_shading() {
            return;
        }
        let kept = looks.inherited_material(heir).filter(|&it| world.is_alive(it));
        if world.get::<MaterialBinding>(entity).is_none()
            && kept.is_some_and(|it| Some(it) != material_of(world, entity))
        {
            note("keeps in the layer the material that it inherited, unless it is given a binding");
        }

        self.note_collections(parent, note);

        // Its instances have the stage's units taken out, or not, for where it was.
        let node = &self.source.nodes[heir.index()];
        let is_topmost =
            || iter_ancestors(world, entity).all(|it| world.get::<Transform>(it).is_none());
        if self.source.units != Units::WORLD
            && is_topmost() != node.is_folded()
            && world.query::<&Instancer>().any(|(_, it)| it.prototypes.contains(&entity))
        {
            note("is a prototype in other units now, so its instances differ in the layer");
        }

        let is_root = |it| has_type(world, it, "SkelRoot");
        let is_loose_skin =
            |it| world.get::<Skin>(it).is_some() && !iter_ancestors(world, it).any(is_root);
        if lineage(heir).skip(1).any(|it| schema_of(it, it.type_name()) == "SkelRoot")
            && !iter_ancestors(world, entity).any(is_root)
            && once(entity).chain(iter_descendants(world, entity)).any(is_loose_skin)
        {
            note("has left its SkelRoot, so USD will not pose its skin");
        }
    }
}
