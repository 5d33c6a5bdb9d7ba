//! Reading a prim's `clips` metadata into sets of value clips.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::Composer;
use super::graph::{Graph, Node};
use super::paths::{PathId, Paths};
use super::stack::{Site, SiteSpec, Specs};
use crate::assets::LayerId;
use crate::clips::{ClipSet, Clips};
use crate::layer::{LayerOffset, ListEdit, SpecId};
use crate::list::List;
use crate::{Dictionary, Path, Token, UsdError, Value, WarningKind};

/// A set of clips, and the place that names its files. It is as strong as that place.
pub(super) struct AnchoredClips {
    site: Site,
    pub(super) position: u32,
    /// All the times of the set are on the clock of its anchor's layer.
    pub(super) to_stage: LayerOffset,
    /// The prim in each clip that stands for the one at `site`.
    prim: Path,
    set: Arc<ClipSet>,
}

impl AnchoredClips {
    /// Returns whether `site` is at or below the anchor, with no variant in between.
    pub(super) fn covers(&self, site: Site, paths: &Paths) -> bool {
        let variants = |path| paths.steps(path) - paths.depth(path);
        site.stack == self.site.stack
            && paths.has_prefix(site.path, self.site.path)
            && variants(site.path) == variants(self.site.path)
    }

    /// Returns the clips of a prim that this covers.
    pub(super) fn clips_at(&self, path: PathId, composer: &mut Composer<'_>) -> Clips {
        let [path, anchor] = [path, self.site.path].map(|path| composer.paths.to_path(path));
        let prim = path.replace_prefix(&anchor, &self.prim).unwrap_or(path);
        composer.work += (prim.as_str().len() + Composer::ALLOCATION) as u64;
        Clips { set: self.set.clone(), prim }
    }
}

/// One layer's dictionary for a set.
#[derive(Clone)]
struct Part {
    fields: Dictionary,
    site: Site,
    spec: SiteSpec,
    to_stage: LayerOffset,
    /// The set's place in its node's list.
    place: usize,
}

/// A set's dictionaries, strongest first. Each field is taken from the first that has it.
struct Parts(Vec<Part>);

impl Parts {
    fn field(&self, key: &str) -> Option<&Value> {
        self.0.iter().find_map(|part| part.fields.get(key))
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.field(key)?.as_f64()
    }

    fn pairs(&self, key: &str) -> Option<Vec<(f64, f64)>> {
        let numbers = self.field(key)?.as_array()?.to_f64().ok()?;
        Some(numbers.as_chunks().0.iter().map(|&[a, b]| (a, b)).collect())
    }

    fn anchor(&self) -> Option<&Part> {
        let names_files = |part: &&Part| {
            ["assetPaths", "templateAssetPath"].iter().any(|key| part.fields.get(key).is_some())
        };
        self.0.iter().find(names_files)
    }
}

/// The files of a set, when each is active, and how the anchor's time maps to theirs.
struct Schedule {
    assets: Vec<Token>,
    active: Vec<(f64, f64)>,
    times: Vec<(f64, f64)>,
}

type Identity = (Token, Vec<(Site, LayerId, SpecId, [u64; 2])>);

/// The sets built so far, so that an asset's clips are built once however often it is used.
#[derive(Default)]
pub(super) struct ClipSets(HashMap<Identity, Option<Arc<AnchoredClips>>>);

impl ClipSets {
    /// Returns a prim's own sets, strongest first, and then those of the prims above it.
    pub(super) fn of_prim(
        &mut self,
        graph: &Graph,
        above: &[Arc<AnchoredClips>],
        composer: &mut Composer<'_>,
    ) -> Result<Vec<Arc<AnchoredClips>>, UsdError> {
        let mut named: BTreeMap<Token, Vec<Part>> = BTreeMap::new();
        for node in &graph.nodes {
            if node.has_clips && node.is_live() {
                composer.gather_parts(node, &mut named);
            }
        }
        let mut own = Vec::new();
        for (name, parts) in named {
            let parts = Parts(parts);
            let Some(anchor) = parts.anchor() else { continue };
            let identify = |p: &Part| (p.site, p.spec.layer, p.spec.id, p.to_stage.to_bits());
            let identity = (name.clone(), parts.0.iter().map(identify).collect());
            if !self.0.contains_key(&identity) {
                let built = composer.build_clips(&name, &parts, anchor)?;
                self.0.insert(identity.clone(), built.map(Arc::new));
            }
            // Of two sets that cover one site, Pixar asks the one that is anchored higher up first.
            let rank = (composer.paths.steps(anchor.site.path), anchor.place);
            own.extend(self.0[&identity].clone().map(|set| (rank, set)));
        }
        own.sort_by_key(|(rank, _)| *rank);
        composer.work += ((own.len() + above.len()) * graph.nodes.len()) as u64;
        Ok(own.into_iter().map(|(_, set)| set).chain(above.iter().cloned()).collect())
    }
}

