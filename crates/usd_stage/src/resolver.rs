//! From an asset path to its bytes: the search, packages and confinement.

use std::borrow::BorrowMut;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use foldhash::{HashMap, HashSet};

use crate::identity::absolute;
use crate::layer::{Bytes, Package};
use crate::location::{Location, without_arguments};
use crate::{FileWatch, Limits, OpenOptions, Token, UsdError, UsdErrorKind};

/// The place of the root layer's folder in [`Scope::search`].
const ROOT_FOLDER: usize = 1;

/// Where the assets of one stage may be, as of the time when it was opened.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) limits: Limits,
    pub(crate) confine_to: Option<PathBuf>,
    /// Where a path that starts with neither `.` nor `/` is tried, after its own layer's folder.
    search: Vec<PathBuf>,
}

impl Scope {
    pub(crate) fn new(root: &Location, options: &OpenOptions) -> Result<Self, UsdError> {
        let real = |folder: &PathBuf| {
            let real = folder.canonicalize().and_then(|real| match real.is_dir() {
                true => Ok(real),
                false => Err(io::ErrorKind::NotADirectory.into()),
            });
            real.map_err(|io| UsdError::new(folder.display().to_string(), io))
        };
        let mut search = vec![PathBuf::from("."), root.folder().to_owned()];
        search.extend(env::var_os("PXR_AR_DEFAULT_SEARCH_PATH").iter().flat_map(env::split_paths));
        Ok(Self {
            limits: options.limits.clone(),
            confine_to: options.confine_to.as_ref().map(real).transpose()?,
            search: search.iter().map(|folder| absolute(&Path::new(".").join(folder))).collect(),
        })
    }

    /// Returns the places on disk where `asset` is tried if it is not beside its layer.
    pub(crate) fn searched(&self, asset: &str) -> Vec<Location> {
        let folders = self.search.iter().filter(|_| is_searched(asset));
        folders.map(|folder| Location::in_folder(folder, asset)).collect()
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
}

fn is_searched(asset: &str) -> bool {
    !asset.starts_with("./") && !asset.starts_with("../") && Path::new(asset).is_relative()
}

/// Finds and reads assets, and keeps an account of the files that it touched in the
/// [`FileWatch`] that `W` is or borrows.
pub(crate) struct Resolver<W> {
    pub(crate) scope: Scope,
    pub(crate) watch: W,
    packages: HashMap<Location, Result<Arc<Package>, UsdError>>,
    bytes_read: u64,
    /// The files that were read or found wanting, in that order.
    pub(crate) files: Vec<PathBuf>,
    listed: HashSet<PathBuf>,
    /// What is wrong with the packages that were read all the same.
    pub(crate) damage: Vec<UsdError>,
    /// The first asset that no search but the one beside the root layer finds.
    pub(crate) beside_root: Option<Token>,
}

impl<W: BorrowMut<FileWatch>> Resolver<W> {
    pub(crate) fn new(scope: Scope, watch: W) -> Self {
        Self {
            scope,
            watch,
            packages: HashMap::default(),
            bytes_read: 0,
            files: Vec::new(),
            listed: HashSet::default(),
            damage: Vec::new(),
            beside_root: None,
        }
    }

    /// Returns where `asset`, authored in the layer at `anchor`, is; or where it was first expected.
    pub(crate) fn resolve(&mut self, anchor: &Location, asset: &str) -> Location {
        let asset = without_arguments(asset);
        let sibling = anchor.sibling(asset);
        if !is_searched(asset) || self.exists(&sibling) {
            return sibling;
        }
        self.search_for(asset, anchor).unwrap_or(sibling)
    }

    fn search_for(&mut self, asset: &str, anchor: &Location) -> Option<Location> {
        let packaged = anchor.package().and_then(|package| {
            Some(package.entry(self.package(&package).ok()?.root_layer()).sibling(asset))
        });
        if let Some(packaged) = packaged.filter(|packaged| self.exists(packaged)) {
            return Some(packaged);
        }
        let mut places: Vec<_> = self.scope.searched(asset).into_iter().zip(0..).collect();
        places.retain(|(place, _)| self.exists(place));
        if let [(_, ROOT_FOLDER)] = places[..] {
            self.beside_root.get_or_insert_with(|| asset.into());
        }
        places.into_iter().next().map(|(place, _)| place)
    }

