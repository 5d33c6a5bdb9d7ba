//! A composed stage.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use crate::assets::{Assets, LayerId};
use crate::compose::{Composer, PathId, Paths, Tree};
use crate::layer::{Bytes, Layer};
use crate::location::Location;
use crate::named::NamedFiles;
use crate::usdz::Package;
use crate::{
    Dictionary, FileWatch, OpenOptions, Prim, Token, UsdError, Value, Warning, WarningKind, offset,
};

/// A root layer composed with everything that it brings in.
///
/// A stage never changes, and holds no file open. To see a change on disk, open it again.
pub struct Stage {
    pub(crate) layers: Vec<Arc<Layer>>,
    /// The root layer and its sublayers, strongest first.
    pub(crate) root_stack: Vec<LayerId>,
    pub(crate) options: OpenOptions,
    pub(crate) paths: Paths,
    pub(crate) tree: Tree,
    /// `/`, then the prims that a traversal lists, in its order, then the others.
    pub(crate) places: Vec<Place>,
    /// The children of each place, as indices of `places`.
    pub(crate) children: Vec<u32>,
    listed: usize,
    /// The record at each path. Most callers only traverse, so it is built on first use.
    by_path: OnceLock<HashMap<PathId, u32>>,
    root: Location,
    files: Vec<PathBuf>,
    pub(crate) named: NamedFiles,
    /// Kept so that a texture in one is read from the same bytes as the layers.
    pub(crate) packages: Vec<(Location, Arc<Package>)>,
    beside_root: Option<Token>,
    warnings: Vec<Warning>,
}

/// One appearance of a record. A record below an instance has one for each instance.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) record: u32,
    pub(crate) parent: u32,
    /// Where its children start in [`Stage::children`].
    pub(crate) children: u32,
    pub(crate) proxy: bool,
}

impl Stage {
    /// Opens a USD file of any of the three formats, with the default options. A path such as
    /// `a.usdz[parts/b.usda]` opens a layer in a package.
    ///
    /// It takes time in proportion to the layers' size and to the number of prims.
    ///
    /// # Errors
    /// The file cannot be read, its arcs or sublayers form a loop, or it passes one of the
    /// [`Limits`](crate::Limits). A fault in any other layer is one of the
    /// [`warnings`](Self::warnings).
    pub fn open(path: impl AsRef<std::path::Path>) -> Result<Self, UsdError> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// Opens a USD file with the given options. To learn when its files change, use
    /// [`open_watched`](Self::open_watched).
    ///
    /// # Errors
    /// As [`open`](Self::open); or the folder to confine assets to does not exist.
    pub fn open_with(
        path: impl AsRef<std::path::Path>,
        options: &OpenOptions,
    ) -> Result<Self, UsdError> {
        Self::open_watched(path, options).0
    }

    /// As [`open_with`](Self::open_with), with a watch on each file that it read or looked for.
    /// That tells when to open it again, even after a failure.
    pub fn open_watched(
        path: impl AsRef<std::path::Path>,
        options: &OpenOptions,
    ) -> (Result<Self, UsdError>, FileWatch) {
        let mut watch = FileWatch::default();
        let assets = Assets::new(path.as_ref(), None, options, None, &mut watch);
        (assets.and_then(|assets| Self::compose(assets, options)), watch)
    }

    /// Opens `bytes` as if they were the file at `location`, which need not exist. Errors name it,
    /// and relative asset paths start from its folder.
    ///
    /// # Errors
    /// As [`open_with`](Self::open_with).
    pub fn from_bytes(
        bytes: impl Into<Vec<u8>>,
        location: impl AsRef<std::path::Path>,
        options: &OpenOptions,
    ) -> Result<Self, UsdError> {
        let (bytes, mut watch) = (Bytes::from(bytes.into()), FileWatch::default());
        Self::compose(
            Assets::new(location.as_ref(), Some(bytes), options, None, &mut watch)?,
            options,
        )
    }

    pub(crate) fn compose(assets: Assets<'_>, options: &OpenOptions) -> Result<Self, UsdError> {
        let mut composer = Composer::new(assets, options);
        let tree = composer.compose()?;
        let (mut places, mut children) = (Vec::<Place>::new(), vec![0]);
        let mut listed = 0;
        // Each waiting place comes with its slot in `children`.
        let mut waiting = vec![(0, Place { record: 0, parent: 0, children: 0, proxy: false })];
        let mut unlisted = Vec::new();
        for listing in [true, false] {
            while let Some((slot, place)) = waiting.pop() {
                let record = &tree.records[place.record as usize];
                if listing && !record.is_concrete() {
                    unlisted.push((slot, place));
                    continue;
                }
                let (parent, first) = (places.len() as u32, children.len());
                children[slot] = parent;
                places.push(Place { children: first as u32, ..place });
                children.resize(first + record.children.len(), 0);
                composer.check("prims", children.len() - 1, options.limits.prims)?;
                let proxy = place.proxy || record.prototype.is_some();
                let below = record.children.clone().map(|record| Place {
                    record,
                    parent,
                    children: 0,
                    proxy,
                });
                waiting.extend((first..children.len()).zip(below).rev());
            }
            if listing {
                listed = places.len();
                std::mem::swap(&mut waiting, &mut unlisted);
            }
        }
        let root_stack = composer.root_stack();
        let Composer { assets, paths, mut warnings, .. } = composer;
        let Assets { resolver, root, layers, locations, .. } = assets;
        let packages = resolver.mounted();
        for damage in resolver.damage {
            warnings.add(WarningKind::Damaged, format!("{damage}; it is read as it stands"));
        }
        Ok(Self {
            layers,
            root_stack,
            options: options.clone(),
            paths,
            tree,
            places,
            children,
            listed,
            by_path: OnceLock::new(),
            root,
            files: resolver.files,
            named: NamedFiles::new(resolver.scope, locations),
            packages,
            beside_root: resolver.beside_root,
            warnings: warnings.into_list(),
        })
    }

