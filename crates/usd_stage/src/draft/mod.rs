//! A text layer that is being edited.
//!
//! It holds each statement as it was spelt, so what is not edited is written back whole, be it a
//! comment or something that we do not evaluate.

mod spec;

use std::collections::{BTreeMap, HashMap};

pub use self::spec::{Spec, Statement};
use crate::assets::{Assets, Drafted};
use crate::budget::Budget;
use crate::layer::{Bytes, Format, Layer};
use crate::location::{Location, without_arguments};
use crate::write::{Literal, UsdaWriter};
use crate::{FileWatch, Limits, OpenOptions, Prim, Stage, UsdError, UsdErrorKind, offset, usda};

/// Prim specs by path. The layer's own has the path `""`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    /// The first line, or nothing for that of version 1.0.
    pub(crate) version: String,
    specs: BTreeMap<String, Spec>,
    /// Above the rank of every spec.
    ranks: usize,
}

/// The part that a draft takes in a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It lies over the root layer, which still gives the stage its metadata.
    Session,
    /// It stands for the root layer's file, which is not read.
    Root,
}

impl Draft {
    /// Errors call it `name`.
    ///
    /// # Errors
    /// The bytes are not a text layer, or pass one of the `limits`.
    pub fn parse(name: &str, bytes: &[u8], limits: &Limits) -> Result<Self, UsdError> {
        let bytes = Bytes::from(bytes.to_vec());
        // What follows may then trust the text.
        Layer::parse(name, bytes.clone(), limits)?;
        let draft = match Format::of(&bytes) {
            Some(Format::Text) => usda::parse_draft(&bytes, Budget::new(limits, &bytes)),
            _ => Err(UsdErrorKind::Unsupported("editing a layer that is not text".into())),
        };
        draft.map_err(|kind| UsdError::new(name, kind))
    }

    /// Returns whether it has no spec at all.
    pub fn is_empty(&self) -> bool {
        self.specs.is_empty()
    }

    /// Returns the spec at `path`.
    pub fn get(&self, path: &str) -> Option<&Spec> {
        self.specs.get(path)
    }

