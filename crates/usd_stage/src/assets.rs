//! The layers of a stage, each read once.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::identity::absolute;
use crate::layer::{Bytes, Format, Layer};
use crate::location::Location;
use crate::resolver::{Resolver, Scope};
use crate::{FileWatch, OpenOptions, Stage, Token, UsdError};

/// A layer's place in the stage's list of layers. The root layer is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerId(u32);

impl LayerId {
    pub(crate) const ROOT: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place that a layer is expected at. Spellings of one place have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct AssetId(usize);

struct Asset {
    location: Location,
    /// `None` until it is first read.
    layer: Option<Result<LayerId, UsdError>>,
}

/// The layer that is a [`Draft`](crate::draft::Draft).
#[derive(Clone, Copy)]
pub(crate) enum Drafted {
    Root,
    Session(LayerId),
}

impl Drafted {
    pub(crate) fn session(self) -> Option<LayerId> {
        if let Self::Session(layer) = self { Some(layer) } else { None }
    }

    pub(crate) fn layer(self) -> LayerId {
        self.session().unwrap_or(LayerId::ROOT)
    }
}

/// The layers read so far, and the places that were asked for.
pub(crate) struct Assets<'a> {
    pub(crate) resolver: Resolver<&'a mut FileWatch>,
    /// What the caller opened, which may be the package around the root layer.
    pub(crate) root: Location,
    pub(crate) layers: Vec<Arc<Layer>>,
    /// Of each of the `layers`.
    pub(crate) locations: Vec<Location>,
    pub(crate) drafted: Option<Drafted>,
    /// The layers of an earlier stage, which are not read again.
    earlier: HashMap<&'a Location, &'a Arc<Layer>>,
    known: Vec<Asset>,
    ids: HashMap<Location, AssetId>,
    resolved: HashMap<(LayerId, Token), AssetId>,
}

impl<'a> Assets<'a> {
    /// Reads the root layer, from `bytes` if they are given and otherwise from `path`.
    pub(crate) fn new(
        path: &Path,
        bytes: Option<Bytes>,
        options: &OpenOptions,
        earlier: Option<&'a Stage>,
        watch: &'a mut FileWatch,
    ) -> Result<Self, UsdError> {
        let root = if bytes.is_some() { Location::of_file(path) } else { Location::of_root(path) };
        let mut assets = Self {
            resolver: Resolver::new(Scope::new(&root, options)?, watch),
            root: root.clone(),
            layers: Vec::new(),
            locations: Vec::new(),
            drafted: None,
            earlier: HashMap::default(),
            known: Vec::new(),
            ids: HashMap::default(),
            resolved: HashMap::default(),
        };
        if let Some(stage) = earlier {
            assets.resolver.remount(&stage.packages);
            // Backwards, since a session layer comes after the root layer, and has its location.
            assets.earlier.extend(stage.named.locations.iter().zip(&stage.layers).rev());
        }
        let name = path.display().to_string();
        let layer = match (bytes, earlier) {
            (Some(bytes), _) => assets.parse(&root, &name, bytes)?,
            (None, Some(stage)) => assets.reuse(&stage.named.locations[0], stage.layers[0].clone()),
            (None, None) => {
                let bytes = assets.read_root(path, &root)?;
                assets.parse(&root, &name, bytes)?
            }
        };
        let root = assets.id(root);
        assets.known[root.0].layer = Some(Ok(layer));
        Ok(assets)
    }

    /// Adds a layer whose asset paths start from the folder of the root layer's file.
    pub(crate) fn add_session(&mut self, bytes: Bytes) -> Result<LayerId, UsdError> {
        let name = self.layers[0].name().to_owned();
        self.parse(&Location::of_file(&self.root.file), &name, bytes)
    }

    fn reuse(&mut self, at: &Location, layer: Arc<Layer>) -> LayerId {
        self.resolver.list(&at.file);
        self.add(at, layer)
    }

    fn add(&mut self, at: &Location, layer: Arc<Layer>) -> LayerId {
        self.layers.push(layer);
        self.locations.push(at.clone());
        LayerId(self.layers.len() as u32 - 1)
    }

    /// The caller's own file is not confined.
    fn read_root(&mut self, path: &Path, root: &Location) -> Result<Bytes, UsdError> {
        let resolver = &mut self.resolver;
        // A link in the path may come to lead elsewhere.
        resolver.watch.add(&absolute(path));
        resolver.list(&root.file);
        let file = Location::of_file(&root.file);
        // Errors name the file as the caller did, if that was its whole name.
        let spelt = if file == Location::of_file(path) { path } else { &file.file };
        let bytes = Bytes::read(spelt, &resolver.scope.limits)?;
        if root.entries.is_empty() {
            return Ok(bytes);
        }
        resolver.mount(&file, &file.to_string(), bytes)?;
        resolver.read(root)
    }

    pub(crate) fn layer(&self, id: LayerId) -> &Arc<Layer> {
        &self.layers[id.index()]
    }

    /// Returns where `asset`, authored in `from`, is; or where it was first expected.
    pub(crate) fn resolve(&mut self, from: LayerId, asset: &Token) -> AssetId {
        let key = (from, asset.clone());
        if let Some(&id) = self.resolved.get(&key) {
            return id;
        }
        let found = self.resolver.resolve(&self.locations[from.index()], asset);
        let id = self.id(found);
        self.resolved.insert(key, id);
        id
    }

    fn id(&mut self, location: Location) -> AssetId {
        *self.ids.entry(location).or_insert_with_key(|location| {
            self.known.push(Asset { location: location.clone(), layer: None });
            AssetId(self.known.len() - 1)
        })
    }

    pub(crate) fn location(&self, asset: AssetId) -> &Location {
        &self.known[asset.0].location
    }

    pub(crate) fn exists(&mut self, location: &Location) -> bool {
        self.resolver.exists(location)
    }

    /// Returns the layer at `asset`, or the root layer of the package there.
    pub(crate) fn load(&mut self, asset: AssetId) -> Result<LayerId, UsdError> {
        if let Some(layer) = &self.known[asset.0].layer {
            return layer.clone();
        }
        let location = self.location(asset).clone();
        let layer = match self.earlier.get(&location) {
            Some(&layer) => Ok(self.reuse(&location, layer.clone())),
            None => (self.resolver.read(&location))
                .and_then(|bytes| self.parse(&location, &location.to_string(), bytes))
                .inspect_err(|fault| self.resolver.blame(&location, fault)),
        };
        self.known[asset.0].layer.insert(layer).clone()
    }

    fn parse(&mut self, at: &Location, name: &str, bytes: Bytes) -> Result<LayerId, UsdError> {
        if matches!(Format::of(&bytes), Some(Format::Package)) {
            let package = self.resolver.mount(at, name, bytes)?;
            let root = self.id(at.entry(package.root_layer()));
            return self.load(root);
        }
        let layer = Layer::parse(name, bytes, &self.resolver.scope.limits)?;
        Ok(self.add(at, Arc::new(layer)))
    }
}