    /// Returns `/`, the parent of the root prims.
    pub fn root(&self) -> Prim<'_> {
        Prim::new(self, 0)
    }

    /// Returns the prims that are active, defined and not in a class, depth first in authored order.
    /// Those below instances are included, and `/` is not.
    pub fn prims(&self) -> impl ExactSizeIterator<Item = Prim<'_>> + DoubleEndedIterator + Clone {
        (1..self.listed as u32).map(|index| Prim::new(self, index))
    }

    /// Returns the number of [`prims`](Self::prims).
    pub fn prim_count(&self) -> usize {
        self.listed - 1
    }

    /// Returns the prim whose [`index`](Prim::index) is `index`.
    pub fn prim_at(&self, index: usize) -> Option<Prim<'_>> {
        (index < self.places.len()).then(|| Prim::new(self, index as u32))
    }

    /// Returns the prim at an absolute path, in time linear in the path, even if it is inactive, an
    /// `over` or a class: see [`Prim::is_listed`].
    pub fn prim(&self, path: &str) -> Option<Prim<'_>> {
        let mut names = path.strip_prefix('/')?.split_terminator('/');
        names.try_fold(self.root(), |prim, name| prim.child(name))
    }

    /// Returns the root layer's metadata, such as `upAxis` and `metersPerUnit`. As in Pixar, that
    /// of other layers plays no part.
    pub fn metadata(&self) -> &Dictionary {
        self.layers[LayerId::ROOT.index()].metadata()
    }

    /// Returns the time code at which the animation starts, or 0.
    pub fn start_time(&self) -> f64 {
        self.time(["startTimeCode", "startFrame"])
    }

    /// Returns the time code at which the animation ends, or 0.
    pub fn end_time(&self) -> f64 {
        self.time(["endTimeCode", "endFrame"])
    }

    /// Returns `timeCodesPerSecond`, or else `framesPerSecond`, or else 24.
    pub fn time_codes_per_second(&self) -> f64 {
        offset::time_codes_per_second(&self.layers[LayerId::ROOT.index()])
    }

    /// Returns the absolute path of each file that was read or found wanting, the root layer first.
    /// A root layer that was given as bytes is not among them. Before you write a file, ask
    /// [`names_file`](Self::names_file), which knows of textures and unloaded layers too.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Returns whether the stage names the file at `path`, so that writing there would change it.
    ///
    /// That goes for its layers and their packages, and for whatever any asset path in them leads
    /// to, be it unloaded, unselected, broken or missing; and so on through the layers among those.
    /// Files are compared by identity, whatever their spelling and links.
    ///
    /// The first call reads the layers that the stage did not, up to
    /// [`stage_bytes`](crate::Limits::stage_bytes), for their asset paths alone. It leaves
    /// [`confine_to`](OpenOptions::confine_to) only if there is a file at `path` to be lost. Later
    /// calls cost two `stat`s a named file, until one of them changes.
    pub fn names_file(&self, path: impl AsRef<std::path::Path>) -> bool {
        self.named.contains(path.as_ref(), &self.layers, &self.files)
    }

    /// Returns the asset path by which a layer saved at `layer` finds this stage's root layer, or
    /// `None` if no asset path can spell its name.
    ///
    /// It is relative, so that the two can move together, unless that would lead astray when the
    /// layer is opened with its symbolic links followed.
    pub fn asset_path_from(&self, layer: impl AsRef<std::path::Path>) -> Option<String> {
        self.root.asset_path_from(&Location::of_file(layer.as_ref()))
    }

    /// Returns an asset path that was found only by the search beside the root layer. A layer in
    /// another folder that brings this stage in would lack it.
    pub fn found_beside_root(&self) -> Option<&str> {
        self.beside_root.as_deref()
    }

    /// Returns what the stage had to leave out.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn time(&self, keys: [&str; 2]) -> f64 {
        keys.iter().find_map(|key| self.metadata().get(key).and_then(Value::as_f64)).unwrap_or(0.0)
    }

    pub(crate) fn record_at(&self, path: PathId) -> Option<u32> {
        let index = || self.tree.records.iter().map(|record| record.path).zip(0..).collect();
        self.by_path.get_or_init(index).get(&path).copied()
    }
}

impl fmt::Debug for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut stage = f.debug_struct("Stage");
        stage.field("root_layer", &self.layers[LayerId::ROOT.index()].name());
        stage.field("prims", &self.prim_count()).field("warnings", &self.warnings).finish()
    }
}
