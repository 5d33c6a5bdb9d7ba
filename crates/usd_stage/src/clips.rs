//! Values from clips: layers that take turns at supplying time samples or splines.

use std::sync::Arc;

use crate::interpolate::{blend, retime, sample, time_type};
use crate::layer::{Layer, LayerOffset, PropertySpec, Spline, TimeSamples};
use crate::spline::Side;
use crate::{Path, Scalar, UsdError, Value};

/// How long before a jump in the clips' time the earlier side of it ends. Pixar's figure.
const JUMP: f64 = f64::EPSILON * 2e7;

#[derive(Debug)]
pub(crate) struct ClipSet {
    /// When each clip becomes active, in order; never empty. `None` is a clip that failed to load.
    clips: Vec<(f64, Option<Arc<Layer>>)>,
    /// The curve from the set's time to the clips', in order.
    times: Vec<TimeMapping>,
    manifest: Option<Arc<Layer>>,
    /// Whether a clip without samples is interpolated across.
    interpolate_missing: bool,
}

#[derive(Clone, Copy, Debug)]
struct TimeMapping {
    time: f64,
    clip_time: f64,
    /// `time`, or just before it on the earlier side of a jump. Slopes do not use it, or a sample
    /// would be looked for a little before its time.
    reached: f64,
}

impl ClipSet {
    pub(crate) fn new(
        mut clips: Vec<(f64, Option<Arc<Layer>>)>,
        mut times: Vec<(f64, f64)>,
        manifest: Option<Arc<Layer>>,
        interpolate_missing: bool,
    ) -> Self {
        clips.sort_by(|a, b| a.0.total_cmp(&b.0));
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        if matches!(times[..], [first, second, ..] if first.0 == second.0) {
            // Before the first mapping, its later side is held.
            times.remove(0);
        }
        let mapping = |(time, clip_time)| TimeMapping { time, clip_time, reached: time };
        let mut times: Vec<TimeMapping> = times.into_iter().map(mapping).collect();
        for at in 1..times.len() {
            if times[at - 1].time == times[at].time {
                times[at - 1].reached -= JUMP;
            }
        }
        Self { clips, times, manifest, interpolate_missing }
    }

    fn active(&self, time: f64) -> usize {
        self.clips.partition_point(|clip| clip.0 <= time).saturating_sub(1)
    }

    /// Returns the mappings at or before `time`, and after it.
    fn mappings(&self, time: f64) -> [Option<TimeMapping>; 2] {
        let after = self.times.partition_point(|mapping| mapping.reached <= time);
        [self.times[..after].last().copied(), self.times.get(after).copied()]
    }

    fn clip_time(&self, time: f64) -> f64 {
        match self.mappings(time) {
            [Some(a), Some(b)] if a.time < b.time && a.time < time => {
                a.clip_time + (b.clip_time - a.clip_time) / (b.time - a.time) * (time - a.time)
            }
            [Some(held), _] | [None, Some(held)] => held.clip_time,
            [None, None] => time,
        }
    }

    /// Returns how many mappings have been passed on one side of `time`.
    fn passed(&self, time: f64, side: Side) -> usize {
        self.times.partition_point(|it| it.time < time || (it.time == time && side == Side::Post))
    }

    /// As `clip_time`, for one side of a time. Where the clips run backwards, the sides swap.
    fn clip_limit(&self, time: f64, side: Side) -> (f64, Side) {
        let (earlier, later) = self.times.split_at(self.passed(time, side));
        match (earlier.last(), later.first()) {
            (Some(a), Some(b)) => (
                if time == b.time { b.clip_time } else { self.clip_time(time) },
                if b.clip_time < a.clip_time { side.opposite() } else { side },
            ),
            (Some(held), None) | (None, Some(held)) => (held.clip_time, Side::Post),
            (None, None) => (time, side),
        }
    }