impl Composer<'_> {
    pub(super) fn has_clips(&self, specs: Specs) -> bool {
        self.prim_specs(specs).any(|spec| spec.metadata.get("clips").is_some())
    }

    fn gather_parts(&mut self, node: &Node, named: &mut BTreeMap<Token, Vec<Part>>) {
        let (mut order, mut steps) = (List::new(), 0);
        let mut parts = Vec::new();
        for &spec in self.specs[node.specs.range()].iter().rev() {
            let metadata = &self.assets.layer(spec.layer)[spec.id].metadata;
            let to_stage =
                node.to_root.time.after(self.layer_offset(node.site.stack, spec.position));
            let sets = metadata.get("clips").and_then(Value::as_dictionary);
            let mut names = Vec::new();
            for (name, fields) in sets.into_iter().flat_map(Dictionary::iter) {
                let Some(fields) = fields.as_dictionary().cloned() else { continue };
                names.push(name.clone());
                parts.push((name, Part { fields, site: node.site, spec, to_stage, place: 0 }));
            }
            steps += order.edit(ListEdit::Add, names);
            if let Some(Value::TokenListOp(edits)) = metadata.get("clipSets") {
                steps += order.apply(edits, |name| Some(name.clone()));
            }
        }
        self.work += (steps + parts.len() * Self::ALLOCATION) as u64;
        let places: HashMap<Token, usize> = order.into_vec().into_iter().zip(0..).collect();
        for (name, part) in parts.into_iter().rev() {
            if let Some(&place) = places.get(name) {
                named.entry(name.clone()).or_default().push(Part { place, ..part });
            }
        }
    }

    fn build_clips(
        &mut self,
        name: &str,
        parts: &Parts,
        anchor: &Part,
    ) -> Result<Option<AnchoredClips>, UsdError> {
        let (layer, at) = (anchor.spec.layer, anchor.site.path);
        let prim = parts.field("primPath").and_then(|path| Path::parse(path.as_str()?));
        let prim = prim.filter(|path| !path.is_root() && path.property_name().is_none());
        let schedule = match parts.field("assetPaths").and_then(Value::as_tokens) {
            Some(assets) => parts.pairs("active").map(|active| Schedule {
                assets: assets.to_vec(),
                active,
                times: parts.pairs("times").unwrap_or_default(),
            }),
            None => self.expand_template(parts, anchor)?,
        };
        // An empty list is the way to switch a weaker layer's clips off.
        if schedule.as_ref().is_some_and(|it| it.assets.is_empty() || it.active.is_empty()) {
            return Ok(None);
        }
        let (Some(prim), Some(schedule)) = (prim, schedule.filter(Schedule::is_valid)) else {
            let cause = format_args!("the clip set `{name}` is incomplete or contradicts itself");
            self.warn(WarningKind::Invalid, layer, at, cause);
            return Ok(None);
        };
        self.spend((schedule.active.len() + schedule.times.len()) * Self::ALLOCATION)?;
        let mut load = |asset: &Token| {
            let loaded = self.load(layer, at, asset)?;
            Ok::<_, UsdError>(loaded.map(|id| self.assets.layer(id).clone()))
        };
        let clips = (schedule.active.iter())
            .map(|&(start, index)| Ok((start, load(&schedule.assets[index as usize])?)))
            .collect::<Result<_, UsdError>>()?;
        let manifest = parts.field("manifestAssetPath").and_then(Value::as_token);
        let manifest = match manifest.filter(|path| !path.is_empty()).map(load).transpose()? {
            // A manifest that cannot be read declares nothing.
            Some(None) => return Ok(None),
            manifest => manifest.flatten(),
        };
        let bridge = parts.field("interpolateMissingClipValues").and_then(Value::as_bool);
        let set = Arc::new(ClipSet::new(clips, schedule.times, manifest, bridge == Some(true)));
        let Part { site, spec, to_stage, .. } = *anchor;
        Ok(Some(AnchoredClips { site, position: spec.position, to_stage, prim, set }))
    }

    /// Lists the files that a template such as `cache.###.usd` or `cache.#.##.usd` finds.
    fn expand_template(
        &mut self,
        parts: &Parts,
        anchor: &Part,
    ) -> Result<Option<Schedule>, UsdError> {
        /// Times are stepped in this many parts, so that a stride of 0.1 lands on whole frames.
        const PARTS: f64 = 10_000.0;
        /// The steps charged for asking the file system.
        const LOOK_UP: usize = 10_000;

        let template =
            parts.field("templateAssetPath").and_then(|path| Template::parse(path.as_str()?));
        let range =
            ["templateStartTime", "templateEndTime", "templateStride"].map(|key| parts.number(key));
        let (Some(template), [Some(start), Some(end), Some(stride)]) = (template, range) else {
            return Ok(None);
        };
        let lead = parts.number("templateActiveOffset");
        let count = ((end * PARTS - start * PARTS) / (stride * PARTS)).floor() + 1.0;
        if !(stride > 0.0 && count >= 1.0 && lead.is_none_or(|lead| lead.abs() <= stride)) {
            return Ok(None);
        }
        self.spend((count as usize).saturating_mul(LOOK_UP))?;
        let knot = |time: f64| (time, time);
        let mut schedule = Schedule { assets: Vec::new(), active: Vec::new(), times: Vec::new() };
        schedule.times.extend(lead.map(|lead| knot(start - lead.abs())));
        for step in 0..count as usize {
            let time = (start * PARTS + step as f64 * (stride * PARTS)) / PARTS;
            let asset = template.at(time);
            let id = self.assets.resolve(anchor.spec.layer, &asset);
            let location = self.assets.location(id).clone();
            if self.assets.exists(&location) {
                let from = time + lead.unwrap_or(0.0);
                schedule.active.push((from, schedule.assets.len() as f64));
                schedule.times.push(knot(time));
                schedule.assets.push(asset);
            }
        }
        schedule.times.extend(lead.map(|lead| knot(end + lead.abs())));
        if schedule.assets.is_empty() {
            let cause = format_args!("no clip is found, from @{}@ on", template.at(start));
            self.warn(WarningKind::Layer, anchor.spec.layer, anchor.site.path, cause);
        }
        Ok(Some(schedule))
    }
}

