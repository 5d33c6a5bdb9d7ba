use renew_ecs::{Entities, Entity, Store};
use renew_fixed::Vec2;
use renew_tree::{Structure, relink_stores};

use super::nodes::Nodes;
use super::{EditError, Keep};
use crate::{Local, Parent, Scale, Scratch};

/// Checked edits for a program that keeps its own stores and calls [`propagate`](crate::propagate).
///
/// Bare stores have no sibling order: children are in index order.
///
/// ```
/// # use renew_scene::*;
/// let (mut scratch, mut entities) = (Scratch::new(), Entities::new());
/// let (mut parents, mut locals) = (Store::new(), Store::new());
/// let [tank, turret] = [entities.spawn(), entities.spawn()];
///
/// let mut stores = Stores::new(&mut scratch, &mut entities, &mut parents, &mut locals);
/// stores.reparent(turret, Some(tank), Keep::Local)?;
/// assert_eq!(stores.reparent(tank, Some(turret), Keep::Local), Err(EditError::Cycle(tank)));
/// assert_eq!(stores.despawn_recursive(tank), [turret, tank]);
/// # Ok::<(), EditError>(())
/// ```
#[derive(Debug)]
pub struct Stores<'a> {
    scratch: &'a mut Scratch,
    entities: &'a mut Entities,
    parents: &'a mut Store<Parent>,
    locals: &'a mut Store<Local>,
    scales: Option<&'a mut Store<Scale>>,
}

impl<'a> Stores<'a> {
    /// Borrows the stores, at no cost. Pass the scratch that propagation uses: it knows the children.
    pub fn new(
        scratch: &'a mut Scratch,
        entities: &'a mut Entities,
        parents: &'a mut Store<Parent>,
        locals: &'a mut Store<Local>,
    ) -> Self {
        Self { scratch, entities, parents, locals, scales: None }
    }

    /// Borrows the scales too, for a program that calls [`propagate_scaled`](crate::propagate_scaled).
    #[must_use]
    pub fn with_scales(self, scales: &'a mut Store<Scale>) -> Self {
        Self { scales: Some(scales), ..self }
    }

    /// Does what [`reparent`](crate::reparent) does on a world.
    ///
    /// # Errors
    ///
    /// As for that function.
    pub fn reparent(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
        keep: Keep,
    ) -> Result<(), EditError> {
        let Self { scratch, entities, parents, locals, scales } = self;
        relink_stores(&mut scratch.index, entities, parents, child, parent, |structure| {
            let nodes = Nodes { structure, locals: Some(locals), scales: scales.as_deref() };
            let (local, scale) = nodes.local_under(child, parent, keep)?;
            if let Some(local) = local {
                locals.overwrite(child, local);
            }
            if let Some((scales, scale)) = scales.as_mut().zip(scale) {
                scales.overwrite(child, scale);
            }
            Ok(())
        })
    }

    /// Despawns `root` and all its descendants, and removes their [`Parent`], [`Local`] and [`Scale`].
    ///
    /// Returns them, children before parents, for the caller to clear from its other stores. A stale
    /// handle gives none. Costs in proportion to the subtree.
    pub fn despawn_recursive(&mut self, root: Entity) -> Vec<Entity> {
        let structure = Structure::new(self.entities, self.parents, None);
        let mut doomed = self.scratch.index.subtree(structure, root);
        doomed.reverse();
        for &entity in &doomed {
            self.entities.despawn(entity);
            self.parents.remove(entity);
            self.locals.remove(entity);
            if let Some(scales) = &mut self.scales {
                scales.remove(entity);
            }
        }
        doomed
    }

    /// Does what [`convert_point`](crate::convert_point) does on a world.
    ///
    /// # Errors
    ///
    /// As for that function.
    pub fn convert_point(
        &self,
        from: Option<Entity>,
        to: Option<Entity>,
        point: Vec2,
    ) -> Result<Vec2, EditError> {
        let structure = Structure::new(self.entities, self.parents, None);
        Nodes { structure, locals: Some(self.locals), scales: self.scales.as_deref() }
            .convert_point(from, to, point)
    }
}
