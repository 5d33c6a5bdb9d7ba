//! Composes a layer that moves prims, and checks that they arrive as they were.
//!
//! A reference nearly always brings a prim whole. But where classes and variants of its ancestors
//! depend on one another it can compose otherwise, and moves together can close a loop of arcs.

use std::collections::HashSet;
use std::path::Path;

use usd_stage::{Prim, Stage, WarningKind};

use super::ops::is_ours;
use super::refusal;
use crate::SyncError;
use crate::attribute::value_of;
use crate::look::BINDING;
use crate::names::REAL_NAME;
use crate::sync::UsdSyncService;
use crate::sync::edit::Opinions;

pub(super) fn check_moves(
    service: &UsdSyncService,
    text: &str,
    location: &Path,
) -> Result<(), SyncError> {
    let UsdSyncService { source, edits, .. } = service;
    let whole = |fault: &dyn std::fmt::Display| SyncError::Refused {
        path: service.structure.file.display().to_string(),
        reason: format!("with these moves it would not compose: {fault}"),
    };
    // The layer has the caller's selections in it.
    let mut options = service.structure.options.clone();
    options.variants.clear();
    let moved = options.payloads.iter().filter_map(|(path, &loads)| {
        let path = service.layer_path(source.entity(path.as_str())?)?;
        Some((usd_stage::Path::parse(&path)?, loads))
    });
    options.payloads = moved.collect();
    let stage = Stage::from_bytes(text, location, &options).map_err(|error| whole(error.kind()))?;

    for (key, _) in edits.iter().filter(|(key, edit)| key.prim().is_some() && edit.place.is_some())
    {
        let Some(path) = service.path_of(key) else { continue };
        let mut pending = vec![(key, stage.prim(&path))];
        while let Some((key, after)) = pending.pop() {
            let Some(before) = key.prim().map(|prim| source.prim(prim)) else { continue };
            let children = edits.staying_under(source, key).chain(edits.placed_under(key)).count();
            let none = Opinions::default();
            let opinions = edits.get(key).map_or(&none, |edit| &edit.opinions);
            let Some(after) = after.filter(|&after| {
                after.is_listed()
                    && after.children().count() == children
                    && is_intact(before, after, opinions, source.time())
            }) else {
                let reason = "a reference to it composes differently, so it cannot move";
                return Err(refusal(before, reason.to_owned()));
            };
            let staying = edits.staying_under(source, key);
            pending.extend(staying.map(|child| (child, after.child(service.name_of(child)))));
        }
    }

    let before: HashSet<_> = invalid_arcs(&source.stage).into_iter().collect();
    let after = invalid_arcs(&stage);
    match after
        .iter()
        .copied()
        .find(|warning| after.len() > before.len() && !before.contains(warning))
    {
        Some(warning) => Err(whole(warning)),
        None => Ok(()),
    }
}

fn invalid_arcs(stage: &Stage) -> Vec<&usd_stage::Warning> {
    stage.warnings().iter().filter(|warning| warning.kind() == WarningKind::Invalid).collect()
}

/// Returns whether the type, and each property that `opinions` leave alone, are the same. Targets are
/// only counted, since they may have moved too. An empty binding may gain the one that it let through.
fn is_intact(before: Prim<'_>, after: Prim<'_>, opinions: &Opinions, time: f64) -> bool {
    let is_edited = |name: &str| {
        name == REAL_NAME || is_ours(name) || opinions.names().any(|edited| edited == name)
    };
    let is_same = |name: &str| {
        let [old, new] = [before, after].map(|prim| value_of(prim, name, time).ok());
        let targets = before.targets(name).len();
        // A NaN is not equal to itself, but prints the same.
        (old == new || format!("{old:?}") == format!("{new:?}"))
            && (targets == after.targets(name).len() || targets == 0 && name.starts_with(BINDING))
    };
    (opinions.type_name.is_some() || before.type_name() == after.type_name())
        && before.properties().into_iter().all(|name| is_edited(name) || is_same(name))
}
