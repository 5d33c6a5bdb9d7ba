//! Following asset paths through all the layers that they lead to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::mentions::{Mention, Mentions, Role};
use super::series::Series;
use crate::identity::real;
use crate::layer::{Format, Layer};
use crate::location::Location;
use crate::resolver::{Resolver, Scope};
use crate::{Dictionary, FileWatch};

/// An asset value with one of these extensions is read as a layer too.
const LAYERS: [&str; 5] = ["usd", "usda", "usdc", "usdz", "mtlx"];
/// The most spellings of one folder under which a layer is followed. A link to a folder above
/// itself offers no end of them.
const MOST_SPELLINGS: usize = 8;

pub(super) struct Survey<'a> {
    /// Its watch gathers the files.
    resolver: Resolver<&'a mut FileWatch>,
    /// The root layer's expression variables.
    variables: Dictionary,
    /// In order, so that the layers of one package come together.
    waiting: BTreeSet<Location>,
    seen: HashSet<Location>,
    spellings: HashMap<Location, usize>,
    /// By the real place of the layer.
    mentions: HashMap<Location, Rc<Mentions>>,
    /// The names in each folder that has a series.
    listings: HashMap<PathBuf, BTreeSet<String>>,
    series: Vec<Series>,
    /// The paths of the `series`.
    patterns: HashSet<(PathBuf, Role)>,
}

impl<'a> Survey<'a> {
    /// Adds to `files` all that the `loaded` layers name, the root being first.
    pub(super) fn run<'l>(
        scope: Scope,
        files: &'a mut FileWatch,
        loaded: impl Iterator<Item = (&'l Location, &'l Arc<Layer>)>,
    ) -> Vec<Series> {
        let mut loaded = loaded.peekable();
        let mut survey = Self {
            resolver: Resolver::new(scope, files),
            variables: loaded.peek().map(|(_, root)| Mentions::variables(root)).unwrap_or_default(),
            waiting: BTreeSet::new(),
            seen: HashSet::default(),
            spellings: HashMap::default(),
            mentions: HashMap::default(),
            listings: HashMap::default(),
            series: Vec::new(),
            patterns: HashSet::default(),
        };
        for (location, layer) in loaded {
            let mentions = Mentions::of_layer(layer, &survey.variables);
            survey.mentions.insert(location.real(), Rc::new(mentions));
            survey.enqueue(location.clone());
        }
        while let Some(location) = survey.waiting.pop_first() {
            survey.visit(&location);
        }
        survey.series
    }

    fn enqueue(&mut self, layer: Location) {
        if !self.seen.insert(layer.clone()) {
            return;
        }
        let file = real(layer.folder()).join(layer.file.file_name().unwrap_or_default());
        let spellings = self.spellings.entry(Location { file, ..layer.clone() }).or_default();
        *spellings += 1;
        if *spellings <= MOST_SPELLINGS {
            self.waiting.insert(layer);
        }
    }

    fn visit(&mut self, layer: &Location) {
        self.resolver.unmount_all_but(&layer.file);
        let real = layer.real();
        let known = self.mentions.get(&real).cloned();
        let Some(mentions) = known.or_else(|| self.read(layer).map(Rc::new)) else { return };
        // Opened without its links, the same layer names other files.
        for anchor in [layer, &real].into_iter().take(if real == *layer { 1 } else { 2 }) {
            mentions.iter().for_each(|mention| self.follow(anchor, mention));
        }
        self.mentions.insert(real, mentions);
    }

    fn read(&mut self, layer: &Location) -> Option<Mentions> {
        if self.resolver.is_spent() {
            return None;
        }
        let (name, bytes) = (layer.to_string(), self.resolver.read(layer).ok()?);
        if Format::of(&bytes) == Some(Format::Package) {
            let package = self.resolver.mount(layer, &name, bytes).ok()?;
            self.enqueue(layer.entry(package.root_layer()));
            return None;
        }
        Some(match Layer::parse(&name, bytes.clone(), &self.resolver.scope.limits) {
            Ok(parsed) => Mentions::of_layer(&parsed, &self.variables),
            Err(_) if bytes.contains(&0) => Mentions::default(),
            Err(_) if layer.has_extension("mtlx") => {
                Mentions::of_materialx(&String::from_utf8_lossy(&bytes))
            }
            Err(_) => Mentions::of_broken_text(&String::from_utf8_lossy(&bytes)),
        })
    }

    fn follow(&mut self, anchor: &Location, Mention { asset, role }: &Mention) {
        let found = self.resolver.resolve(anchor, asset);
        self.add(found, *role);
        if Series::is_meant(asset, *role) {
            let mut places = self.resolver.scope.searched(asset);
            places.push(anchor.sibling(asset));
            places.retain(|place| self.patterns.insert((place.file.clone(), *role)));
            for series in places.iter().filter_map(|place| Series::at(&place.file, *role)) {
                for file in self.members(&series) {
                    self.add(Location { file, entries: Vec::new() }, *role);
                }
                self.series.push(series);
            }
        }
    }

    fn add(&mut self, location: Location, role: Role) {
        self.resolver.watch.add(&location.file);
        if role != Role::Value || LAYERS.iter().any(|it| location.has_extension(it)) {
            self.enqueue(location);
        }
    }

    fn members(&mut self, series: &Series) -> Vec<PathBuf> {
        self.resolver.watch.add(series.folder());
        let names = self.listings.entry(series.folder().to_owned());
        series.members(names.or_insert_with_key(|folder| list(folder))).collect()
    }
}

fn list(folder: &Path) -> BTreeSet<String> {
    let entries = folder.read_dir().into_iter().flatten().map_while(Result::ok);
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
