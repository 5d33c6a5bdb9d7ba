//! An attribute of a prim, and its value at a time.

use std::fmt;

use crate::assets::LayerId;
use crate::clips::Clips;
use crate::compose::Source;
use crate::interpolate::{retime, sample};
use crate::layer::{LayerOffset, PropertySpec, Spline, TimeSamples};
use crate::metadata::{compose, keys};
use crate::spline::Side;
use crate::{Path, Prim, UsdError, Value};

/// A handle to an attribute. It knows which opinion wins, so reading it again is cheap.
#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    prim: Prim<'a>,
    /// The strongest spec.
    spec: &'a PropertySpec,
    resolved: Resolved<'a>,
    /// How many of the prim's opinions have a say: those down to the one that wins.
    consulted: usize,
}

#[derive(Clone, Copy)]
enum Resolved<'a> {
    Nothing,
    Default(&'a Value, &'a LayerOffset),
    Samples(&'a TimeSamples, &'a LayerOffset),
    Spline(&'a Spline, &'a LayerOffset),
    ClipSamples(&'a Clips, &'a LayerOffset),
    ClipSplines(&'a Clips, &'a LayerOffset),
}

impl<'a> Attribute<'a> {
    /// The first opinion with any value wins. Within one spec, time samples beat a spline, and that
    /// beats the default.
    pub(crate) fn find(prim: Prim<'a>, name: &str) -> Option<Self> {
        let (mut strongest, mut resolved, mut animated) = (None, None, true);
        let mut consulted = 0;
        for opinion in prim.opinions() {
            consulted += 1;
            let offset = &opinion.to_stage.time;
            if let Source::Clips(clips) = &opinion.source {
                if let Some(spec) = clips.declaration(name).filter(|_| animated) {
                    strongest.get_or_insert(spec);
                    resolved = Some(match (&spec.time_samples, &spec.spline) {
                        (None, Some(_)) => Resolved::ClipSplines(clips, offset),
                        _ => Resolved::ClipSamples(clips, offset),
                    });
                }
            } else if let Some(spec) = prim.spec(opinion).and_then(|spec| spec.property(name)) {
                strongest.get_or_insert(spec);
                resolved = match (&spec.time_samples, &spec.spline, &spec.default) {
                    (Some(samples), ..) if animated => Some(Resolved::Samples(samples, offset)),
                    (_, Some(spline), _) if animated => Some(Resolved::Spline(spline, offset)),
                    (.., Some(Value::Block)) => Some(Resolved::Nothing),
                    (.., None | Some(Value::ArrayEdit | Value::AnimationBlock)) => None,
                    (.., Some(value)) => Some(Resolved::Default(value, offset)),
                };
                animated &= !matches!(spec.default, Some(Value::AnimationBlock));
            }
            if resolved.is_some() {
                break;
            }
        }
        let spec = strongest.filter(|spec| spec.type_name.is_some())?;
        Some(Self { prim, spec, resolved: resolved.unwrap_or(Resolved::Nothing), consulted })
    }

