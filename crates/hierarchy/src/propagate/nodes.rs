use fearless_simd::Simd;
use glam::DAffine3;
use renew_ecs::bulk::{Block, LANES};
use renew_ecs::{Entity, Store};

use super::anchors::{Anchors, Exact};
use super::source::{Source, convert_transforms};
use crate::affine::Affine;
use crate::lanes::Matrices;
use crate::pose_stores::PoseStores;
use crate::{GlobalTransform, Shear, Transform};

/// The local poses of a world's nodes, by slot.
#[derive(Clone, Copy)]
pub(crate) struct Nodes<'a> {
    pub(crate) transforms: &'a Store<Transform>,
    pub(crate) poses: PoseStores<'a>,
    pub(crate) anchors: Option<&'a Anchors>,
}

impl<'a> Nodes<'a> {
    #[inline]
    pub(crate) fn transform(&self, slot: u32) -> &'a Transform {
        self.transforms.at(slot).map_or(&Transform::IDENTITY, |(_, own)| own)
    }

    #[inline(always)]
    pub(crate) fn gather(&self, block: Block<'_>) -> [&'a Transform; LANES] {
        let mut transforms = [&Transform::IDENTITY; LANES];
        block.gather(self.transforms, |lane, transform| transforms[lane] = transform);
        transforms
    }
}

impl Exact for Nodes<'_> {
    #[inline]
    fn local(&self, entity: Entity) -> Option<DAffine3> {
        Some(self.poses.single(entity)?.with(self.poses.double(entity)).double().affine())
    }
}

impl Source for Nodes<'_> {
    type Output = GlobalTransform;

    #[inline]
    fn unsheared(&self, slot: u32) -> Affine {
        Affine::local(self.transform(slot), None)
    }

    #[inline(always)]
    fn convert<S: Simd>(&self, simd: S, block: Block<'_>, matrices: &mut Matrices) {
        convert_transforms(simd, &self.gather(block), block.width(), matrices);
    }

    #[inline(always)]
    fn anchors(&self) -> Option<&Anchors> {
        self.anchors
    }

    #[inline(always)]
    fn has_shear(&self) -> bool {
        self.poses.has_shear()
    }

    #[inline]
    fn shear(&self, slot: u32) -> Option<Shear> {
        let (owner, &shear) = self.poses.shears?.at(slot)?;
        self.transforms.contains(owner).then_some(shear)
    }
}
