//! The curved segment between two knots.

use super::{Knot, Side};

/// Returns the value at `time`, which is between the knots.
pub(super) fn evaluate(from: &Knot, to: &Knot, hermite: bool, time: f64) -> f64 {
    let span = to.time - from.time;
    let part = (time - from.time) / span;
    // A Hermite curve is the Bezier curve whose time runs evenly.
    let ([post, pre], parameter) = if hermite {
        ([1.0 / 3.0; 2], part)
    } else {
        let [post, pre] = without_regression(from.post.width / span, to.pre.width / span);
        ([post, pre], Cubic::new(post, 1.0, pre).solve(part))
    };
    let rise = to.on(Side::Pre) - from.value;
    let curve = Cubic::new(post * span * from.post.slope, rise, pre * span * to.pre.slope);
    from.value + curve.at(parameter)
}

/// Shortens tangents that are so wide that time would run backwards, and keeps their ratio. Widths
/// are parts of the segment.
fn without_regression(a: f64, b: f64) -> [f64; 2] {
    // Pixar's margins, for telling whether the curve turns vertical and for keeping it short of that.
    const SLACK: f64 = 1e-6;
    const MARGIN: f64 = 1e-5;

    // The widths at which it just turns vertical lie on an ellipse.
    let outside = |a: f64, b: f64| a * a + a * b + b * b - 2.0 * (a + b) + 1.0 > 0.0;
    if a.max(b) <= 1.0 || !outside(a + SLACK, b + SLACK) {
        [a, b]
    } else if a.min(b) < SLACK {
        [a, b].map(|width| width.min(1.0 - MARGIN))
    } else {
        let scale = (a + (a * b).sqrt() + b) / (a * a + a * b + b * b);
        [a, b].map(|width| width * scale - MARGIN)
    }
}

/// One coordinate of a Bezier curve that starts at zero, as the coefficients of t, t² and t³.
struct Cubic([f64; 3]);

impl Cubic {
    /// The curve ends at `end`. Its handles reach `out` from its start, and `back` from its end.
    fn new(out: f64, end: f64, back: f64) -> Self {
        Self([3.0 * out, 3.0 * (end - back - 2.0 * out), 3.0 * (out + back) - 2.0 * end])
    }

    fn at(&self, t: f64) -> f64 {
        let [a, b, c] = self.0;
        t * (a + t * (b + t * c))
    }

    fn slope(&self, t: f64) -> f64 {
        let [a, b, c] = self.0;
        a + t * (2.0 * b + t * 3.0 * c)
    }

    /// Returns where a curve that rises from 0 to 1 reaches `target`.
    ///
    /// Newton's method, kept within a bracket. The closed formula would lose most of its digits on
    /// the usual tangents, which are close to a third of the segment wide.
    fn solve(&self, target: f64) -> f64 {
        let (mut low, mut t, mut high) = (0.0, target, 1.0);
        for _ in 0..64 {
            let error = self.at(t) - target;
            if error.abs() <= 4.0 * f64::EPSILON {
                break;
            }
            if error < 0.0 {
                low = t;
            } else {
                high = t;
            }
            let next = t - error / self.slope(t);
            t = if low < next && next < high { next } else { f64::midpoint(low, high) };
        }
        t
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4096,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_parameter_is_the_one_that_bisection_finds(
            widths in prop::array::uniform2(prop_oneof![Just(0.0), Just(1.0), 0.0..1.0, 0.0..9.0]),
            target in 0.0..1.0,
        ) {
            let [a, b] = without_regression(widths[0], widths[1]);
            let time = Cubic::new(a, 1.0, b);
            let mut bisected = 0.0;
            for step in (1..60).map(|halvings| 0.5f64.powi(halvings)) {
                if time.at(bisected + step) <= target {
                    bisected += step;
                }
            }
            prop_assert!((time.solve(target) - bisected).abs() < 1e-9);
        }
    }
}
