//! The models that a list's draws share.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use hierarchy::{GeometryTable, Mesh, Shape, Subdivision};
use renew_ecs::{AssetId, World};

use crate::{Model, ModelId, asset};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Recipe {
    Mesh { mesh: Mesh, holes: Option<AssetId>, subsets: Vec<AssetId> },
    Shape([u32; size_of::<Shape>() / 4]),
}

#[derive(Debug, Default)]
pub(super) struct Models {
    known: BTreeMap<Recipe, Weak<Model>>,
    /// How many were in use when the others were last forgotten.
    kept: usize,
    made: u64,
}

impl Models {
    /// Returns `None` if the world lacks one of the assets.
    pub(super) fn get(&mut self, world: &World, recipe: Recipe) -> Option<Arc<Model>> {
        if let Some(model) = self.known.get(&recipe).and_then(Weak::upgrade) {
            return Some(model);
        }
        let (geometry, bounds, holes, subsets) = match &recipe {
            Recipe::Mesh { mesh, holes, subsets } => {
                let table = world.resource::<GeometryTable>()?;
                let indices = |&id: &AssetId| asset(world, id).cloned();
                let holes = if let Some(id) = holes { Some(indices(id)?) } else { None };
                let subsets = subsets.iter().map(indices).collect::<Option<_>>()?;
                (table.get(*mesh)?.clone(), table.bounds(*mesh), holes, subsets)
            }
            Recipe::Shape(shape) => {
                let mut geometry = bytemuck::cast::<_, Shape>(*shape).to_geometry();
                geometry.subdivision = Subdivision::CatmullClark;
                let bounds = geometry.bounds();
                (Arc::new(geometry), bounds, None, Vec::new())
            }
        };
        self.made += 1;
        let (id, triangles) = (ModelId(self.made), OnceLock::new());
        let model = Arc::new(Model { id, geometry, bounds, holes, subsets, triangles });
        if self.known.len() > 2 * self.kept {
            self.known.retain(|_, model| model.strong_count() > 0);
            self.kept = self.known.len();
        }
        self.known.insert(recipe, Arc::downgrade(&model));
        Some(model)
    }
}