    /// Moves a clip's `timecode` or `duration` to the set's clock, at the rate of the segment that is
    /// nearest to `time`. Where two meet, the earlier counts, unless time jumps there.
    fn retime(&self, value: Value, time: f64, side: Side) -> Result<Value, UsdError> {
        let (Some(scalar), Some(last)) = (time_type(&value), self.times.len().checked_sub(1))
        else {
            return Ok(value);
        };
        let [before, by] = [Side::Pre, side].map(|side| self.passed(time, side));
        let end = if by - before > 1 { by } else { before }.max(1).min(last);
        let (a, b) = (self.times[end.saturating_sub(1)], self.times[end]);
        let scale = match scalar {
            _ if a.clip_time != b.clip_time => (b.time - a.time) / (b.clip_time - a.clip_time),
            // Where the clips stand still, every instant is the segment's start.
            Scalar::TimeCode => 0.0,
            _ => 1.0,
        };
        retime(value, LayerOffset { offset: a.time - a.clip_time * scale, scale })
    }
}

/// A set of clips, as it applies to one prim.
#[derive(Debug)]
pub(crate) struct Clips {
    pub(crate) set: Arc<ClipSet>,
    /// The prim's path in the clips.
    pub(crate) prim: Path,
}

impl Clips {
    /// Returns a spec of `name` if the clips answer for it: the manifest declares it, or there is
    /// no manifest and a clip animates it. If that spec has a spline and no samples, so do they.
    pub(crate) fn declaration(&self, name: &str) -> Option<&PropertySpec> {
        if self.set.manifest.is_some() {
            return self.declared(name).filter(|spec| !spec.uniform);
        }
        let layers = self.set.clips.iter().filter_map(|(_, layer)| layer.as_deref());
        let mut specs = layers.filter_map(|layer| self.attribute(layer, name));
        let sampled = specs.clone().find(|spec| spec.time_samples.is_some());
        sampled.or_else(|| specs.find(|spec| spec.spline.is_some()))
    }

