//! The paths of prims, in which rights and the HTTP routes are given.
//!
//! Names are those of `usd_sync::prim_name`, which a browser does not load. Stored journals are replayed
//! by them, so they must never change.

use std::borrow::Cow;
use std::iter::once;

use hierarchy::{SourceName, iter_ancestors, name_of, ordered_children, ordered_roots};
use renew_ecs::{Entity, World};
use unicode_ident::{is_xid_continue, is_xid_start};

/// Returns an entity's path, such as `/World/Chair`, or `None` if it is dead. It costs the path's length.
///
/// In a shared scene no other entity has that path.
pub fn prim_path(world: &World, entity: Entity) -> Option<String> {
    let lineage = Vec::from_iter(once(entity).chain(iter_ancestors(world, entity)));
    let names = lineage.into_iter().rev().map(|it| format!("/{}", prim_name(world, it)));
    world.is_alive(entity).then(|| names.collect())
}

/// Returns the first entity that has a [path](prim_path). It reads the siblings of each prim on the way.
pub fn find_prim(world: &World, path: &str) -> Option<Entity> {
    let mut names = path.split('/').filter(|name| !name.is_empty());
    let first = names.next()?;
    let root = ordered_roots(world).into_iter().find(|&it| prim_name(world, it) == first)?;
    names.try_fold(root, |at, name| {
        ordered_children(world, at).find(|&it| prim_name(world, it) == name)
    })
}

/// Its `Name` made legal, or its `SourceName` while that is the same but for a number.
pub(crate) fn prim_name(world: &World, entity: Entity) -> Cow<'_, str> {
    let name = name_of(world, entity);
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let mut legal = Cow::Borrowed(name);
    if !name.chars().all(fits) {
        legal = name.replace(|c| !fits(c), "_").into();
    }
    if !legal.starts_with(is_start) {
        legal.to_mut().insert(0, '_');
    }
    let counts = |source: &&str| match source.strip_prefix(&*legal) {
        Some(rest) if rest.strip_prefix('_').is_some_and(is_number) => true,
        _ => *source == name && name.starts_with(is_start) && name.chars().all(is_xid_continue),
    };
    world.get(entity).map(SourceName::as_str).filter(counts).map_or(legal, Cow::Borrowed)
}

fn is_start(c: char) -> bool {
    c == '_' || is_xid_start(c)
}

/// Only the blocks whose letters are the same in every version of Unicode.
fn fits(c: char) -> bool {
    is_xid_continue(c)
        && matches!(
            u32::from(c),
            0..=0x52F | 0x5D0..=0x5EA | 0x620..=0x669 | 0x900..=0x97F | 0xE01..=0xE59
                | 0x1E00..=0x1FFF | 0x3041..=0x30FF | 0x4E00..=0x9FFF | 0xAC00..=0xD7A3
        )
}

#[cfg(all(test, feature = "native"))]
mod tests {
    use hierarchy::Name;

    use super::*;

    #[test]
    fn names_are_those_of_usd_sync_in_every_script() {
        let mut world = World::new();
        let entity = world.spawn();
        let letters = ('\0'..='\u{ffff}').chain(['𐐀', '🙂']);
        for name in letters.flat_map(|c| [format!("{c}"), format!("a{c}")]).chain([String::new()]) {
            world.insert(entity, Name::new(&name)).unwrap();
            world.remove::<SourceName>(entity);
            let legal = usd_sync::prim_name(&world, entity).into_owned();
            assert_eq!(prim_name(&world, entity), legal);
            for source in [name.clone(), format!("{legal}_12"), format!("{legal}_+1")] {
                world.insert(entity, SourceName::new(&source)).unwrap();
                assert_eq!(prim_name(&world, entity), usd_sync::prim_name(&world, entity));
            }
        }
    }
}
