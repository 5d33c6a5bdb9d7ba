//! A spline's value at a time: on a knot, between two, or beyond them all.

use super::loops::{Echoes, Query};
use super::{Extrapolation, Interpolation, Knot, Side, Spline, bezier};

impl Spline {
    pub(super) fn evaluate(&self, time: f64, side: Side) -> Option<f64> {
        let echoes = self.echoes();
        let mut query = self.fold_extrapolation(Query { time, side, offset: 0.0 }, echoes)?;
        if let Some(echoes) = echoes {
            query = echoes.fold(query);
        }
        Some(self.unlooped(query.time, query.side, echoes)? + query.offset)
    }

    /// Evaluates at a time that is in no loop.
    fn unlooped(&self, time: f64, side: Side, echoes: Option<Echoes<'_>>) -> Option<f64> {
        let (earlier, later) = self.knots.split_at(self.count_before(time));
        if later.first().is_some_and(|knot| knot.time == time) {
            return self.on_knot(earlier.len(), side);
        }
        let mut around = [earlier.last().cloned(), later.first().cloned()];
        if let Some(echoes) = echoes {
            echoes.insert_seam(time, &mut around);
        }
        match around {
            [None, _] => self.extrapolate(Side::Pre, time, echoes),
            [_, None] => self.extrapolate(Side::Post, time, echoes),
            [Some(from), Some(to)] => match from.interpolation {
                Interpolation::Block => None,
                Interpolation::Held => Some(from.value),
                Interpolation::Linear => Some(from.value + from.slope_to(&to) * (time - from.time)),
                Interpolation::Curve => Some(bezier::evaluate(&from, &to, self.hermite, time)),
            },
        }
    }

    fn on_knot(&self, at: usize, side: Side) -> Option<f64> {
        let knot = &self.knots[at];
        let segment = match side {
            Side::Pre => self.knots[..at].last(),
            Side::Post => Some(knot).filter(|_| at + 1 < self.knots.len()),
        };
        match segment.map(|start| (start.interpolation, start.value)) {
            Some((Interpolation::Block, _)) => None,
            Some((Interpolation::Held, value)) => Some(value),
            None if self.extrapolation(side) == Extrapolation::Block => None,
            _ => Some(knot.on(side)),
        }
    }

    fn extrapolate(&self, end: Side, time: f64, echoes: Option<Echoes<'_>>) -> Option<f64> {
        let [first, second] = self.end_segment(end, echoes)?;
        let (knot, inward) = match end {
            Side::Pre => (&first, first.post),
            Side::Post => (&second, second.pre),
        };
        let slope = match (self.extrapolation(end), first.interpolation) {
            (Extrapolation::Block, _) => return None,
            (Extrapolation::Sloped(slope), _) => slope,
            _ if self.knots.len() == 1 || knot.pre_value.is_some() => 0.0,
            (Extrapolation::Linear, Interpolation::Linear) => first.slope_to(&second),
            (Extrapolation::Linear, Interpolation::Curve) => inward.slope,
            _ => 0.0,
        };
        // A held value holds even at an infinite time.
        Some(if slope == 0.0 { knot.on(end) } else { knot.on(end) + slope * (time - knot.time) })
    }

    /// Returns the two outermost knots at one end, in order of time; or the only one twice.
    pub(super) fn end_segment(&self, end: Side, echoes: Option<Echoes<'_>>) -> Option<[Knot; 2]> {
        let authored = match (end, &self.knots[..]) {
            (_, []) => return None,
            (_, [only]) => [only, only],
            (Side::Pre, [first, second, ..]) | (Side::Post, [.., first, second]) => [first, second],
        };
        let echoed = echoes.map(|echoes| echoes.end_segment(end)).filter(|echoed| match end {
            Side::Pre => echoed[0].time < authored[0].time,
            Side::Post => echoed[1].time > authored[1].time,
        });
        Some(echoed.unwrap_or_else(|| authored.map(Knot::clone)))
    }

    pub(super) fn extrapolation(&self, end: Side) -> Extrapolation {
        if end == Side::Pre { self.pre } else { self.post }
    }
}
