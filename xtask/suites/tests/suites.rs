//! A short run of each suite, and proof that each can fail.

use renew_ecs::{Entity, World};
use renew_scene::{Parent, Propagated};
use renew_suites::{Pass, Setup, digests, relabel};

/// Runs the pass with the links that `hide` picks taken out.
fn without_links(
    world: &mut World,
    pass: Pass,
    hide: impl Fn(&World, Entity, Entity) -> bool,
) -> Propagated {
    let counts = pass(world);
    let links = world.query::<&Parent>().map(|(child, &Parent(parent))| (child, parent));
    let hidden: Vec<_> = links.filter(|&(child, parent)| hide(world, child, parent)).collect();
    for &(child, _) in &hidden {
        world.remove::<Parent>(child);
    }
    pass(world);
    for (child, parent) in hidden {
        world.insert(child, Parent(parent)).unwrap();
    }
    counts
}

/// What one sweep in slot order does: a parent in a later slot has not been placed yet.
fn in_slot_order(world: &mut World, pass: Pass) -> Propagated {
    without_links(world, pass, |_, child, parent| parent.index() > child.index())
}

/// Right wherever there is no loop, but cuts each loop at its highest slot.
fn with_another_cut(world: &mut World, pass: Pass) -> Propagated {
    without_links(world, pass, |world, child, _| {
        let above: Vec<Entity> = renew_scene::iter_ancestors(world, child).collect();
        let closes = world.get(*above.last().unwrap_or(&child)) == Some(&Parent(child));
        closes && above.iter().all(|&other| other <= child)
    })
}

#[test]
fn the_scenarios_give_their_pinned_digests() {
    digests::check(&[Setup::default()]).unwrap_or_else(|report| panic!("{report}"));
}

#[test]
fn the_digests_catch_an_order_dependent_pass_in_every_scene() {
    let report = digests::check(&[Setup::wrapped(in_slot_order)]).unwrap_err();
    assert!(report.contains(": 12 of ") && !report.contains("fixed-"), "{report}");
}

#[test]
fn only_the_shape_decides() {
    relabel::check(Setup::default(), 0, 60).unwrap_or_else(|report| panic!("{report}"));
}

#[test]
fn relabelling_shrinks_an_order_dependent_pass_to_a_parent_and_child() {
    let report = relabel::check(Setup::wrapped(in_slot_order), 0, 60).unwrap_err();
    assert!(report.contains("2D: member") && report.contains("3D: member"), "{report}");
    assert!(report.contains("member 1: entity") && !report.contains("member 2"), "{report}");
}

#[test]
fn relabelling_catches_a_loop_cut_in_the_wrong_place() {
    let report = relabel::check(Setup::wrapped(with_another_cut), 0, 60).unwrap_err();
    assert!(report.contains("is not placed as cuts at") && !report.contains("3D"), "{report}");
}
