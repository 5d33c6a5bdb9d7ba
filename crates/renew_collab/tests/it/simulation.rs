//! Eight editors on three hosts, with loss, reconnects, crashes and a journal that fails.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::thread;

use fastrand::Rng;
use hierarchy::{
    Entity, Name, Transform, World, clone_subtree, despawn_recursive, parent_loops, parent_of,
    set_parent_local, set_sibling_index, spawn_named,
};
use renew_collab::{EditId, GuestEvent, Scene, User};
use renew_ecs::StableId;

use crate::rig::{Editor, Outcome, Pump, Rig, components, paths, world_of};

const RIGHTS: [&[&str]; 8] = [
    &["/"],
    &["/"],
    &["/W"],
    &["/W/A"],
    &["/W/A", "/W/B"],
    &["/W/B/X"],
    &[],
    // This one only writes ever greater numbers to its own prim, which must then never go back.
    &["/Dial"],
];
const STEADY: usize = 7;

/// How often each thing happened, to show that the run is worth something.
#[derive(Debug, Default)]
struct Tally {
    accepted: usize,
    refused: BTreeMap<String, usize>,
}

#[test]
fn some_seeds_keep_every_promise() {
    run_all(0..6);
}

#[test]
#[ignore = "wants a release build: `cargo xtask simulation --sharing` runs it"]
fn a_thousand_seeds_keep_every_promise() {
    thread::scope(|scope| {
        scope.spawn(|| run_all(0..500));
        run_all(500..1000);
    });
}

fn run_all(seeds: std::ops::Range<u64>) {
    let mut tally = Tally::default();
    for seed in seeds.clone() {
        let run = thread::Builder::new().name(format!("seed {seed}"));
        thread::scope(|scope| {
            run.spawn_scoped(scope, || simulate(seed, &mut tally)).unwrap().join().unwrap();
        });
    }
    println!("seeds {seeds:?}: {tally:?}");
    assert!(tally.accepted > 20 * seeds.count() && tally.refused.len() == 4, "{tally:?}");
}

fn simulate(seed: u64, tally: &mut Tally) {
    let mut prims = vec!["/Dial".to_owned(), "/W".to_owned()];
    for top in ["/W/A", "/W/B", "/W/C"] {
        prims.extend(["", "/X", "/X/P", "/Y"].map(|below| format!("{top}{below}")));
    }
    let users =
        (0..).zip(RIGHTS).map(|(n, rights)| User::new(&format!("user{n}"), rights.to_vec()));
    let mut rig = Rig::new(world_of(&prims), 3, &users.collect::<Vec<_>>(), seed);
    (rig.loss, rig.delay) = (rig.random.f32() * 0.3, rig.random.u32(1..6));
    let mut names: [BTreeMap<EditId, String>; 8] = Default::default();
    let mut dial = Vec::new();

    for step in 1..=150 {
        disturb(&mut rig);
        for (editor, names) in rig.editors[..STEADY].iter_mut().zip(&mut names) {
            if rig.random.u8(..6) == 0 {
                names.extend(act(editor, &mut rig.random, step));
            }
        }
        let steady = &mut rig.editors[STEADY];
        if rig.random.u8(..4) == 0 {
            steady.pose("/Dial").translation.x = step as f32;
            dial.push((steady.commit(), step as f32));
            names[STEADY].extend(dial.last().map(|it| (it.0, "Edit".to_owned())));
        }
        let handles: Vec<_> = rig.editors.iter().map(|editor| by_id(&editor.world)).collect();
        rig.step();

        for (editor, before) in rig.editors.iter().zip(handles) {
            assert!(parent_loops(&editor.world).is_empty());
            assert!(
                by_id(&editor.world)
                    .iter()
                    .all(|(id, now)| before.get(id).is_none_or(|it| it == now))
            );
        }
        let steady = &rig.editors[STEADY];
        let is_refused = |id| {
            steady
                .events
                .iter()
                .any(|it| matches!(it, GuestEvent::Refused { edit, .. } if *edit == id))
        };
        let last = dial.iter().rfind(|(edit, _)| !is_refused(*edit));
        assert_eq!(steady.x("/Dial"), last.map_or(0.0, |it| it.1));
    }
    for (editor, names) in rig.editors.iter_mut().zip(&mut names) {
        names.extend(
            editor.guest.commit(&mut editor.world, "Last").unwrap().map(|it| (it, "Last".into())),
        );
    }
    rig.nodes.iter_mut().for_each(|node| (node.journal, node.is_reading) = (Outcome::Stored, true));
    rig.settle();

    let journalled = audit(&rig);
    for (editor, names) in rig.editors.iter().zip(names) {
        let mut accepted = Vec::new();
        for (edit, name) in names {
            match editor.verdict(edit) {
                Ok(()) => accepted.push(name),
                Err(refusal) => {
                    let kind = format!("{refusal:?}").split('(').next().unwrap().to_owned();
                    *tally.refused.entry(kind).or_default() += 1;
                }
            }
        }
        tally.accepted += accepted.len();
        assert_eq!(journalled.get(&editor.user.name).cloned().unwrap_or_default(), accepted);
    }
}

