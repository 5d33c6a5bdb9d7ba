use renew_ecs::{Entity, Store};
use renew_fixed::{Vec2, isolate_saturations};
use renew_tree::{Structure, climb};

use super::EditError;
use crate::{Global, Local};

/// What stays the same when a node changes parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// The local placement. The node jumps to the same place relative to its new parent.
    Local,
    /// The world placement: the rotation exactly, and the translation to rounding.
    World,
}

impl Global {
    /// Returns where a point of the node's space lies in the world: where a child there would sit.
    pub fn transform_point(&self, point: Vec2) -> Vec2 {
        self.translation() + point.rotate(self.rotation())
    }

    /// Returns where a point of the world lies in the node's space.
    ///
    /// It undoes [`transform_point`](Self::transform_point) to rounding: within two steps of
    /// `Fixed` on each axis, for a point less than 2^24 from the node.
    pub fn inverse_transform_point(&self, point: Vec2) -> Vec2 {
        (point - self.translation()).rotate(-self.rotation())
    }
}

/// The stores from which placements are worked out afresh, whoever owns them.
#[derive(Clone, Copy)]
pub(super) struct Nodes<'a> {
    pub(super) structure: Structure<'a>,
    pub(super) locals: Option<&'a Store<Local>>,
}

impl Nodes<'_> {
    /// Returns the placement that `child` needs under `parent`, or `None` if it needs no other.
    pub(super) fn local_under(
        self,
        child: Entity,
        parent: Option<Entity>,
        keep: Keep,
    ) -> Result<Option<Local>, EditError> {
        // As in a pass, a child of something that is not a node is placed like a root.
        let parent = parent.filter(|&parent| self.local(parent).is_some());
        if keep == Keep::Local || self.local(child).is_none() || self.above(child) == parent {
            return Ok(None);
        }
        let (own, parent) = (self.placement(Some(child))?, self.placement(parent)?);
        let translation = in_range(child, || parent.inverse_transform_point(own.translation()))?;
        Ok(Some(Local::new(translation, own.rotation() - parent.rotation())))
    }

    pub(super) fn convert_point(
        self,
        from: Option<Entity>,
        to: Option<Entity>,
        point: Vec2,
    ) -> Result<Vec2, EditError> {
        let (source, target) = (self.placement(from)?, self.placement(to)?);
        match to.or(from) {
            Some(blamed) if from != to => {
                in_range(blamed, || target.inverse_transform_point(source.transform_point(point)))
            }
            _ => Ok(point),
        }
    }

    /// Returns what a pass would give `entity`, or the origin for `None`.
    fn placement(self, entity: Option<Entity>) -> Result<Global, EditError> {
        let Some(entity) = entity else { return Ok(Global::IDENTITY) };
        if !self.structure.entities().is_alive(entity) {
            return Err(EditError::Dead(entity));
        }
        self.local(entity).ok_or(EditError::NoLocal(entity))?;
        let chain: Vec<_> = climb(Some(entity), |node| self.above(node)).collect();
        if chain.last().and_then(|&top| self.above(top)).is_some() {
            return Err(EditError::InvalidChain(entity));
        }
        let locals = chain.iter().rev().filter_map(|&node| self.local(node));
        in_range(entity, || locals.fold(Global::IDENTITY, |parent, local| parent.of_child(&local)))
    }

    fn above(self, entity: Entity) -> Option<Entity> {
        self.structure.parent(entity).filter(|&parent| self.local(parent).is_some())
    }

    fn local(self, entity: Entity) -> Option<Local> {
        self.locals?.get(entity).copied()
    }
}

/// Returns what `work` gives, unless it saturates on the way.
fn in_range<T>(entity: Entity, work: impl FnOnce() -> T) -> Result<T, EditError> {
    match isolate_saturations(work) {
        (value, 0) => Ok(value),
        _ => Err(EditError::OutOfRange(entity)),
    }
}
