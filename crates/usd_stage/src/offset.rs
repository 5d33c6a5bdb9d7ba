//! Arithmetic on the time offsets of layers and arcs.

use crate::layer::{Layer, LayerOffset};

impl LayerOffset {
    /// Returns the outer time of a time in the target layer.
    pub(crate) fn apply(self, time: f64) -> f64 {
        time * self.scale + self.offset
    }

    /// Returns the offset that applies `inner` first, and then this.
    pub(crate) fn after(self, inner: Self) -> Self {
        Self { offset: self.apply(inner.offset), scale: self.scale * inner.scale }
    }

    pub(crate) fn inverse(self) -> Self {
        let scale = 1.0 / self.scale;
        Self { offset: -self.offset * scale, scale }
    }

    /// Returns whether time runs forwards across this offset, both ways.
    pub(crate) fn is_valid(self) -> bool {
        let finite = |offset: Self| offset.offset.is_finite() && offset.scale.is_finite();
        self.scale > 0.0 && finite(self) && finite(self.inverse())
    }

    /// Returns this offset, as authored in `outer`, scaled so that a second of `inner` lasts one.
    pub(crate) fn between(self, outer: &Layer, inner: &Layer) -> Self {
        let (outer, inner) = (time_codes_per_second(outer), time_codes_per_second(inner));
        if outer == inner { self } else { Self { scale: self.scale * outer / inner, ..self } }
    }

    pub(crate) fn to_bits(self) -> [u64; 2] {
        // Adding zero makes the two zeros one.
        [(self.offset + 0.0).to_bits(), self.scale.to_bits()]
    }
}

pub(crate) fn time_codes_per_second(layer: &Layer) -> f64 {
    let rate = |key| layer.metadata().get(key)?.as_f64().filter(|r| r.is_finite() && *r > 0.0);
    rate("timeCodesPerSecond").or_else(|| rate("framesPerSecond")).unwrap_or(24.0)
}