fn disturb(rig: &mut Rig) {
    let (editor, node) = (rig.random.usize(..8), rig.random.usize(..3));
    match rig.random.u8(..100) {
        0..2 => rig.crash(node),
        2..5 => rig.take_checkpoint(node),
        5..10 => rig.cut(editor),
        10..12 => rig.nodes[node].journal = Outcome::NotStored,
        12..15 => rig.nodes[node].journal = Outcome::Doubtful,
        15..17 => rig.nodes[node].is_reading = false,
        17..45 => (rig.nodes[node].journal, rig.nodes[node].is_reading) = (Outcome::Stored, true),
        _ if !rig.is_connected(editor) => rig.connect(editor, node),
        _ => {}
    }
}

/// Does something to any prims, whatever the editor's rights. Returns the edits that this made.
fn act(editor: &mut Editor, random: &mut Rng, step: u32) -> Vec<(EditId, String)> {
    let Editor { guest, world, user, .. } = editor;
    let mut all = paths(world);
    all.retain(|it| it.0 != "/Dial");
    if random.u8(..5) != 0 && all.iter().any(|it| is_within(&it.0, &user.rights)) {
        all.retain(|it| is_within(&it.0, &user.rights));
    }
    let mut pick = || random.choice(&all).map(|it| it.1);
    let (Some(entity), Some(other)) = (pick(), pick()) else { return Vec::new() };
    let action = random.u8(..17);
    match action {
        0..3 => _ = world.get_mut::<Transform>(entity).map(|it| it.translation.x = step as f32),
        3 => _ = world.get_mut::<Transform>(entity).map(|it| it.rotation.y = step as f32),
        4..7 => _ = set_parent_local(world, entity, Some(other)),
        7 => _ = set_sibling_index(world, entity, 0),
        8 => {
            let new = spawn_named(world, ["X", "New"][random.usize(..2)]);
            set_parent_local(world, new, Some(other));
        }
        9 if world.entities().len() < 40 => _ = clone_subtree(world, entity),
        10 if parent_of(world, entity).is_some() => _ = despawn_recursive(world, entity),
        11 => _ = world.insert(entity, Name::new(["X", "Y", "A"][random.usize(..3)])),
        12 => {
            let pressure = random.f32() * 13.0;
            _ = world.insert(
                entity,
                Pump { pressure, feeds: other, tags: vec![step.to_string()], heat: 0 },
            );
        }
        _ => {}
    }
    // Some stay uncommitted for a while, as a drag does.
    if action < 13 && random.u8(..5) == 0 {
        return Vec::new();
    } else if action == 13 {
        _ = guest.cancel(world);
    }
    let name = format!("step {step}");
    let mut edits = Vec::from_iter(guest.commit(world, &name).unwrap().map(|edit| (edit, name)));
    let (name, outcome) = match action {
        14 | 15 => (
            format!("Undo {}", guest.history().undo_names().next().unwrap_or("")),
            guest.undo(world),
        ),
        16 => (
            format!("Redo {}", guest.history().redo_names().next().unwrap_or("")),
            guest.redo(world),
        ),
        _ => return edits,
    };
    edits.extend(outcome.ok().flatten().map(|edit| (edit, name)));
    edits
}

fn is_within(path: &str, rights: &[String]) -> bool {
    rights.iter().any(|top| top == "/" || format!("{path}/").starts_with(&format!("{top}/")))
}

fn by_id(world: &World) -> BTreeMap<StableId, Entity> {
    world.query::<&StableId>().map(|(entity, &id)| (id, entity)).collect()
}

/// Replays the journal, and compares whole scenes to see that each edit changed only what its user may.
/// Returns the names of each user's edits.
fn audit(rig: &Rig) -> BTreeMap<String, Vec<String>> {
    let look = |world: &World| {
        let prim = |(path, entity)| {
            let parent = parent_of(world, entity).and_then(|it| world.get::<StableId>(it).copied());
            let tags = world.get::<Pump>(entity).map(|it| it.tags.clone());
            let own = (world.get::<Transform>(entity).copied(), world.get::<Name>(entity).cloned());
            (*world.get::<StableId>(entity).unwrap(), (path, parent, tags, own))
        };
        let prims: BTreeMap<_, _> = paths(world).into_iter().map(prim).collect();
        // An outline leaves out what is in a loop.
        assert_eq!(prims.len(), world.entities().len());
        prims
    };
    let mut scene = Scene::load(&rig.first, &components()).unwrap();
    let (mut before, mut names) = (look(scene.world()), BTreeMap::<_, Vec<_>>::new());
    for (position, entry) in (1..).zip(&rig.entries) {
        let applied = scene.apply(position, entry, |edit| {
            let user = &rig.editors.iter().find(|it| it.user.name == edit.user).unwrap().user;
            let after = look(edit.scene.world());
            for (id, (path, ..)) in before.iter().chain(&after) {
                assert!(before.get(id) == after.get(id) || is_within(path, &user.rights), "{path}");
            }
            for (id, (path, ..)) in &after {
                assert_eq!(edit.scene.entity(path), edit.scene.world().entity_with_id(*id));
            }
            before = after;
            names.entry(user.name.clone()).or_default().push(edit.name.to_owned());
            ControlFlow::Continue(())
        });
        applied.unwrap();
    }
    assert_eq!(scene.world().digest(), rig.scene().digest());
    names
}