    /// Returns the name.
    pub fn name(self) -> &'a str {
        &self.spec.name
    }

    /// Returns the authored type, such as `point3f[]`.
    pub fn type_name(self) -> &'a str {
        self.spec.type_name.as_deref().unwrap_or("")
    }

    /// Returns the value at a time code of the stage, or `None` if there is none or it is blocked.
    ///
    /// Between samples, real numbers are interpolated linearly and quaternions spherically; all
    /// else is held. A spline follows its own curve. It takes logarithmic time, and copies an array
    /// only to interpolate it.
    ///
    /// # Errors
    /// An array that has to be interpolated is damaged.
    pub fn get(self, time: f64) -> Result<Option<Value>, UsdError> {
        let local = |offset: &LayerOffset| offset.inverse().apply(time);
        let (value, &offset) = match self.resolved {
            Resolved::Nothing => return Ok(None),
            Resolved::Default(value, offset) => (Some(value.clone()), offset),
            Resolved::Samples(samples, offset) => (sample(samples, local(offset))?, offset),
            Resolved::Spline(spline, offset) => (spline.get(local(offset), Side::Post), offset),
            Resolved::ClipSamples(clips, offset) => {
                (clips.sample(self.name(), local(offset))?, offset)
            }
            Resolved::ClipSplines(clips, offset) => {
                (clips.spline(self.name(), local(offset))?, offset)
            }
        };
        value.map(|value| retime(value, offset)).transpose()
    }

    /// Returns the times of the samples at or before `time` and at or after it, or twice the nearest
    /// if all lie on one side. Returns `None` unless the value comes from a layer's own samples.
    pub fn samples_around(self, time: f64) -> Option<[f64; 2]> {
        let Resolved::Samples(TimeSamples { times, .. }, offset) = self.resolved else {
            return None;
        };
        let before = times.partition_point(|&it| offset.apply(it) <= time).saturating_sub(1);
        let after = times.partition_point(|&it| offset.apply(it) < time).min(times.len() - 1);
        Some([before, after].map(|place| offset.apply(times[place])))
    }

    /// Returns where a path in the winning value, as in an expression, lies on the stage; or `None`
    /// if it lies outside what its reference brings in.
    pub fn stage_path(self, authored: &Path) -> Option<Path> {
        self.prim.stage_path(self.prim.opinions()[..self.consulted].last()?, authored)
    }

    /// Returns the strongest default value as it is authored, passing over time samples, splines
    /// and clips; or `None` if there is none or it is blocked.
    pub fn default_value(self) -> Option<&'a Value> {
        if let Resolved::Default(value, _) = self.resolved {
            return Some(value);
        }
        self.strongest_default().filter(|value| !matches!(value, Value::Block))
    }

    /// Returns whether it has no value because a block, `None`, hides any that is weaker.
    pub fn is_blocked(self) -> bool {
        matches!((self.resolved, self.strongest_default()), (Resolved::Nothing, Some(Value::Block)))
    }

    fn strongest_default(self) -> Option<&'a Value> {
        (self.prim.property_specs(self.name()).filter_map(|(spec, _)| spec.default.as_ref()))
            .find(|value| !matches!(value, Value::ArrayEdit | Value::AnimationBlock))
    }

    /// Returns `false` if the value is sure to be the same at all times.
    pub fn may_vary(self) -> bool {
        match self.resolved {
            Resolved::Nothing | Resolved::Default(..) => false,
            Resolved::Samples(samples, _) => samples.times.len() > 1,
            Resolved::Spline(spline, _) => spline.may_vary(),
            Resolved::ClipSamples(..) | Resolved::ClipSplines(..) => true,
        }
    }

    /// Returns the times of its samples on the stage's clock, in order; none for a constant. Returns
    /// `None` if a spline or clips drive it.
    pub fn sample_times(self) -> Option<Vec<f64>> {
        match self.resolved {
            Resolved::Nothing | Resolved::Default(..) => Some(Vec::new()),
            Resolved::Samples(samples, offset) => {
                Some(samples.times.iter().map(|&time| offset.apply(time)).collect())
            }
            Resolved::Spline(..) | Resolved::ClipSamples(..) | Resolved::ClipSplines(..) => None,
        }
    }

    /// Names what the value rests on that we do not evaluate, such as `"array edit"` or
    /// `"expression"`, or returns `None` if [`get`](Self::get) tells all.
    ///
    /// Writing such a value back would lose that. Opinions weaker than the one that wins play no
    /// part. It takes time in proportion to the number of samples.
    pub fn unevaluated(self) -> Option<&'static str> {
        let opinions = &self.prim.opinions()[..self.consulted];
        let in_specs = opinions
            .iter()
            .find_map(|opinion| self.prim.spec(opinion)?.property(self.name())?.unevaluated());
        in_specs.or_else(|| match self.resolved {
            Resolved::ClipSamples(clips, _) => clips.unevaluated(self.name()),
            _ => None,
        })
    }

    /// Returns metadata such as `interpolation`, combined as by [`Prim::metadata`].
    pub fn metadata(self, key: &str) -> Option<Value> {
        compose(
            self.prim.property_specs(self.name()).filter_map(|(spec, _)| spec.metadata.get(key)),
        )
    }

    /// Returns the keys for which there is [`metadata`](Self::metadata), in order of name.
    pub fn metadata_keys(self) -> Vec<&'a str> {
        keys(self.prim.property_specs(self.name()).map(|(spec, _)| &spec.metadata))
    }

    /// Returns the layer whose opinion wins, unless that comes from clips.
    pub(crate) fn layer(self) -> Option<LayerId> {
        match self.prim.opinions()[..self.consulted].last()?.source {
            Source::Spec(layer, _) => Some(layer),
            Source::Clips(_) => None,
        }
    }

    /// Returns the spline that wins, on the stage's clock.
    pub(crate) fn spline(self) -> Option<Spline> {
        match self.resolved {
            Resolved::Spline(spline, &offset) => Some(spline.retimed(offset)),
            _ => None,
        }
    }
}

impl fmt::Debug for Attribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attribute({}.{})", self.prim.path(), self.name())
    }
}
