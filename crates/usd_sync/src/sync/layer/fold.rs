//! Folds the world's edits into the draft that the stage was composed with, so that one layer has both.
//!
//! The edits are planned as a layer over the draft. Merely merging the two would make the result grow
//! with every sitting, so the draft's own prims are moved and removed as text, and what is left
//! unused goes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use usd_stage::write::{Draft, Spec, asset_path_in};
use usd_stage::{Prim, Specifier};

use super::Plan;
use super::ops::is_ours;
use crate::SyncError;
use crate::node::DEFAULT_PRIM;
use crate::sync::UsdSyncService;
use crate::sync::edit::Key;
use crate::sync::structure::below;
use crate::xform::ORDER;

/// Each arc to the draft's own stage, as its target and the path of its spec.
struct Arcs(BTreeSet<(String, String)>);

impl Arcs {
    fn of(draft: &mut Draft) -> Self {
        let mut arcs = BTreeSet::new();
        draft.map_paths(|owner, is_arc, target| {
            arcs.extend(is_arc.then(|| (target.to_owned(), owner.to_owned())));
            None
        });
        Self(arcs)
    }

    /// Returns those that lead to `path` or below it.
    fn into(&self, path: &str) -> impl Iterator<Item = &(String, String)> {
        self.0.range((path.to_owned(), String::new())..(format!("{path}0"), String::new()))
    }
}

/// Returns whether a prim is the draft's alone, and no entity's prim is made of it.
fn is_loose(service: &UsdSyncService, prim: Prim<'_>) -> bool {
    let has_entity = |it: &Prim<'_>| service.path_of(Key::Prim(it.index())).is_some();
    Draft::owns(prim) && !service.dependents.of(&service.source.stage, prim).iter().any(has_entity)
}

/// Returns the moved prims whose specs can move, so that they need no reference to where they were.
pub(super) fn liftable(service: &UsdSyncService, draft: &mut Draft) -> BTreeSet<usize> {
    let (arcs, stage) = (Arcs::of(draft), &service.source.stage);
    let has_entity = |path: &str| {
        stage
            .prim(path)
            .is_some_and(|it| it.is_listed() && service.path_of(Key::Prim(it.index())).is_some())
    };
    // Through such an arc, the edits would reach a prim that nothing shields from them.
    let leaks = |(target, owner): &(String, String)| {
        has_entity(owner) && stage.prim(target).is_some_and(Prim::is_listed)
    };
    let placed = service.edits.iter().filter(|(_, edit)| edit.place.is_some());
    let placed = placed.filter_map(|(key, _)| service.path_of(key).and(key.prim()));
    let is_free = |&prim: &usize| {
        let prim = service.source.prim(prim);
        is_loose(service, prim) && !Arcs::into(&arcs, prim.path().as_str()).any(leaks)
    };
    placed.filter(is_free).collect()
}

