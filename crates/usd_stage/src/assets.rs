//! Finding the layers of a stage, and reading each of them once.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{env, io};

use foldhash::{HashMap, HashSet};

use crate::layer::{Bytes, Format, Layer, Package};
use crate::location::Location;
use crate::{Limits, OpenOptions, Token, UsdError, UsdErrorKind};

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

/// The place of the root layer's folder in [`Assets::search`].
const ROOT_FOLDER: usize = 1;

struct Asset {
    location: Location,
    /// `None` until it is first read.
    layer: Option<Result<LayerId, UsdError>>,
}

/// The layers read so far, and the files that were asked for.
pub(crate) struct Assets<'a> {
    limits: &'a Limits,
    confine_to: Option<PathBuf>,
    /// Where a path that starts with neither `.` nor `/` is tried, after its own layer's folder.
    search: Vec<PathBuf>,
    pub(crate) layers: Vec<Arc<Layer>>,
    locations: Vec<Location>,
    known: Vec<Asset>,
    ids: HashMap<Location, AssetId>,
    resolved: HashMap<(LayerId, Token), AssetId>,
    packages: HashMap<Location, Result<Rc<Package>, UsdError>>,
    bytes_read: u64,
    pub(crate) files: Vec<PathBuf>,
    listed: HashSet<PathBuf>,
    /// The first asset that no search but the one beside the root layer finds.
    pub(crate) beside_root: Option<Token>,
}

impl<'a> Assets<'a> {
    /// Reads the root layer, from `bytes` if they are given and otherwise from `path`.
    pub(crate) fn new(
        path: &Path,
        bytes: Option<Bytes>,
        options: &'a OpenOptions,
    ) -> Result<Self, UsdError> {
        let root = Location::of_file(path);
        let real = |folder: &PathBuf| {
            let real = folder.canonicalize().and_then(|real| match real.is_dir() {
                true => Ok(real),
                false => Err(io::ErrorKind::NotADirectory.into()),
            });
            real.map_err(|io| UsdError::new(folder.display().to_string(), io))
        };
        let mut search = vec![PathBuf::from("."), root.folder().to_owned()];
        search.extend(env::var_os("PXR_AR_DEFAULT_SEARCH_PATH").iter().flat_map(env::split_paths));
        let mut assets = Self {
            limits: &options.limits,
            confine_to: options.confine_to.as_ref().map(real).transpose()?,
            search,
            layers: Vec::new(),
            locations: Vec::new(),
            known: Vec::new(),
            ids: HashMap::default(),
            resolved: HashMap::default(),
            packages: HashMap::default(),
            bytes_read: 0,
            files: Vec::new(),
            listed: HashSet::default(),
            beside_root: None,
        };
        let bytes = match bytes {
            Some(bytes) => bytes,
            None => {
                assets.list(&root.file);
                Bytes::read(path, assets.limits)?
            }
        };
        let layer = assets.parse(&root, &path.display().to_string(), bytes)?;
        let root = assets.id(root);
        assets.known[root.0].layer = Some(Ok(layer));
        Ok(assets)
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
        let asset = asset.split_once(":SDF_FORMAT_ARGS:").map_or(asset.as_str(), |(path, _)| path);
        let anchor = self.locations[from.index()].clone();
        let mut found = anchor.sibling(asset);
        let anchored = asset.starts_with("./") || asset.starts_with("../");
        if !anchored && Path::new(asset).is_relative() && !self.exists(&found) {
            found = self.search_for(asset, &anchor).unwrap_or(found);
        }
        let id = self.id(found);
        self.resolved.insert(key, id);
        id
    }

