//! The record of a tick's start, and the poses since, with or without doubles or an origin.

use glam::{DAffine3, DVec3};
use renew_ecs::{Changes, Cursor, Entity, Store, World};
use renew_tree::{Blend, PoseHistory};

use super::{Located, is_far, origin};
use crate::affine::Affine;
use crate::interpolation::shortest;
use crate::local_pose::{LocalPose, SinglePose};
use crate::pose_stores::{PoseCursor, PoseStores};
use crate::propagate::Alpha;
use crate::{DoublePrecision, rotation, tween};

/// How far through a tick, and by whose rules.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    /// Those of an [`Interpolator`](crate::Interpolator).
    Shortest(f32),
    /// Those of an [`InterpolatedScene`](crate::InterpolatedScene).
    Tweened(Alpha),
}

impl Way {
    /// Returns the local matrix between two poses, in double precision.
    pub(crate) fn exact(self, before: &LocalPose, now: &LocalPose) -> DAffine3 {
        let (mut from, to) = (before.double(), now.double());
        let (alpha, is_arc) = match self {
            Self::Shortest(alpha) => (Alpha::new(alpha), true),
            Self::Tweened(alpha) => {
                let [old, new] = [before, now].map(|it| it.transform.rotation.to_array());
                (alpha, tween::takes_arc(old, new))
            }
        };
        let alpha = f64::from(alpha.get());
        if alpha == 0.0 || alpha == 1.0 {
            return if alpha == 0.0 { from } else { to }.affine();
        }
        let flips = (from.scale * to.scale).cmplt(DVec3::ZERO);
        if matches!(self, Self::Tweened(_)) && flips.any() {
            (from.scale, from.rotation) =
                (DVec3::select(flips, -from.scale, from.scale), to.rotation);
        }
        let blend = from.lerp_numbers(&to, alpha);
        match is_arc && from.rotation != to.rotation {
            true => blend.turned(&rotation::from_quat(from.slerp(&to, alpha))),
            false => blend.affine(),
        }
    }
}

/// The local poses at the start of a tick. The doubles are apart, so that other nodes stay small.
#[derive(Debug, Default)]
pub(crate) struct Past {
    pub(crate) history: PoseHistory<SinglePose>,
    doubles: Store<DoublePrecision>,
    poses: PoseCursor,
    double_changes: Cursor,
}

impl Past {
    pub(crate) fn record(&mut self, world: &World) {
        let stores = PoseStores::of(world);
        let [transforms, shears, ignoring, _] = stores.changes(&mut self.poses);
        self.history.record(world, stores, &[transforms, shears], &[ignoring]);
        let changes = Changes::of(stores.doubles, &mut self.double_changes);
        if changes.is_reset() {
            self.doubles = Store::new();
        }
        for change in changes {
            let old = self.doubles.at(change.index).map(|(owner, _)| owner);
            match change.occupant {
                Some((entity, &new)) => self.doubles.overwrite(entity, new),
                None => old.and_then(|owner| self.doubles.remove(owner)),
            };
        }
    }

    /// Returns the whole pose of which the history holds `single`.
    pub(crate) fn recall(&self, entity: Entity, single: SinglePose) -> LocalPose {
        single.with(self.doubles.get(entity))
    }

    /// Returns where `entity` is drawn, at a cost of its depth.
    pub(crate) fn matrix(&self, world: &World, entity: Entity, way: Way) -> Affine {
        let (stores, origin) = (PoseStores::of(world), origin(world));
        let drawn = if is_far(world) {
            let recall = |entity, single| (self.recall(entity, single), origin);
            let drawn = self.history.pose_by(world, Far(stores, origin), entity, way, recall);
            drawn.map(|it| it.relative)
        } else {
            self.history.pose(world, stores, entity, way)
        };
        drawn.unwrap_or(Affine::IDENTITY.less(origin))
    }

    /// Returns where each node is drawn, by the shortest way.
    pub(crate) fn matrices(
        &self,
        world: &World,
        alpha: f32,
    ) -> impl Iterator<Item = (Entity, Affine)> {
        let (stores, origin, is_far) = (PoseStores::of(world), origin(world), is_far(world));
        let way = Way::Shortest(alpha);
        let near = (!is_far).then(|| self.history.poses(world, stores, way));
        let far = is_far.then(|| {
            let recall = move |entity, single| (self.recall(entity, single), origin);
            let drawn = self.history.poses_by(world, Far(stores, origin), way, recall);
            drawn.map(|(entity, it)| (entity, it.relative))
        });
        near.into_iter().flatten().chain(far.into_iter().flatten())
    }
}

impl Blend for PoseStores<'_> {
    type Local = SinglePose;
    type Placed = Affine;
    type Alpha = Way;
    const PASSES_THROUGH: bool = true;

    #[inline]
    fn local(&self, entity: Entity) -> Option<SinglePose> {
        self.single(entity)
    }

    #[inline]
    fn ignores_parent(&self, entity: Entity) -> bool {
        PoseStores::ignores_parent(self, entity)
    }

    fn place(local: &SinglePose) -> Affine {
        local.affine()
    }

    fn blend(before: &SinglePose, now: &SinglePose, way: Way) -> Affine {
        match way {
            Way::Shortest(alpha) => shortest(before, now, alpha),
            Way::Tweened(alpha) => {
                let matrix = alpha.matrix(Some(&before.transform), &now.transform);
                let shear = alpha.shear(Some(before.shear), now.shear);
                shear.map_or(matrix, |shear| matrix.sheared(&shear))
            }
        }
    }

    fn compose(parent: &Affine, local: &Affine) -> Affine {
        parent.compose(local)
    }
}

/// A world's whole poses, and its origin.
#[derive(Clone, Copy)]
struct Far<'w>(PoseStores<'w>, DVec3);

impl Blend for Far<'_> {
    type Local = (LocalPose, DVec3);
    type Placed = Located;
    type Alpha = Way;
    const PASSES_THROUGH: bool = true;

    /// The history follows what a pose is relative to by itself.
    fn local(&self, entity: Entity) -> Option<Self::Local> {
        Some((self.0.single(entity)?.with(self.0.double(entity)), self.1))
    }

    fn ignores_parent(&self, entity: Entity) -> bool {
        self.0.ignores_parent(entity)
    }

    fn place((pose, origin): &Self::Local) -> Located {
        Located::of(pose, *origin)
    }

    fn blend((before, _): &Self::Local, (now, origin): &Self::Local, way: Way) -> Located {
        let single =
            (!now.is_double()).then(|| PoseStores::blend(&before.single(), &now.single(), way));
        Located::new(way.exact(before, now), single, *origin)
    }

    fn compose(parent: &Located, local: &Located) -> Located {
        parent.compose(local)
    }
}
