//! Loops are never unrolled. A time in one is folded back to the knots that it repeats.

use super::{Extrapolation, InnerLoop, Knot, LoopMode, Side, Spline};

/// Where to evaluate, and what to add to the value that is found there.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub time: f64,
    pub side: Side,
    pub offset: f64,
}

/// An inner loop that is in effect.
#[derive(Clone, Copy)]
pub(super) struct Echoes<'a> {
    of: &'a InnerLoop,
    /// Never empty. The first is at the loop's start.
    prototype: &'a [Knot],
}

impl Spline {
    /// An inner loop counts only if it has a length and an echo, and starts on a knot.
    pub(super) fn echoes(&self) -> Option<Echoes<'_>> {
        let of = self.inner_loop.as_ref()?;
        let first = self.find(of.start).filter(|_| of.start < of.end)?;
        let prototype = &self.knots[first..self.count_before(of.end)];
        (of.pre_loops > 0 || of.post_loops > 0).then_some(Echoes { of, prototype })
    }

    /// Brings a time in a looping extrapolation back among the knots. Returns `None` if the loop is
    /// bounded by a time that has no knot.
    pub(super) fn fold_extrapolation(
        &self,
        query: Query,
        echoes: Option<Echoes<'_>>,
    ) -> Option<Query> {
        let loops = |end| matches!(end, Extrapolation::Loop(..));
        if !(loops(self.pre) || loops(self.post)) || (self.knots.len() < 2 && echoes.is_none()) {
            return Some(query);
        }
        let [mut first, _] = self.end_segment(Side::Pre, echoes)?;
        let [_, mut last] = self.end_segment(Side::Post, echoes)?;
        let Query { time, side, .. } = query;
        let (end, distance) = match side {
            _ if time < first.time => (Side::Pre, first.time - time),
            _ if time > last.time => (Side::Post, time - last.time),
            Side::Pre if time == first.time => (side, 0.0),
            Side::Post if time == last.time => (side, 0.0),
            _ => return Some(query),
        };
        let Extrapolation::Loop(mode, boundary) = self.extrapolation(end) else {
            return Some(query);
        };
        if let Some(boundary) = boundary {
            let knot = &self.knots[self.find(boundary)?];
            let inner = if end == Side::Pre { &mut last } else { &mut first };
            inner.clone_from(knot);
        }
        let span = last.time - first.time;
        if span == 0.0 {
            return Some(Query { time: first.time, side: end, ..query });
        }
        // A time between two rounds belongs to the one on its side.
        let rounds =
            if side == end { (distance / span).floor() + 1.0 } else { (distance / span).ceil() };
        let rounds = if end == Side::Pre { -rounds } else { rounds };
        let time = time - rounds * span;
        Some(match mode {
            LoopMode::Repeat => {
                Query { time, side, offset: rounds * (last.on(end) - first.on(end)) }
            }
            LoopMode::Oscillate if rounds % 2.0 != 0.0 => Query {
                time: first.time + (span - (time - first.time)),
                side: side.opposite(),
                ..query
            },
            LoopMode::Oscillate | LoopMode::Reset => Query { time, ..query },
        })
    }
}

impl Echoes<'_> {
    /// Brings a time in an echo back into the prototype.
    pub(super) fn fold(self, query: Query) -> Query {
        let [from, to] = self.rounds().map(|round| self.start_of(round));
        if !(from..=to).contains(&query.time) {
            return query;
        }
        let round = ((query.time - self.of.start) / self.span()).floor();
        let offset = query.offset + round * self.of.value_offset;
        Query { time: query.time - round * self.span(), offset, ..query }
    }

    /// The prototype ends, and the whole loop starts and ends, on an echo of its first knot. Puts
    /// that in the place of one of the authored knots `around` a folded time, if it is nearer.
    pub(super) fn insert_seam(self, time: f64, around: &mut [Option<Knot>; 2]) {
        let [first, last] = self.rounds();
        let [before, after] = around;
        let seam = |round| self.echo(&self.prototype[0], round);
        if time > self.start_of(last) {
            if before.as_ref().is_some_and(|knot| knot.time <= self.start_of(last)) {
                *before = Some(seam(last));
            }
        } else {
            let round = if time < self.start_of(first) { first } else { 1.0 };
            if after.as_ref().is_none_or(|knot| knot.time >= self.start_of(round)) {
                *after = Some(seam(round));
            }
        }
    }

    /// Returns the loop's two outermost knots at one end, in order of time.
    pub(super) fn end_segment(self, end: Side) -> [Knot; 2] {
        let [first, last] = self.rounds();
        let (knots, head) = (self.prototype, &self.prototype[0]);
        match (end, knots.get(1)) {
            (Side::Pre, Some(second)) => [self.echo(head, first), self.echo(second, first)],
            (Side::Pre, None) => [self.echo(head, first), self.echo(head, first + 1.0)],
            (Side::Post, _) => {
                [self.echo(&knots[knots.len() - 1], last - 1.0), self.echo(head, last)]
            }
        }
    }

    /// Returns the number of the first round, and of the one after the last. The prototype is 0.
    fn rounds(self) -> [f64; 2] {
        [-f64::from(self.of.pre_loops), f64::from(self.of.post_loops) + 1.0]
    }

    fn span(self) -> f64 {
        self.of.end - self.of.start
    }

    /// Counts from the nearer end of the prototype, so that both of those are exact.
    fn start_of(self, round: f64) -> f64 {
        if round > 0.0 {
            self.of.end + (round - 1.0) * self.span()
        } else {
            self.of.start + round * self.span()
        }
    }

    fn echo(self, knot: &Knot, round: f64) -> Knot {
        let offset = round * self.of.value_offset;
        Knot {
            time: knot.time + round * self.span(),
            value: knot.value + offset,
            pre_value: knot.pre_value.map(|value| value + offset),
            ..knot.clone()
        }
    }
}
