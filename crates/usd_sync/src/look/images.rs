//! How a world and an export name the images of textures.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use renew_ecs::{AssetId, World};
use renew_visual::{Image, Texture, asset};

const UDIM: &str = "<UDIM>";

#[derive(Debug)]
pub(crate) enum Images {
    /// By where they were found.
    Anywhere,
    /// The same, but from this folder if they are in it, so that it can be moved whole.
    Beside(PathBuf),
    /// By their names in the package that is being made.
    Packed(Package),
}

#[derive(Debug, Default)]
pub(crate) struct Package {
    /// The name of each image, or set of numbered tiles.
    names: BTreeMap<Vec<(u32, AssetId)>, String>,
    files: BTreeMap<String, Arc<Image>>,
}

impl Images {
    /// Returns the name and the bytes of each image that a package must hold.
    pub(crate) fn packed(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let files = if let Self::Packed(package) = self { Some(&package.files) } else { None };
        files.into_iter().flatten().map(|(name, image)| (&**name, &*image.0))
    }

    /// Returns the asset path to write for `texture`, or `None` if it has none that would work.
    pub(crate) fn path(&mut self, world: &World, texture: &Texture) -> Option<String> {
        let file = texture.path(world);
        let path = match self {
            Self::Anywhere => file,
            Self::Beside(folder) => {
                file.strip_prefix(folder).map_or(file.clone(), |it| Path::new(".").join(it))
            }
            Self::Packed(package) => Path::new(".").join(package.add(world, texture)?),
        };
        let path = path.to_str()?.replace(MAIN_SEPARATOR, "/");
        (!path.is_empty() && !path.contains(char::is_control)).then_some(path)
    }
}

impl Package {
    fn add(&mut self, world: &World, texture: &Texture) -> Option<String> {
        let (images, name) = match texture.image {
            Some(id) => (vec![(0, id)], plain_name(&texture.file)),
            None => {
                let (start, end) = texture.file.split_once(UDIM)?;
                let name = plain_name(start) + UDIM + &plain_name(end);
                (Vec::from_iter(texture.tiles.clone()), name)
            }
        };
        let found = images.iter().map(|&(number, id)| Some((number, asset::<Image>(world, id)?)));
        let found = found.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?;
        let count = self.names.len();
        let name = self.names.entry(images).or_insert_with(|| format!("textures/{count}_{name}"));
        for (number, image) in found {
            self.files.insert(name.replace(UDIM, &number.to_string()), image.clone());
        }
        Some(name.clone())
    }
}

/// Returns the last name in `file`, in characters that any reader of packages takes.
fn plain_name(file: &str) -> String {
    let name = file.trim_end_matches(']').rsplit(['/', '\\', '[']).next().unwrap_or_default();
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_")
}

/// Returns the way from `folder` to `file`, unless they have only the root in common.
pub(super) fn path_from(folder: &Path, file: &Path) -> Option<String> {
    let mut shared = folder.ancestors().enumerate();
    let (steps, rest) = shared.find_map(|(steps, above)| {
        Some((
            steps,
            file.strip_prefix(above).ok().filter(|_| steps == 0 || above.parent().is_some())?,
        ))
    })?;
    Some("../".repeat(steps) + &rest.to_str()?.replace(MAIN_SEPARATOR, "/"))
}
