//! Random numbers that every peer agrees on.

use oorandom::Rand32;
use renew_ecs::{DecodeError, Decoder, Encoder, Persist};
use renew_scene::{Angle, Fixed};

/// A library's seeded generator. As a registered resource, it is saved, digested and rolled back
/// with the rest, so a replayed frame throws what it threw before.
#[derive(Clone)]
pub(crate) struct Dice(Rand32);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Rand32::new(seed))
    }

    /// Any angle up to `limit` either way.
    pub(crate) fn angle(&mut self, limit: Angle) -> Angle {
        // 32 random bits are a fraction from 0 to 1, with no float on the way.
        let fraction = Fixed::from_bits(self.0.rand_u32().into());
        Angle::ZERO.lerp(limit, 2 * fraction - Fixed::ONE)
    }
}

impl Persist for Dice {
    fn encode(&self, output: &mut Encoder) {
        self.0.state().encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        Ok(Self(Rand32::from_state(Persist::decode(input)?)))
    }
}