    /// Returns each spec with its path, parents first.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Spec)> {
        self.specs.iter().map(|(path, spec)| (path.as_str(), spec))
    }

    /// As [`iter`](Self::iter), to change them.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Spec)> {
        self.specs.iter_mut().map(|(path, spec)| (path.as_str(), spec))
    }

    /// Returns the spec at `path`. It and its ancestors are added as `over`s at need.
    pub fn entry(&mut self, path: &str) -> &mut Spec {
        let ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        let missing = ends.rev().take_while(|&end| !self.specs.contains_key(&path[..end]));
        for end in Vec::from_iter(missing) {
            self.specs.insert(path[..end].to_owned(), Spec { rank: self.ranks, ..Spec::default() });
            self.ranks += 1;
        }
        self.specs.get_mut(path).expect("it was just added")
    }

    /// Returns the spec at `path` and those below it, as a draft whose own spec is the first.
    pub fn subtree(&self, path: &str) -> Self {
        let below = self.specs.range(format!("{path}/")..format!("{path}0"));
        let specs = self.specs.get_key_value(path).into_iter().chain(below);
        let specs = specs.map(|(full, spec)| (full[path.len()..].to_owned(), spec.clone()));
        Self { version: String::new(), specs: specs.collect(), ranks: self.ranks }
    }

    /// Removes the [`subtree`](Self::subtree) at `path`, and returns it.
    pub fn cut(&mut self, path: &str) -> Self {
        let subtree = self.subtree(path);
        subtree.specs.keys().for_each(|rest| _ = self.specs.remove(&format!("{path}{rest}")));
        subtree
    }

    /// Makes the specs from `path` down say what they and `stronger` do together. New prims come
    /// after their siblings.
    pub fn fold(&mut self, path: &str, stronger: Self) {
        self.entry(path);
        let mut ranks = Vec::from_iter(stronger.specs.values().map(|spec| spec.rank));
        ranks.sort_unstable();
        for (rest, spec) in stronger.specs {
            let rank = self.ranks + ranks.partition_point(|&rank| rank < spec.rank);
            let blank = Spec { rank, ..Spec::default() };
            match self.specs.entry(format!("{path}{rest}")).or_insert(blank) {
                old if old.is_blank() => *old = Spec { rank: old.rank, ..spec },
                old => old.fold(spec),
            }
        }
        self.ranks += ranks.len();
    }

    /// As [`fold`](Self::fold), with a subtree that is the weaker. The spec at `path` keeps its place.
    pub fn underlay(&mut self, path: &str, mut weaker: Self) {
        let rank = self.entry(path).rank;
        weaker.fold("", self.cut(path));
        self.fold(path, weaker);
        self.entry(path).rank = rank;
    }

    /// Removes the `over`s that say nothing.
    pub fn prune(&mut self) {
        for path in Vec::from_iter(self.specs.keys().skip(1).rev().cloned()) {
            let is_leaf = self.specs.range(format!("{path}/")..format!("{path}0")).next().is_none();
            if is_leaf && self.specs[&path].is_blank() {
                self.specs.remove(&path);
            }
        }
    }

    /// Replaces each path on the draft's own stage for which `map` returns another. It is given the
    /// path of the spec too, and whether the path is the target of an arc.
    pub fn map_paths(&mut self, mut map: impl FnMut(&str, bool, &str) -> Option<String>) {
        for (owner, spec) in &mut self.specs {
            let body = std::mem::take(&mut spec.body);
            let mut others = Spec { body, ..Spec::default() };
            for (is_arc, part) in [(true, &mut *spec), (false, &mut others)] {
                part.edit_text(&mut |text| usda::map_paths(text, |path| map(owner, is_arc, path)));
            }
            spec.body = others.body;
        }
    }

    /// Replaces each asset path, as by [`asset_path_in`].
    pub fn map_assets(&mut self, map: impl Fn(&str) -> String) {
        for spec in self.specs.values_mut() {
            spec.edit_text(&mut |text| usda::map_assets(text, &map));
        }
    }

    /// Returns it as USDA.
    pub fn text(&self) -> String {
        let mut children = HashMap::<&str, Vec<_>>::new();
        for (path, spec) in &self.specs {
            if let Some((parent, name)) = path.rsplit_once('/') {
                children.entry(parent).or_default().push((&**path, name, spec));
            }
        }
        let mut backwards = |parent: &str| {
            let mut all = children.remove(parent).unwrap_or_default();
            all.sort_by_key(|(.., spec)| spec.rank);
            all.into_iter().rev().map(Some)
        };
        let blank = Spec::default();
        let root = self.get("").unwrap_or(&blank);
        let mut writer = UsdaWriter::spelt(&self.version, &root.header());
        writer.statements(&root.body);
        // `None` closes a prim.
        let mut pending = Vec::from_iter(backwards(""));
        while let Some(next) = pending.pop() {
            let Some((path, name, spec)) = next else {
                writer.close();
                continue;
            };
            writer.open_spelt(spec.specifier, &spec.type_name, name, &spec.header());
            writer.statements(&spec.body);
            pending.push(None);
            pending.extend(backwards(path));
        }
        writer.finish()
    }

    /// Composes the stage at `path` with this draft in it. The layers of an `earlier` stage are taken
    /// as that has them, and only other files are read and added to `watch`.
    ///
    /// # Errors
    /// As [`Stage::open_with`].
    pub fn compose(
        &self,
        role: Role,
        path: &std::path::Path,
        options: &OpenOptions,
        earlier: Option<&Stage>,
        watch: &mut FileWatch,
    ) -> Result<Stage, UsdError> {
        let bytes = |draft: &Self| Bytes::from(draft.text().into_bytes());
        let root = (role == Role::Root).then(|| bytes(self));
        let mut assets = Assets::new(path, root, options, earlier, watch)?;
        assets.drafted = Some(match role {
            Role::Root => Drafted::Root,
            Role::Session => {
                // The times of its references are scaled by its own rate.
                let rate = offset::time_codes_per_second(&assets.layers[0]);
                let mut session = self.clone();
                session.entry("").set("timeCodesPerSecond", Literal::Double(rate));
                Drafted::Session(assets.add_session(bytes(&session))?)
            }
        });
        Stage::compose(assets, options)
    }

    /// Returns whether a prim of a stage that was [composed](Self::compose) with a draft is there only
    /// by the draft's spec at its path. That spec can then be moved, copied or dropped as it stands.
    pub fn owns(prim: Prim<'_>) -> bool {
        prim.record().is_drafted && !prim.is_instance_proxy()
    }
}

/// Returns the path by which a layer at `to` finds what one at `from` does by `asset`, if USD can
/// spell it. A path that a search resolves stays as it is.
pub fn asset_path_in(asset: &str, from: &std::path::Path, to: &std::path::Path) -> Option<String> {
    respell(asset, &Location::of_file(&Location::of_root(from).file), &Location::of_file(to))
}

pub(crate) fn respell(asset: &str, from: &Location, to: &Location) -> Option<String> {
    let (bare, target) = (without_arguments(asset), from.sibling(without_arguments(asset)));
    let is_anchored = asset.starts_with("./") || asset.starts_with("../") || target.file.is_file();
    match is_anchored {
        true => Some(target.asset_path_from(to)? + &asset[bare.len()..]),
        false => (!asset.contains(char::is_control)).then(|| asset.to_owned()),
    }
}
