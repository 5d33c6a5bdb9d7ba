//! Legal, unique prim names for entities, whose own names can be any text.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use hierarchy::{Name, SourceName};
use renew_ecs::{Entity, World};
use usd_stage::layer::is_identifier;

/// The attribute that holds an entity's name, where its prim could not take it.
pub(crate) const REAL_NAME: &str = "renew:name";

/// Returns `name` with an underscore for each character that a prim's name cannot have.
pub(crate) fn legal(name: &str) -> Cow<'_, str> {
    if is_identifier(name) && (name.is_ascii() || name.chars().all(is_settled)) {
        return name.into();
    }
    let fits = |c: char| is_settled(c) && is_identifier(&format!("_{c}"));
    let legal: String = name.chars().map(|c| if fits(c) { c } else { '_' }).collect();
    if is_identifier(&legal) { legal } else { format!("_{legal}") }.into()
}

/// Each version of Unicode allows more letters in identifiers, and a reader may know an older one
/// than ours. The letters of these blocks are long settled.
fn is_settled(c: char) -> bool {
    matches!(
        u32::from(c),
        0..=0x52F           // Latin, Greek, Cyrillic
        | 0x5D0..=0x5EA     // Hebrew
        | 0x620..=0x669     // Arabic
        | 0x900..=0x97F     // Devanagari
        | 0xE01..=0xE59     // Thai
        | 0x1E00..=0x1FFF   // More Latin and Greek
        | 0x3041..=0x30FF   // Kana
        | 0x4E00..=0x9FFF   // Han
        | 0xAC00..=0xD7A3 // Hangul
    )
}

pub(crate) fn name_of(world: &World, entity: Entity) -> &str {
    world.get(entity).map_or("", Name::as_str)
}

/// Returns the prim name that `entity` would take if it had no siblings.
///
/// That is the name it was imported with, unless it has since been renamed.
pub(crate) fn preferred(world: &World, entity: Entity) -> Cow<'_, str> {
    let name = name_of(world, entity);
    match world.get(entity).map(SourceName::as_str) {
        Some(source) if stands_for(source, name) && is_identifier(source) => source.into(),
        _ => legal(name),
    }
}

/// Returns whether an entity called `name` could have been given `prim_name`.
pub(crate) fn stands_for(prim_name: &str, name: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    prim_name == name
        || prim_name
            .strip_prefix(&*legal(name))
            .is_some_and(|rest| rest.is_empty() || rest.strip_prefix('_').is_some_and(is_number))
}

/// Returns the first of `stem_1`, `stem_2` and so on that `is_free`, counting on from `last`.
pub(crate) fn numbered(stem: &str, last: &mut u64, is_free: impl Fn(&str) -> bool) -> String {
    loop {
        *last += 1;
        let name = format!("{stem}_{last}");
        if is_free(&name) {
            return name;
        }
    }
}

/// Returns a different prim name for each of `siblings`, in time linear in their number.
///
/// A real name is never taken by another sibling's stand-in.
pub(crate) fn unique<'w>(world: &'w World, siblings: &[Entity]) -> Vec<Cow<'w, str>> {
    let mut names: Vec<_> = siblings.iter().map(|&entity| preferred(world, entity)).collect();
    if names.len() < 2 {
        return names;
    }
    let mut taken = HashSet::with_capacity(names.len());
    let mut clashes = Vec::new();
    for is_real in [true, false] {
        for (place, name) in names.iter().enumerate() {
            if (*name == name_of(world, siblings[place])) == is_real && !taken.insert(name.clone())
            {
                clashes.push(place);
            }
        }
    }
    let mut counters = HashMap::new();
    for place in clashes {
        let stem = legal(name_of(world, siblings[place]));
        let last = counters.entry(stem.clone()).or_default();
        names[place] = numbered(&stem, last, |name| !taken.contains(name)).into();
        taken.insert(names[place].clone());
    }
    names
}
