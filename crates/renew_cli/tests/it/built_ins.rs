//! The one list of built-in components is whole. This crate is the first to see all that declare one.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use hierarchy::renew_ecs::Descriptor;

/// Adds each name that the source at `path` gives a type, outside its tests and its docs.
fn declared(path: &Path, names: &mut BTreeSet<String>) {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .for_each(|entry| declared(&entry.unwrap().path(), names));
    }
    let source = fs::read_to_string(path).unwrap();
    let lines = source.lines().map(str::trim).filter(|_| !path.ends_with("tests.rs"));
    for line in lines.take_while(|&line| line != "mod tests {") {
        if ["#[persist(", "const NAME", "const TABLE"].iter().any(|it| line.starts_with(it)) {
            names.extend(
                line.split('"').filter(|text| text.starts_with("renew.")).map(String::from),
            );
        }
    }
}

#[test]
fn every_type_with_a_built_in_name_is_listed_once() {
    let mut names = BTreeSet::new();
    for folder in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap() {
        declared(&folder.unwrap().path().join("src"), &mut names);
    }
    // A world registers these two when it first gives out ids, and an owner is never saved.
    let mut listed = vec!["renew.IdsMade", "renew.StableId", "renew.Owner"];
    renew_visual::built_ins(&mut |it: Descriptor| listed.push(it.name()));
    // These are of use only in a world that is synced.
    listed.extend(["renew.Composition", "renew.Held", "renew.Parked"]);
    // These are messages.
    names.retain(|name| !name.starts_with("renew.collab."));
    listed.sort_unstable();
    assert_eq!(listed, Vec::from_iter(names));
}
