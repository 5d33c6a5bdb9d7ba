//! Asset paths that stand for numbered files: the tiles of a texture, and templates of clips.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::mentions::Role;

/// What stands for a tile's number in a path, and the test for such a number.
const TILES: [(&str, IsNumber); 2] = [("<UDIM>", is_udim), ("<UVTILE>", is_uv_tile)];

type IsNumber = fn(&str) -> bool;

/// The files at `folder/{before}{mark}{after}/{below}`, with any number for the mark.
pub(super) struct Series {
    folder: PathBuf,
    before: String,
    mark: String,
    after: String,
    below: String,
    is_number: IsNumber,
}

impl Series {
    pub(super) fn is_meant(asset: &str, role: Role) -> bool {
        role == Role::Template || TILES.iter().any(|(mark, _)| asset.contains(mark))
    }

    pub(super) fn at(path: &Path, role: Role) -> Option<Self> {
        let numbered = |part: &Path| {
            let name = part.file_name()?.to_str()?;
            let (mark, is_number) = match role {
                Role::Template if part == path => {
                    (&name[name.find('#')?..=name.rfind('#')?], is_frame as IsNumber)
                }
                _ => *TILES.iter().find(|(mark, _)| name.contains(mark))?,
            };
            let (before, after) = name.split_once(mark)?;
            let below = path.strip_prefix(part).ok()?.to_str()?;
            let [before, mark, after, below] = [before, mark, after, below].map(str::to_owned);
            Some(Self { folder: part.parent()?.to_owned(), before, mark, after, below, is_number })
        };
        path.ancestors().filter_map(numbered).last()
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns the file that `name`, in the folder, is or leads to, if it is one of the series.
    pub(super) fn member(&self, name: &str) -> Option<PathBuf> {
        let number = name.strip_prefix(&self.before)?.strip_suffix(&self.after)?;
        (self.is_number)(number).then(|| {
            let mut file = self.folder.join(name);
            file.extend(Path::new(&self.below.replace(&self.mark, number)));
            file
        })
    }

    /// Returns the members among the `names` in the folder.
    pub(super) fn members(&self, names: &BTreeSet<String>) -> impl Iterator<Item = PathBuf> {
        let near = names.range(self.before.clone()..).take_while(|it| it.starts_with(&self.before));
        near.filter_map(|name| self.member(name))
    }
}

fn is_udim(text: &str) -> bool {
    text.len() == 4 && is_digits(text) && text > "1000"
}

/// As in `u1_v2`.
fn is_uv_tile(text: &str) -> bool {
    let tile = text.strip_prefix('u').and_then(|rest| rest.split_once("_v"));
    tile.is_some_and(|(u, v)| is_digits(u) && is_digits(v))
}

/// As in `012` or `-1.50`.
fn is_frame(text: &str) -> bool {
    text.strip_prefix('-').unwrap_or(text).splitn(2, '.').all(is_digits)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
