//! The tangents that the `autoEase` algorithm gives.

use super::{Algorithm, Interpolation, Knot, Spline, Tangent};

impl Spline {
    /// Works out the automatic tangents, whatever numbers they were given. Those that point away
    /// from the first and last knots stay as they are.
    pub(crate) fn ease_tangents(&mut self) {
        for at in 0..self.knots.len() {
            let (before, knot) = (self.knots[..at].last(), &self.knots[at]);
            let after = self.knots.get(at + 1);
            let slope = before.zip(after).map_or(0.0, |(before, after)| slope(before, knot, after));
            let eased = |tangent: Tangent, neighbour: Option<&Knot>| match neighbour {
                Some(neighbour) if tangent.algorithm == Some(Algorithm::AutoEase) => {
                    let width = (neighbour.time - knot.time).abs() / 3.0;
                    Tangent { width, slope: self.scalar.round(slope), ..tangent }
                }
                _ => tangent,
            };
            (self.knots[at].pre, self.knots[at].post) =
                (eased(knot.pre, before), eased(knot.post, after));
        }
    }
}

/// Blends the slopes towards both neighbours, favouring the nearer, and never overshoots. The
/// tangent is flat at a peak, a jump, or the edge of a gap.
fn slope(before: &Knot, knot: &Knot, after: &Knot) -> f64 {
    let (arriving, leaving) = (before.slope_to(knot), knot.slope_to(after));
    let by_gap = [before.interpolation, knot.interpolation].contains(&Interpolation::Block);
    if by_gap || knot.pre_value.is_some() || arriving * leaving <= 0.0 {
        return 0.0;
    }
    let off_centre = (knot.time - before.time) / (after.time - before.time) - 0.5;
    let weight = 0.5 + off_centre * (0.5 + 2.0 * off_centre * off_centre);
    let blended = (1.0 - weight) * arriving + weight * leaving;
    blended.abs().min(3.0 * arriving.abs().min(leaving.abs())).copysign(leaving)
}
