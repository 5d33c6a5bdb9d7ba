use renew_ecs::Store;

use crate::affine::Affine;
use crate::local_pose::PoseStores;
use crate::{Shear, Transform};

/// The local poses of nodes, by slot.
pub(super) struct Nodes<'a> {
    pub(super) transforms: &'a Store<Transform>,
    pub(super) poses: PoseStores<'a>,
}

impl Nodes<'_> {
    #[inline]
    pub(super) fn has_shear(&self) -> bool {
        self.poses.shears.is_some_and(|shears| !shears.is_empty())
    }

    #[inline]
    pub(super) fn shear(&self, slot: u32) -> Option<&Shear> {
        let (owner, shear) = self.poses.shears?.at(slot)?;
        self.transforms.contains(owner).then_some(shear)
    }

    #[inline]
    pub(super) fn matrix(&self, slot: u32) -> Affine {
        let transform = self.transforms.at(slot).map_or(&Transform::IDENTITY, |(_, own)| own);
        Affine::local(transform, self.shear(slot))
    }
}