    pub(crate) fn exists(&mut self, location: &Location) -> bool {
        if let (Some(package), Some(entry)) = (location.package(), location.entries.last()) {
            return self.package(&package).is_ok_and(|package| package.contains(entry));
        }
        let file = &location.file;
        self.watch.borrow_mut().add(file);
        let exists = file.is_file() && self.scope.check_confined(file).is_ok();
        if !exists {
            let missing = io::Error::new(io::ErrorKind::NotFound, "it is not found");
            self.watch.borrow_mut().blame(file, UsdError::new(location.to_string(), missing));
        }
        exists
    }

    pub(crate) fn read(&mut self, location: &Location) -> Result<Bytes, UsdError> {
        let over = |limit, value| {
            UsdError::new(location.to_string(), UsdErrorKind::Limit { limit, value })
        };
        let Limits { value_nesting, stage_bytes, .. } = self.scope.limits;
        if location.entries.len() > value_nesting.into() {
            return Err(over("value_nesting", value_nesting.into()));
        }
        let bytes = match (location.package(), location.entries.last()) {
            (Some(package), Some(entry)) => {
                let package = self.package(&package)?;
                let bytes = package.read(entry, &self.scope.limits)?;
                self.damage.extend(package.check_entry(entry, &bytes).err());
                bytes
            }
            _ => {
                self.watch.borrow_mut().add(&location.file);
                (self.scope.check_confined(&location.file))
                    .map_err(|kind| UsdError::new(location.to_string(), kind))?;
                self.list(&location.file);
                Bytes::read(&location.file, &self.scope.limits)?
            }
        };
        self.bytes_read += bytes.len() as u64;
        if self.is_spent() {
            return Err(over("stage_bytes", stage_bytes));
        }
        Ok(bytes)
    }

    /// Returns whether more has been read than a stage may hold.
    pub(crate) fn is_spent(&self) -> bool {
        self.bytes_read > self.scope.limits.stage_bytes
    }

    /// Takes `bytes` as the package at `at`, from which entries are then read.
    pub(crate) fn mount(
        &mut self,
        at: &Location,
        name: &str,
        bytes: Bytes,
    ) -> Result<Arc<Package>, UsdError> {
        let package = Arc::new(Package::open(name, bytes, &self.scope.limits)?);
        if let Err(damage) = package.check_directory() {
            self.blame(at, &damage);
            self.damage.push(damage);
        }
        self.packages.insert(at.clone(), Ok(package.clone()));
        Ok(package)
    }

    /// Returns the packages that were read.
    pub(crate) fn mounted(&self) -> Vec<(Location, Arc<Package>)> {
        self.packages.iter().filter_map(|(at, it)| Some((at.clone(), it.clone().ok()?))).collect()
    }

    /// Takes over what another resolver [`mounted`](Self::mounted).
    pub(crate) fn remount(&mut self, packages: &[(Location, Arc<Package>)]) {
        self.packages.extend(packages.iter().map(|(at, it)| (at.clone(), Ok(it.clone()))));
    }

    /// Frees the packages but those in `file`.
    pub(crate) fn unmount_all_but(&mut self, file: &Path) {
        self.packages.retain(|package, _| package.file == file);
    }

    pub(crate) fn list(&mut self, file: &Path) {
        self.watch.borrow_mut().add(file);
        if self.listed.insert(file.to_owned()) {
            self.files.push(file.to_owned());
        }
    }

    fn package(&mut self, location: &Location) -> Result<Arc<Package>, UsdError> {
        if let Some(known) = self.packages.get(location) {
            return known.clone();
        }
        let bytes = self.read(location);
        bytes.and_then(|bytes| self.mount(location, &location.to_string(), bytes)).inspect_err(
            |error| {
                self.blame(location, error);
                self.packages.insert(location.clone(), Err(error.clone()));
            },
        )
    }

    /// Holds `fault` against the file at `location`, unless that is a package with no such entry.
    pub(crate) fn blame(&mut self, location: &Location, fault: &UsdError) {
        if location.entries.is_empty() || !matches!(fault.kind(), UsdErrorKind::Io(_)) {
            self.watch.borrow_mut().blame(&location.file, fault.clone());
        }
    }
}
