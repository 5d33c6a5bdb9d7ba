//! The running digest of all that a scenario has seen.

use renew_scene::{Fixed, Vec2};

use crate::rng::Rng;

/// Takes raw bits, NaNs included: what the crates hand out must already be the same everywhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Trace(pub u64);

impl Trace {
    pub(crate) fn add(&mut self, bits: impl Into<u64>) {
        self.0 = Rng(self.0 ^ bits.into()).next();
    }

    pub(crate) fn floats(&mut self, floats: &[f32]) {
        floats.iter().for_each(|float| self.add(float.to_bits()));
    }

    pub(crate) fn fixed(&mut self, number: Fixed) {
        self.add(number.to_bits() as u64);
    }

    pub(crate) fn vec2(&mut self, vector: Vec2) {
        self.fixed(vector.x);
        self.fixed(vector.y);
    }
}
