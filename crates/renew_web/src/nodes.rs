//! The tree, and where its nodes are.

use std::iter::once;

use hierarchy::glam::{DVec3, Mat4};
use hierarchy::{
    GlobalTransform, LocalPose, TypeName, Visibility, iter_descendants, name_of, ordered_children,
    ordered_roots, parent_of,
};
use renew_collab::{find_prim, prim_path};
use renew_ecs::{Entity, World};
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::Core;

/// A node is its handle, in the 53 bits of a JavaScript number.
const INDEX_BITS: u32 = 24;

pub(crate) fn node(entity: Entity) -> f64 {
    (u64::from(entity.generation()) << INDEX_BITS | u64::from(entity.index())) as f64
}

pub(crate) fn entity(node: f64) -> Entity {
    let bits = node as u64;
    Entity::from_bits((bits >> INDEX_BITS << 32) | (bits & ((1 << INDEX_BITS) - 1)))
}

pub(crate) fn living(world: &World, node: f64) -> Result<Entity, JsError> {
    Some(entity(node)).filter(|&it| world.is_alive(it)).ok_or_else(|| JsError::new("no such node"))
}

pub(crate) fn children_of(world: &World, parent: Option<Entity>) -> Vec<Entity> {
    parent.map_or_else(|| ordered_roots(world), |parent| ordered_children(world, parent).collect())
}

pub(crate) fn subtree(world: &World, top: Entity) -> impl Iterator<Item = Entity> {
    once(top).chain(iter_descendants(world, top))
}

#[wasm_bindgen]
impl Core {
    /// Returns the number of nodes.
    pub fn size(&self) -> usize {
        self.world().entities().len()
    }

    /// Returns whether the node is in the scene.
    pub fn has(&self, node: f64) -> bool {
        self.world().is_alive(entity(node))
    }

    /// Returns a node's children, or the roots, in order.
    pub fn children(&self, parent: Option<f64>) -> Vec<f64> {
        children_of(self.world(), parent.map(entity)).into_iter().map(node).collect()
    }

    /// Returns a node's parent.
    pub fn parent(&self, child: f64) -> Option<f64> {
        parent_of(self.world(), entity(child)).map(node)
    }

    /// Returns a node's path.
    pub fn path(&self, node: f64) -> Result<String, JsError> {
        Ok(prim_path(self.world(), living(self.world(), node)?).unwrap_or_default())
    }

    /// Returns the node at a path.
    pub fn find(&self, path: &str) -> Option<f64> {
        find_prim(self.world(), path).map(node)
    }

    /// Returns what a row of an outliner shows, as JSON.
    pub fn info(&self, node: f64) -> Result<String, JsError> {
        let (world, entity) = (self.world(), living(self.world(), node)?);
        let info = json!({
            "name": name_of(world, entity),
            "type": world.get(entity).map_or("", TypeName::as_str),
            "hidden": world.get::<Visibility>(entity).is_some_and(|it| !it.is_visible()),
            "visible": hierarchy::is_visible(world, entity),
            "hasChildren": ordered_children(world, entity).next().is_some(),
        });
        Ok(info.to_string())
    }

    /// Returns the nodes whose names hold `text` or whose type it is, in any case, depth first.
    pub fn search(&self, text: &str) -> Vec<f64> {
        let (world, text) = (self.world(), text.to_lowercase());
        let is_match = |&entity: &Entity| {
            name_of(world, entity).to_lowercase().contains(&text)
                || world
                    .get::<TypeName>(entity)
                    .is_some_and(|it| it.as_str().eq_ignore_ascii_case(&text))
        };
        let all = ordered_roots(world).into_iter().flat_map(|root| subtree(world, root));
        all.filter(is_match).map(node).collect()
    }

    /// Returns the translation, rotation and scale of a node that has a transform.
    pub fn pose(&self, node: f64) -> Option<Vec<f64>> {
        let pose = LocalPose::of(self.world(), entity(node))?.double();
        Some([pose.translation, pose.rotation, pose.scale].map(|it| it.to_array()).concat())
    }

    /// Returns a node's matrix in the world, whatever the origin.
    pub fn world_matrix(&self, node: f64) -> Result<Vec<f64>, JsError> {
        let entity = living(self.world(), node)?;
        Ok(hierarchy::global_matrix_f64(self.world(), entity).to_cols_array().into())
    }

    /// Returns a node's rotation in the world, as a quaternion.
    pub fn world_rotation(&self, node: f64) -> Result<Vec<f32>, JsError> {
        Ok(hierarchy::world_rotation(self.world(), living(self.world(), node)?).to_array().into())
    }

    /// Returns the nodes' matrices about the origin, or the identity for one that has none.
    pub fn matrices(&mut self, nodes: &[f64]) -> Vec<f32> {
        let world = self.world_mut();
        _ = hierarchy::update_globals(world);
        let matrix =
            |&node| world.get(entity(node)).map_or(Mat4::IDENTITY, GlobalTransform::matrix);
        nodes.iter().map(matrix).flat_map(|matrix| matrix.to_cols_array()).collect()
    }

    /// Moves the point about which all that is in single precision is given.
    pub fn set_origin(&mut self, x: f64, y: f64, z: f64) -> bool {
        hierarchy::set_origin(self.world_mut(), DVec3::new(x, y, z))
    }
}