impl Plan<'_> {
    /// Returns `draft` and the planned layer, which is `text`, as one for a file at `location`.
    pub(super) fn fold(
        &self,
        mut draft: Draft,
        text: &str,
        location: &Path,
    ) -> Result<String, SyncError> {
        let UsdSyncService { source, structure, edits, .. } = self.service;
        if structure.file.parent()
            != std::path::absolute(location).ok().as_deref().and_then(Path::parent)
        {
            draft.map_assets(|asset| {
                let is_relative = Path::new(asset).is_relative() && !asset.is_empty();
                let moved = is_relative.then(|| asset_path_in(asset, &structure.file, location));
                moved.flatten().unwrap_or_else(|| asset.to_owned())
            });
        }
        let mut planned = structure.parse(text)?;
        if source.stage.metadata().get(DEFAULT_PRIM).is_some() && self.default_prim().is_none() {
            draft.entry("").metadata.retain(|it| it.key != DEFAULT_PRIM);
        }
        let path = |prim| source.prim(prim).path().to_string();
        let moves = self
            .lifted
            .iter()
            .filter_map(|&it| Some((path(it), self.service.path_of(Key::Prim(it))?)));
        let moves = BTreeMap::from_iter(moves);

        // What may turn out to be of no use, each with the spec that takes it away under a moved parent.
        let gone =
            edits.iter().filter(|(key, edit)| edit.gone || self.service.path_of(*key).is_none());
        let gone = gone
            .filter_map(|(key, _)| key.prim())
            .filter(|&it| is_loose(self.service, source.prim(it)));
        let vacated = |prim: Prim<'_>| {
            let parent = self.service.path_of(Key::parent_of(prim))?;
            Some(format!("{}/{}", parent.trim_end_matches('/'), prim.name()))
        };
        let mut spare = Vec::from_iter(gone.map(|it| (path(it), vacated(source.prim(it)))));
        for (target, _) in Arcs::of(&mut draft).0 {
            let ends = target.match_indices('/').map(|it| it.0).skip(1).chain([target.len()]);
            let above = ends.filter_map(|end| source.stage.prim(&target[..end]));
            let stubs = above.filter(|&it| !it.is_active() && Draft::owns(it));
            spare.extend(stubs.map(|it| (it.path().to_string(), None)));
        }

        // The deepest first, at both ends, so that each takes along only what stays in it.
        let lifted = Vec::from_iter(moves.iter().rev().map(|(from, to)| (to, draft.cut(from))));
        for (to, specs) in BTreeMap::from_iter(lifted).into_iter().rev() {
            planned.underlay(to, specs);
        }
        draft.fold("", planned);
        let follow = |path: &str| {
            let ends = path.match_indices(['/', '.']).map(|it| it.0).chain([path.len()]);
            ends.rev().find_map(|end| Some(format!("{}{}", moves.get(&path[..end])?, &path[end..])))
        };
        draft.map_paths(|_, _, path| follow(path));
        for to in moves.values() {
            let spec = draft.entry(to);
            // It has come back to the place that it refers to.
            if spec.forget_reference(&format!("<{to}>")) {
                spec.metadata.retain(|it| it.key != "active");
                spec.specifier = Specifier::Over;
            }
        }
        spare.iter_mut().for_each(|(path, _)| *path = follow(path).unwrap_or(path.clone()));
        drop_unused_prims(&mut draft, spare);
        drop_unused_ops(&mut draft);
        draft.prune();
        Ok(draft.text())
    }
}

/// Drops those of `spare` that nothing else refers to. Each may have been the last to refer to another.
fn drop_unused_prims(draft: &mut Draft, mut spare: Vec<(String, Option<String>)>) {
    loop {
        let (arcs, before) = (Arcs::of(draft), spare.len());
        let is_needed = |path: &str| Arcs::into(&arcs, path).any(|it| below(&it.1, path).is_none());
        // An arc to an ancestor is that of a move, which must leave the prim behind by itself.
        for (path, vacated) in Vec::from_iter(spare.extract_if(.., |it| !is_needed(&it.0))) {
            draft.cut(&path);
            vacated.inspect(|it| _ = draft.cut(it));
        }
        if spare.len() == before {
            return;
        }
    }
}

/// Drops the ops of earlier edits that no order names any more.
fn drop_unused_ops(draft: &mut Draft) {
    let named = |spec: &Spec| -> Vec<String> {
        let order = spec.body.iter().filter(|it| it.key == ORDER);
        let ops = order.flat_map(|it| it.text.split(['"', '\'']).skip(1).step_by(2));
        ops.map(|op| op.trim_start_matches("!invert!").to_owned()).collect()
    };
    // A prim that is made of another can name that one's ops.
    let mut borrowed = HashSet::new();
    for (_, spec) in draft.iter() {
        borrowed
            .extend(named(spec).into_iter().filter(|op| spec.body.iter().all(|it| it.key != *op)));
    }
    for (_, spec) in draft.iter_mut() {
        let own = named(spec);
        spec.body.retain(|it| {
            !is_ours(&it.key)
                || own.contains(&it.key)
                || borrowed.contains(&it.key)
                || it.text.contains('{')
        });
    }
}
