use fearless_simd::Simd;
use glam::DAffine3;
use renew_ecs::bulk::{Block, Step};
use renew_ecs::{Entity, Store};
use renew_tree::{Jump, Jumps};

use super::anchors::{Anchors, Exact};
use super::nodes::Nodes;
use super::source::Source;
use crate::affine::Affine;
use crate::far::{Past, Way};
use crate::lanes::{GROUP, Matrices, groups, load_transforms};
use crate::local_pose::SinglePose;
use crate::{GlobalTransform, Shear, Transform, tween};

/// The local poses of a world's nodes part of the way through a tick, by slot.
pub(crate) struct Blended<'a> {
    pub(crate) nodes: Nodes<'a>,
    pub(crate) past: &'a Past,
    pub(crate) jumps: &'a Jumps,
    /// Where the nodes are now. It need be right only for those above a jump.
    pub(crate) present: &'a Store<GlobalTransform>,
    pub(crate) present_anchors: &'a Anchors,
    pub(crate) alpha: Alpha,
    /// Whether any node has a shear, or had one before the tick.
    pub(crate) has_shear: bool,
}

/// How far through a tick. Its ends are exact, since each blends a pose with itself.
#[derive(Clone, Copy)]
pub(crate) struct Alpha(f32);

impl Alpha {
    pub(crate) fn new(alpha: f32) -> Self {
        Self(if alpha.is_nan() { 1.0 } else { alpha.clamp(0.0, 1.0) })
    }

    pub(crate) fn get(self) -> f32 {
        self.0
    }

    #[inline(always)]
    fn ends<T: Copy>(self, before: Option<T>, now: T) -> [T; 2] {
        let before = before.filter(|_| self.0 < 1.0).unwrap_or(now);
        [before, if self.0 > 0.0 { now } else { before }]
    }

    /// Returns the local matrix between two transforms.
    pub(crate) fn matrix(self, before: Option<&Transform>, now: &Transform) -> Affine {
        let [from, to] = self.ends(before, now);
        Affine(tween::rows(bytemuck::cast(*from), bytemuck::cast(*to), self.0))
    }

    /// Returns the shear between two, where either may be absent.
    #[inline]
    pub(crate) fn shear(self, before: Option<Option<Shear>>, now: Option<Shear>) -> Option<Shear> {
        let [from, to] = self.ends(before, now);
        let parts = |shear: Option<Shear>| shear.map_or([0.0_f32; 3], bytemuck::cast);
        from.or(to).map(|_| bytemuck::cast(tween::lerp(parts(from), parts(to), self.0)))
    }
}

impl Blended<'_> {
    #[inline(always)]
    fn before(&self, slot: u32) -> Option<&SinglePose> {
        self.past.history.before(slot).filter(|_| self.jumps.get(slot) != Some(Jump::Own))
    }
}

impl Exact for Blended<'_> {
    fn local(&self, entity: Entity) -> Option<DAffine3> {
        let now = self.nodes.poses.get(entity)?;
        let before = self.before(entity.index()).map_or(now, |&it| self.past.recall(entity, it));
        Some(Way::Tweened(self.alpha).exact(&before, &now))
    }

    fn builds_on(&self, entity: Entity) -> Option<&Anchors> {
        self.jumps.get(entity.index()).map(|_| self.present_anchors)
    }
}

impl Source for Blended<'_> {
    type Output = GlobalTransform;

    fn unsheared(&self, slot: u32) -> Affine {
        self.alpha.matrix(self.before(slot).map(|it| &it.transform), self.nodes.transform(slot))
    }

    #[inline(always)]
    fn convert<S: Simd>(&self, simd: S, block: Block<'_>, matrices: &mut Matrices) {
        let now = self.nodes.gather(block);
        let mut before = now;
        for (lane, slot) in block.lanes() {
            before[lane] = self.before(slot).map_or(now[lane], |pose| &pose.transform);
        }
        let [from, to] = self.alpha.ends(Some(&before), &now);
        for ((group, from), to) in groups(from, block.width()).zip(to.as_chunks().0) {
            let upcoming = block.upcoming().iter().skip(group * GROUP).take(GROUP);
            upcoming.for_each(|step| self.past.history.prefetch(step.slot));
            let (from, to) = (load_transforms(simd, from), load_transforms(simd, to));
            matrices.store(group, tween::rows(from, to, self.alpha.0));
        }
    }

    #[inline(always)]
    fn anchors(&self) -> Option<&Anchors> {
        self.nodes.anchors
    }

    #[inline(always)]
    fn has_shear(&self) -> bool {
        self.has_shear
    }

    #[inline]
    fn shear(&self, slot: u32) -> Option<Shear> {
        self.alpha.shear(self.before(slot).map(|pose| pose.shear), self.nodes.shear(slot))
    }

    #[inline(always)]
    fn parent<'a>(
        &'a self,
        step: Step,
        held: Option<&'a GlobalTransform>,
    ) -> Option<&'a GlobalTransform> {
        match self.jumps.get(step.slot) {
            Some(_) => self.present.at(step.source).map(|(_, global)| global),
            None => held,
        }
    }
}