impl Schedule {
    /// No two clips may start together, and time may jump only once at an instant.
    fn is_valid(&self) -> bool {
        let repeats = |pairs: &[(f64, f64)], most: usize| {
            let mut times: Vec<f64> = pairs.iter().map(|pair| pair.0).collect();
            times.sort_by(f64::total_cmp);
            times.chunk_by(|a, b| a == b).any(|run| run.len() > most)
        };
        self.active.iter().chain(&self.times).all(|(a, b)| a.is_finite() && b.is_finite())
            && self.active.iter().all(|(_, clip)| (0.0..self.assets.len() as f64).contains(clip))
            && !repeats(&self.active, 1)
            && !repeats(&self.times, 2)
    }
}

struct Template<'a> {
    before: &'a str,
    digits: usize,
    decimals: usize,
    after: &'a str,
}

impl<'a> Template<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let name = text.rfind('/').map_or(0, |slash| slash + 1);
        let (before, rest) = text.split_at(name + text[name..].find('#')?);
        let (pattern, after) = rest.split_at(rest.rfind('#')? + 1);
        let (whole, fraction) = pattern.split_once('.').unwrap_or((pattern, ""));
        let hashes = |group: &str| group.len() <= 255 && group.bytes().all(|byte| byte == b'#');
        let (digits, decimals) = (whole.len(), fraction.len());
        (hashes(whole) && hashes(fraction)).then_some(Self { before, digits, decimals, after })
    }

    fn at(&self, time: f64) -> Token {
        let Self { before, digits, decimals, after } = *self;
        let rounded = format!("{time:.decimals$}");
        let fraction = rounded.find('.').map_or("", |point| &rounded[point..]);
        format!("{before}{:0digits$}{fraction}{after}", time as i64).into()
    }
}
