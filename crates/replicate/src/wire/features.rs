//! What peers agree on beyond the first release of the protocol.
//!
//! The client offers features in its `Hello`, and the server's `Restart` says which it took.

use super::{ProtocolError, Put, Reader};

/// A set of features. A message that belongs to one is sent only if both sides have it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Features(u64);

impl Features {
    /// A `Restart` names the scene that the ids belong to.
    pub(crate) const SCENE_ID: Self = Self(1);
    /// Audits in place of digests, and repairs in place of a `Resync`.
    pub(crate) const REPAIR: Self = Self(1 << 1);
    /// A large asset is announced by name.
    pub(crate) const LABELS: Self = Self(1 << 2);
    /// Described components, assets of any kind, quantised rows, and records that hold up only
    /// their own entities.
    pub(crate) const STATE: Self = Self(1 << 3);
    /// The application's messages, inputs and the clock.
    pub(crate) const MESSAGES: Self = Self(1 << 4);
    pub(crate) const ALL: Self =
        Self(Self::SCENE_ID.0 | Self::REPAIR.0 | Self::LABELS.0 | Self::STATE.0 | Self::MESSAGES.0);

    pub(crate) fn has(self, feature: Self) -> bool {
        self.0 & feature.0 != 0
    }

    pub(super) fn write(self, body: &mut Vec<u8>) {
        body.put_number(self.0);
    }

    /// Leaves out those that this side does not know.
    pub(super) fn read(body: &mut Reader<'_>) -> Result<Self, ProtocolError> {
        Ok(Self(body.number()? & Self::ALL.0))
    }
}

/// The body of a `Restart`: the agreed features, and then what each has to say. With none it is empty.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Terms {
    pub(crate) features: Features,
    pub(crate) scene: Option<u64>,
}

impl Terms {
    pub(crate) fn new(features: Features, scene: u64) -> Self {
        Self { features, scene: features.has(Features::SCENE_ID).then_some(scene) }
    }

    pub(crate) fn write(self, body: &mut Vec<u8>) {
        if self.features != Features::default() {
            self.features.write(body);
        }
        self.scene.into_iter().for_each(|scene| body.put(&scene.to_le_bytes()));
    }

    pub(crate) fn read(mut body: Reader<'_>) -> Result<Self, ProtocolError> {
        if body.is_empty() {
            return Ok(Self::default());
        }
        let features = Features::read(&mut body)?;
        let scene = features.has(Features::SCENE_ID).then(|| body.array()).transpose()?;
        body.finish()?;
        Ok(Self { features, scene: scene.map(u64::from_le_bytes) })
    }
}
