//! Splines: one real number as a curve through knots, which Maya and others write for animation.

mod bezier;
mod ease;
mod evaluate;
mod loops;

use crate::interpolate::retime_number;
use crate::layer::LayerOffset;
use crate::{Dictionary, NumberType, Numbers, Scalar, Shape, Value};

/// A curve through knots, and how it goes on beyond them.
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    pub(crate) scalar: Scalar,
    /// Whether tangents have only a slope. Otherwise they are a Bezier curve's, and have a width.
    pub(crate) hermite: bool,
    pub(crate) pre: Extrapolation,
    pub(crate) post: Extrapolation,
    pub(crate) inner_loop: Option<InnerLoop>,
    /// At strictly increasing times.
    pub(crate) knots: Vec<Knot>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Knot {
    pub time: f64,
    pub value: f64,
    /// The value on arrival, if the curve jumps here.
    pub pre_value: Option<f64>,
    pub pre: Tangent,
    pub post: Tangent,
    /// The shape of the segment that starts here.
    pub interpolation: Interpolation,
    pub custom_data: Dictionary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tangent {
    pub width: f64,
    pub slope: f64,
    pub algorithm: Option<Algorithm>,
}

/// What an editor uses to keep a tangent up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Algorithm {
    Custom,
    AutoEase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Interpolation {
    /// The segment has no value.
    Block,
    #[default]
    Held,
    Linear,
    Curve,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extrapolation {
    Block,
    Held,
    /// With the slope that the outermost segment ends with.
    Linear,
    Sloped(f64),
    /// Loops over all the knots, or over those from this end to the one at the given time.
    Loop(LoopMode, Option<f64>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopMode {
    /// Each round starts from the value that the last one reached.
    Repeat,
    /// Each round is the same.
    Reset,
    /// Every other round runs backwards.
    Oscillate,
}

/// The knots from `start` up to `end`, the prototype, are echoed on both sides. The echoes hide the
/// knots that are authored there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct InnerLoop {
    pub start: f64,
    pub end: f64,
    pub pre_loops: u32,
    pub post_loops: u32,
    /// What each echo adds to the values of the one before it.
    pub value_offset: f64,
}

/// Which limit is meant at a time where a curve may jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Pre,
    Post,
}

// The words of usda, each in the order of its numbers in usdc.
pub(crate) const INTERPOLATIONS: [(Interpolation, &str); 4] = [
    (Interpolation::Block, "none"),
    (Interpolation::Held, "held"),
    (Interpolation::Linear, "linear"),
    (Interpolation::Curve, "curve"),
];
pub(crate) const LOOP_MODES: [(LoopMode, &str); 3] =
    [(LoopMode::Repeat, "repeat"), (LoopMode::Reset, "reset"), (LoopMode::Oscillate, "oscillate")];
pub(crate) const ALGORITHMS: [(Algorithm, &str); 2] =
    [(Algorithm::Custom, "custom"), (Algorithm::AutoEase, "autoEase")];

impl Spline {
    /// Returns a spline with no knots, which has no value.
    pub(crate) fn new(scalar: Scalar) -> Self {
        let (pre, post) = (Extrapolation::Held, Extrapolation::Held);
        Self { scalar, hermite: false, pre, post, inner_loop: None, knots: Vec::new() }
    }

    /// Returns the value at `time`, or `None` where there is none. It takes logarithmic time.
    pub(crate) fn get(&self, time: f64, side: Side) -> Option<Value> {
        let ty = NumberType { scalar: self.scalar, shape: Shape::Scalar };
        Some(Value::Numbers(Numbers::new(ty, &[self.evaluate(time, side)?])))
    }

    /// Returns `false` if the value is sure to be the same at all times, as a pose's is.
    pub(crate) fn may_vary(&self) -> bool {
        let is_flat = |end| matches!(end, Extrapolation::Held | Extrapolation::Linear);
        match &self.knots[..] {
            [] => false,
            [only] if only.pre_value.is_none() && self.inner_loop.is_none() => {
                !(is_flat(self.pre) && is_flat(self.post))
            }
            _ => true,
        }
    }

    /// Returns the same curve on the outer clock of `offset`.
    pub(crate) fn retimed(&self, offset: LayerOffset) -> Self {
        let value = |value| retime_number(self.scalar, value, offset);
        let rise = |rise| retime_number(self.scalar, rise, LayerOffset { offset: 0.0, ..offset });
        let slope = |slope| rise(slope) / offset.scale;
        let tangent =
            |it: Tangent| Tangent { width: it.width * offset.scale, slope: slope(it.slope), ..it };
        let extrapolation = |end| match end {
            Extrapolation::Sloped(own) => Extrapolation::Sloped(slope(own)),
            Extrapolation::Loop(mode, Some(time)) => {
                Extrapolation::Loop(mode, Some(offset.apply(time)))
            }
            other => other,
        };
        let knots = self.knots.iter().map(|knot| Knot {
            time: offset.apply(knot.time),
            value: value(knot.value),
            pre_value: knot.pre_value.map(value),
            pre: tangent(knot.pre),
            post: tangent(knot.post),
            ..knot.clone()
        });
        Self {
            pre: extrapolation(self.pre),
            post: extrapolation(self.post),
            inner_loop: self.inner_loop.map(|inner| InnerLoop {
                start: offset.apply(inner.start),
                end: offset.apply(inner.end),
                value_offset: rise(inner.value_offset),
                ..inner
            }),
            knots: knots.collect(),
            ..*self
        }
    }

    /// Returns whether a segment with no value starts at exactly `time`.
    pub(crate) fn starts_gap(&self, time: f64) -> bool {
        self.find(time).is_some_and(|at| self.knots[at].interpolation == Interpolation::Block)
    }

    /// Returns the place of the knot at exactly `time`.
    pub(crate) fn find(&self, time: f64) -> Option<usize> {
        let at = self.count_before(time);
        self.knots.get(at).is_some_and(|knot| knot.time == time).then_some(at)
    }

    fn count_before(&self, time: f64) -> usize {
        self.knots.partition_point(|knot| knot.time < time)
    }
}

impl Knot {
    /// Says what is wrong with this knot, if anything.
    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let Self { time, value, pre, post, .. } = *self;
        let numbers =
            [time, value, self.on(Side::Pre), pre.width, pre.slope, post.width, post.slope];
        if !numbers.iter().all(|number| number.is_finite()) {
            Err("a knot has a number that is not finite in its type")
        } else if pre.width < 0.0 || post.width < 0.0 {
            Err("a knot has a tangent of negative width")
        } else {
            Ok(())
        }
    }

    fn on(&self, side: Side) -> f64 {
        self.pre_value.filter(|_| side == Side::Pre).unwrap_or(self.value)
    }

    /// Returns the slope of the straight line to `next`.
    fn slope_to(&self, next: &Self) -> f64 {
        (next.on(Side::Pre) - self.value) / (next.time - self.time)
    }
}

impl InnerLoop {
    /// Takes a file's numbers. As in Pixar, a negative count is zero.
    pub(crate) fn new([start, end]: [f64; 2], counts: [i32; 2], value_offset: f64) -> Option<Self> {
        let [pre_loops, post_loops] = counts.map(|count| count.max(0).cast_unsigned());
        let unset = [start, end, value_offset] == [0.0; 3] && [pre_loops, post_loops] == [0; 2];
        (!unset).then_some(Self { start, end, pre_loops, post_loops, value_offset })
    }
}

impl Side {
    pub(crate) fn opposite(self) -> Self {
        if self == Self::Pre { Self::Post } else { Self::Pre }
    }
}
