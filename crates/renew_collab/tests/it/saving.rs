//! A shared scene and its USD source.

use std::fs;
use std::path::Path;

use hierarchy::{Transform, World, clone_subtree, despawn_recursive, update_globals};
use renew_collab::{Components, Invitations, Service, ServiceOptions, UsdFollower, User};
use tempfile::tempdir;
use usd_sync::{UsdSyncService, import_usd_into_world, listing};

use crate::office::{PATIENCE, Visitor, run_until};
use crate::rig::find;

const SOURCE: &str = r#"#usda 1.0
(
    metersPerUnit = 1
)
def Xform "W" {
    def Sphere "Ball" {
        custom string maker = "Acme"
    }
    def Cube "Door" {
        double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (10, 0, 0)}
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
}
"#;

fn serve(
    folder: &Path,
    adjust: impl FnOnce(&mut ServiceOptions, UsdFollower),
) -> (Service, Visitor) {
    let (source, state) = (folder.join("scene.usda"), folder.join("state"));
    fs::write(&source, SOURCE).unwrap();
    let [(mut world, _), (other, sync)] = [World::new(), World::new()].map(|mut world| {
        let sync = UsdSyncService::open(&mut world, &source, &Default::default()).unwrap();
        (world, sync)
    });
    let mut options = ServiceOptions::default();
    adjust(&mut options, UsdFollower::new(other, sync, &Components::new()));
    let mut service = Service::open(&state, &mut world, options).unwrap();
    let mut ann = Visitor::new(&Invitations::of(state).invite(&User::new("ann", ["/"])).unwrap());
    ann.next_event(&mut service);
    (service, ann)
}

fn lines(world: &mut World) -> Vec<String> {
    _ = update_globals(world);
    listing::list(world)
        .iter()
        .map(|it| format!("{} {} {}", it.entry.name, it.type_name, it.matrix))
        .collect()
}

#[test]
fn the_layer_follows_the_edits_and_is_empty_again_when_they_are_undone() {
    let folder = tempdir().unwrap();
    let layer = folder.path().join("edits.usda");
    let start =
        || serve(folder.path(), |options, follower| options.save = Some((follower, layer.clone())));
    let wait_for = |service: &mut Service, world: &mut World| {
        run_until(service, |_, _| {
            let mut saved = World::new();
            import_usd_into_world(&mut saved, &layer, &Default::default()).unwrap();
            (lines(&mut saved) == lines(world)).then(|| fs::read_to_string(&layer).unwrap())
        })
    };
    let (mut service, mut ann) = start();
    let empty = wait_for(&mut service, &mut ann.world);
    assert!(!empty.contains("over"), "{empty}");
    let [ball, door] = ["/W/Ball", "/W/Door"].map(|path| find(&ann.world, path).unwrap());
    despawn_recursive(&mut ann.world, ball);
    ann.commit(&mut service);
    wait_for(&mut service, &mut ann.world);
    let undo = ann.guest.undo(&mut ann.world).unwrap();
    ann.wait(&mut service, undo);
    assert_eq!(wait_for(&mut service, &mut ann.world), empty);

    clone_subtree(&mut ann.world, ball).unwrap();
    ann.world.get_mut::<Transform>(door).unwrap().translation.y = 2.0;
    ann.commit(&mut service);
    let edited = wait_for(&mut service, &mut ann.world);
    assert!(edited.contains("</W/Ball>"), "the copy keeps what only the source has: {edited}");
    drop(ann);
    service.close(PATIENCE).unwrap();
    fs::remove_file(&layer).unwrap();
    start();
    assert_eq!(fs::read_to_string(&layer).unwrap(), edited);
}

#[test]
fn animation_plays_under_the_edits_and_stays_out_of_the_journal() {
    let folder = tempdir().unwrap();
    let (mut service, mut ann) =
        serve(folder.path(), |options, follower| options.play = Some(follower));
    let door = find(&ann.world, "/W/Door").unwrap();
    ann.world.get_mut::<Transform>(door).unwrap().translation.y = 2.0;
    ann.commit(&mut service);
    for time in [4.0, 7.0] {
        service.set_time(time);
        run_until(&mut service, |_, _| {
            ann.guest.update(&mut ann.world);
            let at = ann.world.get::<Transform>(door).unwrap().translation;
            (at == [time as f32, 2.0, 0.0].into()).then_some(())
        });
        let top = find(&ann.world, "/W").unwrap();
        ann.world.get_mut::<Transform>(top).unwrap().translation.z = time as f32;
        ann.commit(&mut service);
    }
    let scene = service.scene();
    let stored = scene.world().get::<Transform>(scene.entity("/W/Door").unwrap()).unwrap();
    assert_eq!((stored.translation.x, scene.edits()), (0.0, 3));
}

#[test]
fn each_guest_has_a_time_of_its_own_under_the_edits() {
    let folder = tempdir().unwrap();
    let (mut service, mut ann) =
        serve(folder.path(), |options, follower| options.timeline = Some(follower));
    let mut bob = Visitor::new(service.url());
    bob.next_event(&mut service);
    assert_eq!(bob.guest.about("timeCode"), Some("0"));
    let see = |service: &mut Service, visitor: &mut Visitor, time, at: [f32; 3]| {
        visitor.guest.seek(time);
        let door = find(&visitor.world, "/W/Door").unwrap();
        run_until(service, |_, _| {
            visitor.guest.update(&mut visitor.world);
            (visitor.world.get::<Transform>(door).unwrap().translation == at.into()).then_some(())
        });
    };
    see(&mut service, &mut bob, Some(7.0), [7.0, 0.0, 0.0]);
    let door = find(&ann.world, "/W/Door").unwrap();
    ann.world.get_mut::<Transform>(door).unwrap().translation.y = 2.0;
    ann.commit(&mut service);
    see(&mut service, &mut ann, Some(4.0), [4.0, 2.0, 0.0]);
    see(&mut service, &mut bob, Some(7.0), [7.0, 2.0, 0.0]);
    see(&mut service, &mut ann, None, [0.0, 2.0, 0.0]);
    assert_eq!((ann.guest.commit(&mut ann.world, "").unwrap(), service.scene().edits()), (None, 1));

    // An edit at another time stays where it was put, and its undo brings back the stored value.
    see(&mut service, &mut ann, Some(4.0), [4.0, 2.0, 0.0]);
    ann.world.get_mut::<Transform>(door).unwrap().translation.x = 20.0;
    ann.commit(&mut service);
    see(&mut service, &mut ann, Some(5.0), [21.0, 2.0, 0.0]);
    see(&mut service, &mut bob, None, [16.0, 2.0, 0.0]);
    for _ in 0..2 {
        let undo = ann.guest.undo(&mut ann.world).unwrap();
        ann.wait(&mut service, undo);
    }
    see(&mut service, &mut ann, Some(6.0), [6.0, 0.0, 0.0]);
    let redo = ann.guest.redo(&mut ann.world).unwrap();
    ann.wait(&mut service, redo);
    see(&mut service, &mut ann, None, [0.0, 2.0, 0.0]);
}