    /// Looks for an asset that is not beside the layer at `anchor`.
    fn search_for(&mut self, asset: &str, anchor: &Location) -> Option<Location> {
        let packaged = anchor.package().and_then(|package| {
            Some(package.entry(self.package(&package).ok()?.root_layer()).sibling(asset))
        });
        if let Some(packaged) = packaged.filter(|packaged| self.exists(packaged)) {
            return Some(packaged);
        }
        let mut places: Vec<_> =
            self.search.iter().map(|folder| Location::in_folder(folder, asset)).zip(0..).collect();
        places.retain(|(place, _)| self.exists(place));
        if let [(_, ROOT_FOLDER)] = places[..] {
            self.beside_root.get_or_insert_with(|| asset.into());
        }
        places.into_iter().next().map(|(place, _)| place)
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
        match (location.package(), location.entries.last()) {
            (Some(package), Some(entry)) => {
                self.package(&package).is_ok_and(|package| package.contains(entry))
            }
            _ => location.file.is_file() && self.check_confined(&location.file).is_ok(),
        }
    }

    /// Returns the layer at `asset`, or the root layer of the package there.
    pub(crate) fn load(&mut self, asset: AssetId) -> Result<LayerId, UsdError> {
        if let Some(layer) = &self.known[asset.0].layer {
            return layer.clone();
        }
        let location = self.location(asset).clone();
        let layer = self.read(&location);
        let layer = layer.and_then(|bytes| self.parse(&location, &location.to_string(), bytes));
        self.known[asset.0].layer.insert(layer).clone()
    }

    fn parse(&mut self, at: &Location, name: &str, bytes: Bytes) -> Result<LayerId, UsdError> {
        if matches!(Format::of(&bytes), Some(Format::Package)) {
            let package = Rc::new(Package::open(name, bytes, self.limits)?);
            let root = self.id(at.entry(package.root_layer()));
            self.packages.insert(at.clone(), Ok(package));
            return self.load(root);
        }
        self.layers.push(Arc::new(Layer::parse(name, bytes, self.limits)?));
        self.locations.push(at.clone());
        Ok(LayerId(self.layers.len() as u32 - 1))
    }

    fn package(&mut self, location: &Location) -> Result<Rc<Package>, UsdError> {
        if let Some(known) = self.packages.get(location) {
            return known.clone();
        }
        let open = |bytes| Package::open(&location.to_string(), bytes, self.limits).map(Rc::new);
        let package = self.read(location).and_then(open);
        self.packages.insert(location.clone(), package.clone());
        package
    }

    fn read(&mut self, location: &Location) -> Result<Bytes, UsdError> {
        let over = |limit, value| {
            UsdError::new(location.to_string(), UsdErrorKind::Limit { limit, value })
        };
        if location.entries.len() > self.limits.value_nesting.into() {
            return Err(over("value_nesting", self.limits.value_nesting.into()));
        }
        let bytes = match (location.package(), location.entries.last()) {
            (Some(package), Some(entry)) => self.package(&package)?.read(entry, self.limits)?,
            _ => {
                self.check_confined(&location.file)
                    .map_err(|kind| UsdError::new(location.to_string(), kind))?;
                self.list(&location.file);
                Bytes::read(&location.file, self.limits)?
            }
        };
        self.bytes_read += bytes.len() as u64;
        if self.bytes_read > self.limits.stage_bytes {
            return Err(over("stage_bytes", self.limits.stage_bytes));
        }
        Ok(bytes)
    }

    /// Judges a missing file by its nearest folder, so that the answer does not tell whether a file
    /// outside exists.
    fn check_confined(&self, file: &Path) -> io::Result<()> {
        let Some(folder) = &self.confine_to else { return Ok(()) };
        let real = file.ancestors().find_map(|path| path.canonicalize().ok());
        if real.is_some_and(|real| real.starts_with(folder)) {
            return Ok(());
        }
        let cause = format!("outside {}, to which assets are confined", folder.display());
        Err(io::Error::new(io::ErrorKind::PermissionDenied, cause))
    }

    fn list(&mut self, file: &Path) {
        if self.listed.insert(file.to_owned()) {
            self.files.push(file.to_owned());
        }
    }
}
