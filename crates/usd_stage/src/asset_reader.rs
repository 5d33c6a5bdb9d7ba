//! The files that a stage's attributes name, such as textures.

use std::fmt;

use crate::assets::LayerId;
use crate::location::Location;
use crate::resolver::Resolver;
use crate::{Attribute, FileWatch, Stage, UsdError};

/// Finds and reads the files that attributes name, by the rules for layers: the same search, in
/// packages too, within `confine_to` and the limits. What one reader reads counts towards a
/// `stage_bytes` of its own.
pub struct AssetReader<'a> {
    stage: &'a Stage,
    resolver: Resolver<FileWatch>,
}

/// Where an asset is, or was first expected. It prints as a whole path, which for a file in a
/// package is `/a.usdz[b.png]`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResolvedAsset(Location);

impl Stage {
    /// Returns a reader of the stage's assets, such as textures. Making one reads no file.
    pub fn assets(&self) -> AssetReader<'_> {
        let mut resolver = Resolver::new(self.named.scope.clone(), FileWatch::default());
        resolver.remount(&self.packages);
        AssetReader { stage: self, resolver }
    }
}

impl AssetReader<'_> {
    /// Returns what an attribute of this stage names at `time`, from the layer that wrote the value;
    /// or `None` if that is empty or no text. A value from clips is taken from the root layer.
    /// Costs a `stat` for each place that the search tries.
    ///
    /// # Errors
    /// As [`Attribute::get`].
    pub fn resolve(
        &mut self,
        attribute: Attribute<'_>,
        time: f64,
    ) -> Result<Option<ResolvedAsset>, UsdError> {
        let value = attribute.get(time)?;
        let path = value.as_ref().and_then(|it| it.as_str()).filter(|path| !path.is_empty());
        let anchor =
            self.stage.named.locations.get(attribute.layer().unwrap_or(LayerId::ROOT).index());
        Ok(anchor.zip(path).map(|(anchor, path)| {
            // Tools on Windows write backslashes, which Pixar reads as slashes everywhere.
            ResolvedAsset(self.resolver.resolve(anchor, &path.replace('\\', "/")))
        }))
    }

    /// Returns whether there is a file at `asset` that may be read.
    pub fn exists(&mut self, asset: &ResolvedAsset) -> bool {
        self.resolver.exists(&asset.0)
    }

    /// Returns the bytes of the file at `asset`.
    ///
    /// # Errors
    /// It is missing, unreadable, outside `confine_to`, or over a limit.
    pub fn read(&mut self, asset: &ResolvedAsset) -> Result<Vec<u8>, UsdError> {
        Ok(self.resolver.read(&asset.0)?.to_vec())
    }

    /// Returns the files that this has read or looked for, to learn when one of them changes.
    pub fn watch(&self) -> &FileWatch {
        &self.resolver.watch
    }
}

impl ResolvedAsset {
    /// Returns the file of one tile, such as 1001, if this is a set whose name has `<UDIM>` in it.
    pub fn tile(&self, number: u32) -> Option<Self> {
        let fill = |name: &str| name.split_once("<UDIM>").map(|(a, b)| format!("{a}{number}{b}"));
        let mut tile = self.0.clone();
        match tile.entries.last_mut() {
            Some(entry) => *entry = fill(entry)?,
            None => tile.file = fill(tile.file.to_str()?)?.into(),
        }
        Some(Self(tile))
    }
}

impl fmt::Display for ResolvedAsset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for AssetReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AssetReader").finish_non_exhaustive()
    }
}
