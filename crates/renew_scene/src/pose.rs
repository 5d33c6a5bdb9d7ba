use renew_fixed::{Angle, Fixed, Rotor, Vec2};

use crate::{Global, GlobalScale, Local, Scale};

/// All of a node's place in the world. Passes, edits and interpolation share this arithmetic, and so
/// their bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pose {
    pub(crate) global: Global,
    pub(crate) scale: GlobalScale,
}

impl Pose {
    pub(crate) const IDENTITY: Self =
        Self { global: Global::IDENTITY, scale: GlobalScale::IDENTITY };

    /// That of a node with no parent.
    #[inline(always)]
    pub(crate) fn of_root(local: &Local, scale: Option<&Scale>) -> Self {
        let rotation = local.rotation + scale.map_or(Angle::ZERO, Scale::heading);
        let global = Global::of_root(&Local { rotation, ..*local });
        Self { global, scale: scale.map_or(GlobalScale::IDENTITY, GlobalScale::of_root) }
    }

    /// That of a child, which would have `own` with no parent.
    #[inline]
    pub(crate) fn of_child(&self, own: &Self) -> Self {
        self.of_child_turned_by(Rotor::new(self.global.rotation()), own)
    }

    /// As [`of_child`](Self::of_child), given the rotor of this rotation.
    #[inline(always)]
    pub(crate) fn of_child_turned_by(&self, rotor: Rotor, own: &Self) -> Self {
        let Self { global, scale } = self;
        let local =
            Local::new(scale.apply(own.global.translation()), scale.turn(own.global.rotation()));
        Self { global: global.of_child_turned_by(rotor, &local), scale: scale.of_child(own.scale) }
    }

    /// What puts a node here, below `parent`. It differs from the node's `old` scale in no sign but
    /// that of `flip_x`, so moving the node back restores them all.
    pub(crate) fn relative_to(&self, parent: &Self, old: Scale) -> (Local, Scale) {
        let size = self.scale.factor() / parent.scale.factor();
        let scale = Scale {
            factor: if old.factor < Fixed::ZERO { -size } else { size },
            flip_x: old.flip_y != (self.scale.is_mirrored() != parent.scale.is_mirrored()),
            flip_y: old.flip_y,
        };
        let heading = parent.scale.turn(self.global.rotation() - parent.global.rotation());
        let translation = parent.inverse_transform_point(self.global.translation());
        (Local::new(translation, heading - scale.heading()), scale)
    }

    pub(crate) fn transform_point(&self, point: Vec2) -> Vec2 {
        self.global.transform_point(self.scale.apply(point))
    }

    pub(crate) fn inverse_transform_point(&self, point: Vec2) -> Vec2 {
        self.scale.undo(self.global.inverse_transform_point(point))
    }

    /// The position and rotation, relative to the world.
    #[inline]
    pub(crate) fn local(&self) -> Local {
        Local::new(self.global.translation(), self.global.rotation())
    }
}
