use renew_ecs::{Entity, Store, World};
use renew_fixed::{Fixed, Vec2, isolate_saturations};
use renew_tree::{Structure, climb};

use super::EditError;
use crate::pose::Pose;
use crate::{Local, Scale};

/// What stays the same when a node changes parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// The local placement. The node jumps to the same place relative to its new parent.
    Local,
    /// The world placement: the rotation and any mirror exactly, the translation and size to
    /// rounding. The node gains a [`Scale`] if that takes one.
    World,
}

/// The stores from which placements are worked out afresh, whoever owns them.
#[derive(Clone, Copy)]
pub(crate) struct Nodes<'a> {
    pub(super) structure: Structure<'a>,
    pub(super) locals: Option<&'a Store<Local>>,
    pub(super) scales: Option<&'a Store<Scale>>,
}

impl<'a> Nodes<'a> {
    pub(crate) fn of(world: &'a World) -> Self {
        Self { structure: Structure::of(world), locals: world.store(), scales: world.store() }
    }

    /// Returns the placement and the scale that `child` needs under `parent`, each if it needs another.
    pub(super) fn local_under(
        self,
        child: Entity,
        parent: Option<Entity>,
        keep: Keep,
    ) -> Result<(Option<Local>, Option<Scale>), EditError> {
        // As in a pass, a child of something that is not a node is placed like a root.
        let parent = parent.filter(|&parent| self.local(parent).is_some());
        if keep == Keep::Local || self.local(child).is_none() || self.above(child) == parent {
            return Ok((None, None));
        }
        let (own, parent) = (self.placement(Some(child))?, self.invertible(parent)?);
        let old = self.scale(child).copied().unwrap_or_default();
        let (local, scale) = in_range(child, || own.relative_to(&parent, old))?;
        if scale.factor == Fixed::ZERO && old.factor != Fixed::ZERO {
            return Err(EditError::Singular(child));
        }
        Ok((Some(local), (scale != old).then_some(scale)))
    }

    pub(super) fn convert_point(
        self,
        from: Option<Entity>,
        to: Option<Entity>,
        point: Vec2,
    ) -> Result<Vec2, EditError> {
        let source = self.placement(from)?;
        match to.or(from) {
            Some(blamed) if from != to => {
                let target = self.invertible(to)?;
                in_range(blamed, || target.inverse_transform_point(source.transform_point(point)))
            }
            _ => Ok(point),
        }
    }

    /// Returns what a pass would give `entity`, or the origin for `None`.
    pub(crate) fn placement(self, entity: Option<Entity>) -> Result<Pose, EditError> {
        let Some(entity) = entity else { return Ok(Pose::IDENTITY) };
        if !self.structure.entities().is_alive(entity) {
            return Err(EditError::Dead(entity));
        }
        self.local(entity).ok_or(EditError::NoLocal(entity))?;
        let chain: Vec<_> = climb(Some(entity), |node| self.above(node)).collect();
        if chain.last().and_then(|&top| self.above(top)).is_some() {
            return Err(EditError::InvalidChain(entity));
        }
        let own = |&node| Some(Pose::of_root(&self.local(node)?, self.scale(node)));
        let chain = chain.iter().rev().filter_map(own);
        in_range(entity, || chain.fold(Pose::IDENTITY, |parent, own| parent.of_child(&own)))
    }

    /// As [`placement`](Self::placement), for a space that something is to be brought into.
    fn invertible(self, entity: Option<Entity>) -> Result<Pose, EditError> {
        let placement = self.placement(entity)?;
        let collapsed = entity.filter(|_| placement.scale.factor() == Fixed::ZERO);
        collapsed.map_or(Ok(placement), |entity| Err(EditError::Singular(entity)))
    }

    fn above(self, entity: Entity) -> Option<Entity> {
        self.structure.parent(entity).filter(|&parent| self.local(parent).is_some())
    }

    fn local(self, entity: Entity) -> Option<Local> {
        self.locals?.get(entity).copied()
    }

    fn scale(self, entity: Entity) -> Option<&'a Scale> {
        self.scales?.get(entity)
    }
}

/// Returns what `work` gives, unless it saturates on the way.
fn in_range<T>(entity: Entity, work: impl FnOnce() -> T) -> Result<T, EditError> {
    match isolate_saturations(work) {
        (value, 0) => Ok(value),
        _ => Err(EditError::OutOfRange(entity)),
    }
}