    /// Names the first thing in the clips' values of `name` that we do not evaluate.
    pub(crate) fn unevaluated(&self, name: &str) -> Option<&'static str> {
        let layers = self.set.clips.iter().map(|clip| &clip.1).chain([&self.set.manifest]);
        layers.flatten().find_map(|layer| self.attribute(layer, name)?.unevaluated())
    }

    /// Interpolates on the set's clock, so a value also glides from one clip into the next.
    pub(crate) fn sample(&self, name: &str, time: f64) -> Result<Option<Value>, UsdError> {
        let active = self.set.active(time);
        let counts = |&clip: &usize| self.counts(clip, name);
        let [mut before, mut after] = match counts(&active) {
            true => self.neighbours(active, name, time),
            false => [None, None],
        };
        before = before.or_else(|| {
            let clip = (0..active).rfind(counts)?;
            self.neighbours(clip, name, time)[0]
        });
        after = after.or_else(|| {
            (active + 1..self.set.clips.len()).find(counts).map(|clip| self.set.clips[clip].0)
        });
        match (before, after) {
            (Some(before), Some(after)) if before < time => {
                let Some(from) = self.at(name, before)? else { return Ok(None) };
                let Some(to) = self.at(name, after)? else { return Ok(Some(from)) };
                blend(&from, &to, (time - before) / (after - before)).map(Some)
            }
            (Some(only), _) | (None, Some(only)) => self.at(name, only),
            (None, None) => Ok(None),
        }
    }

    /// Evaluates the active clip's spline. A gap is bridged by a straight line.
    pub(crate) fn spline(&self, name: &str, time: f64) -> Result<Option<Value>, UsdError> {
        let (clips, active) = (&self.set.clips, self.set.active(time));
        let spline = |clip| self.clip_spline(clip, name);
        let value = |clip, time, side| {
            let (clip_time, clip_side) = self.set.clip_limit(time, side);
            let value = spline(clip).and_then(|spline| spline.get(clip_time, clip_side));
            value.map(|value| self.set.retime(value, time, side)).transpose()
        };
        if spline(active).is_some() {
            return value(active, time, Side::Post);
        }
        let fallback = self.fallback(name).filter(|value| **value != Value::Block);
        if fallback.is_some() || !self.set.interpolate_missing {
            return Ok(fallback.cloned());
        }
        let to = match (active + 1..clips.len()).find(|&clip| spline(clip).is_some()) {
            Some(after) => value(after, clips[after].0, Side::Post)?.map(|to| (clips[after].0, to)),
            None => None,
        };
        let Some(before) = (0..active).rfind(|&clip| spline(clip).is_some()) else {
            return Ok(to.map(|(_, held)| held));
        };
        let start = clips[before + 1].0;
        match (value(before, start, Side::Pre)?, to) {
            (Some(from), Some((end, to))) => {
                blend(&from, &to, (time - start) / (end - start)).map(Some)
            }
            (held, _) => Ok(held),
        }
    }

    /// The manifest can rule a clip's spline out, with a gap that starts when the clip does.
    fn clip_spline(&self, clip: usize, name: &str) -> Option<&Spline> {
        let (start, layer) = &self.set.clips[clip];
        let declared = self.declared(name).and_then(|spec| spec.spline.as_ref());
        let spline = self.attribute(layer.as_ref()?, name)?.spline.as_deref();
        spline.filter(|_| !declared.is_some_and(|declared| declared.starts_gap(*start)))
    }

    /// Returns the set's times of `clip`'s samples at or before `time`, and after it. The clip's
    /// start and the mappings of the time curve count as samples.
    fn neighbours(&self, clip: usize, name: &str, time: f64) -> [Option<f64>; 2] {
        let set = &*self.set;
        let mappings = set.mappings(time);
        let mut found: Vec<f64> =
            mappings.iter().flatten().map(|mapping| mapping.reached).collect();
        found.push(set.clips[clip].0);
        if let Some(samples) = self.samples(clip, name) {
            let at = samples.times.partition_point(|&sample| sample <= set.clip_time(time));
            let [last, next] = [at.saturating_sub(1), at.min(samples.times.len() - 1)];
            let [last, next] = [samples.times[last], samples.times[next]];
            if set.times.is_empty() {
                found.extend([last, next]);
            } else {
                // Many times may show one sample. Take the nearest segment of the curve that does.
                let split = set.times.partition_point(|mapping| mapping.reached <= time);
                let earlier = set.times[..set.times.len().min(split + 1)].windows(2).rev();
                let later = set.times[split.saturating_sub(1)..].windows(2);
                found.extend(earlier.filter_map(|segment| external_time(segment, last)).take(1));
                found.extend(later.filter_map(|segment| external_time(segment, next)).take(1));
            }
        }
        let own = found.into_iter().filter(|&sample| set.active(sample) == clip);
        let before = own.clone().filter(|&sample| sample <= time).max_by(f64::total_cmp);
        [before, own.filter(|&sample| sample > time).min_by(f64::total_cmp)]
    }

    fn at(&self, name: &str, time: f64) -> Result<Option<Value>, UsdError> {
        match self.samples(self.set.active(time), name) {
            Some(samples) => {
                let value = sample(samples, self.set.clip_time(time))?;
                value.map(|value| self.set.retime(value, time, Side::Post)).transpose()
            }
            None => Ok(self.fallback(name).filter(|value| **value != Value::Block).cloned()),
        }
    }

    fn counts(&self, clip: usize, name: &str) -> bool {
        !self.set.interpolate_missing
            || self.samples(clip, name).is_some()
            || self.fallback(name).is_some()
    }

    fn samples(&self, clip: usize, name: &str) -> Option<&TimeSamples> {
        self.attribute(self.set.clips[clip].1.as_ref()?, name)?.time_samples.as_deref()
    }

    fn fallback(&self, name: &str) -> Option<&Value> {
        self.declared(name)?.default.as_ref()
    }

    fn declared(&self, name: &str) -> Option<&PropertySpec> {
        self.attribute(self.set.manifest.as_ref()?, name)
    }

    fn attribute<'a>(&self, layer: &'a Layer, name: &str) -> Option<&'a PropertySpec> {
        layer[layer.find(&self.prim)?].property(name).filter(|spec| spec.type_name.is_some())
    }
}

/// Returns the time at which a segment between two mappings shows the clip's time `sample`.
fn external_time(segment: &[TimeMapping], sample: f64) -> Option<f64> {
    let &[a, b] = segment else { return None };
    let (from, to) = (a.clip_time, b.clip_time);
    let shows = from != to && (from.min(to)..=from.max(to)).contains(&sample);
    let time = a.time + (b.time - a.time) / (to - from) * (sample - from);
    (shows && b.time - a.time > 2.0 * JUMP).then_some(time.min(b.reached))
}
