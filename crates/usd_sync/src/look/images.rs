//! How an export names the images of its textures.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use renew_ecs::{AssetId, World};
use renew_visual::{Image, Texture, asset};

#[derive(Debug)]
pub(crate) enum Images {
    /// By where they were found.
    Anywhere,
    /// The same, but from this folder if they are in it, so that it can be moved whole.
    Beside(PathBuf),
    /// By their names in the package that is being made.
    Packed(BTreeMap<AssetId, (String, Arc<Image>)>),
}

impl Images {
    /// Returns the name and the bytes of each image that a package must hold.
    pub(crate) fn packed(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let packed = if let Self::Packed(packed) = self { Some(packed) } else { None };
        packed.into_iter().flat_map(BTreeMap::values).map(|(name, image)| (&**name, &*image.0))
    }

    /// Returns the asset path to write for `texture`, or `None` if it has none that would work.
    pub(crate) fn path(&mut self, world: &World, texture: &Texture) -> Option<String> {
        let file = Path::new(&*texture.file);
        let path = match self {
            Self::Anywhere => file.to_owned(),
            Self::Beside(folder) => {
                file.strip_prefix(folder).map_or(file.to_owned(), |it| Path::new(".").join(it))
            }
            Self::Packed(packed) => {
                let (id, number) = (texture.image?, packed.len());
                let image = asset::<Image>(world, id)?;
                let name = || format!("textures/{number}_{}", plain_name(&texture.file));
                Path::new(".").join(&packed.entry(id).or_insert_with(|| (name(), image.clone())).0)
            }
        };
        let path = path.to_str()?.replace(MAIN_SEPARATOR, "/");
        (!path.is_empty() && !path.contains(char::is_control)).then_some(path)
    }
}

/// Returns the last name in `file`, in characters that any reader of packages takes.
fn plain_name(file: &str) -> String {
    let name = file.trim_end_matches(']').rsplit(['/', '\\', '[']).next().unwrap_or_default();
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_")
}
