//! The embedded journal, and the rest of a server's folder.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use hierarchy::{Transform, despawn_recursive, spawn_named};
use renew_collab::{
    Components, GuestEvent, Invitations, Journal, JournalError, Past, Service, ServiceError,
    ServiceEvent, User,
};
use tempfile::{TempDir, tempdir};

use crate::office::{PATIENCE, Visitor, open, run_until, shift, submit, x_of};
use crate::rig::{Pump, components, find, paths};

/// A folder that a server of each version of the journal left when it was killed. None ever changes.
const FIXTURES: [&str; 1] = ["journal-v1"];

fn past(folder: &Path) -> Past {
    Past::open(folder, &Journal::Embedded, &components()).unwrap()
}

fn files(folder: &Path, start: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut files: Vec<_> =
        all.filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(start)).collect();
    files.sort();
    files
}

/// A copy of a folder that is in use is what a crash would leave.
fn copy(folder: &Path) -> TempDir {
    let copy = tempdir().unwrap();
    for file in
        [files(folder, "journal"), files(folder, "checkpoint"), files(folder, "invitations.json")]
            .concat()
    {
        fs::write(copy.path().join(file.file_name().unwrap()), fs::read(&file).unwrap()).unwrap();
    }
    copy
}

fn set(service: &mut Service, xs: impl IntoIterator<Item = u32>) {
    let patches: Vec<_> = xs.into_iter().map(|x| shift(service, x as f32)).collect();
    submit(service, &patches).unwrap();
}

#[test]
fn a_guest_goes_on_through_a_restart_with_the_same_url_and_handles() {
    let folder = tempdir().unwrap();
    let url = Invitations::of(&folder).invite(&User::new("ann", ["/W/"])).unwrap();
    let (mut service, mut ann) = (open(folder.path(), |_| ()).unwrap(), Visitor::new(&url));
    assert_eq!(ann.next_event(&mut service), GuestEvent::Synced);
    assert_eq!((ann.guest.user(), ann.guest.rights()), ("ann", &["/W".to_owned()][..]));
    let pump = find(&ann.world, "/W/Pump").unwrap();
    ann.world.insert(pump, Pump { pressure: 2.0, ..Pump::default() }).unwrap();
    ann.commit(&mut service);
    let (reading, digest) = (service.url().clone(), service.scene().world().digest());
    drop(service);

    ann.world.get_mut::<Transform>(pump).unwrap().translation.x = 4.0;
    let mut service = open(folder.path(), |_| ()).unwrap();
    assert!(*service.url() == reading && service.scene().world().digest() == digest);
    ann.commit(&mut service);
    assert_eq!((x_of(service.scene().world()), find(&ann.world, "/W/Pump")), (4.0, Some(pump)));

    Invitations::of(&folder).revoke("ann").unwrap();
    for reason in ["the invitation has ended", "no invitation has this URL's token"] {
        let event = ann.next_event(&mut service);
        assert!(matches!(&event, GuestEvent::Lost(it) if it.ends_with(reason)), "{event:?}");
    }
    #[cfg(unix)]
    for file in files(folder.path(), "") {
        use std::os::unix::fs::MetadataExt;
        let (token, text) =
            (url.to_string().rsplit('/').next().unwrap().to_owned(), fs::read(&file).unwrap());
        assert!(file.metadata().unwrap().mode() & 0o077 == 0, "{file:?}");
        assert!(!String::from_utf8_lossy(&text).contains(&token));
    }
}

#[test]
fn a_second_server_another_source_and_missing_types_are_refused() {
    let folder = tempdir().unwrap();
    let from = |source| open(folder.path(), |options| options.source = source);
    let mut service = from(Some([1; 32])).unwrap();
    assert!(matches!(from(None), Err(ServiceError::InUse(_))));
    let mut ann = Visitor::new(&Invitations::of(&folder).invite(&User::new("ann", ["/"])).unwrap());
    ann.world.spawn_with((Pump::default(),));
    ann.commit(&mut service);
    drop(service);

    assert!(matches!(from(Some([2; 32])), Err(ServiceError::SourceChanged)));
    let plain = open(folder.path(), |options| options.components = Components::new());
    assert!(
        matches!(plain, Err(ServiceError::Journal(JournalError::Types(it))) if it.contains("test.Pump"))
    );
    assert_eq!(from(None).unwrap().scene().edits(), 1);
}

#[test]
fn checkpoints_bound_the_folder_and_the_past_is_whole_from_the_first() {
    let folder = tempdir().unwrap();
    let mut service = open(folder.path(), |options| options.history_bytes = 200 << 10).unwrap();
    (0..12).for_each(|batch| set(&mut service, batch * 400 + 1..=batch * 400 + 400));
    run_until(&mut service, |_, _| (!folder.path().join("checkpoint-0-0").exists()).then_some(()));
    assert!(service.close(PATIENCE).unwrap() && files(folder.path(), "checkpoint").len() <= 4);

    let past = past(folder.path());
    let Err(JournalError::NotKept { first, last: 4800 }) = past.world_at(1) else { panic!() };
    assert!((2000..4200).contains(&first), "{first}");
    for number in [first, first + 1, 4799] {
        assert_eq!(x_of(&past.world_at(number).unwrap()), number as f32);
    }
}

#[test]
fn the_past_can_be_read_beside_a_server_and_after_its_crash() {
    let folder = tempdir().unwrap();
    let mut service = open(folder.path(), |_| ()).unwrap();
    set(&mut service, 1..=3);
    let crashed = copy(folder.path());
    for folder in [folder.path(), crashed.path()] {
        let mut edits = Vec::new();
        let visited = past(folder).visit(|edit| {
            edits.push((edit.number, edit.user.to_owned(), x_of(edit.scene.world())));
            ControlFlow::Continue(())
        });
        assert!(
            visited.is_ok() && edits.into_iter().eq((1..=3).map(|n| (n, "plant".into(), n as f32)))
        );
    }
}

#[test]
fn damage_is_named_or_made_up_for_and_never_gives_another_scene() {
    let folder = tempdir().unwrap();
    let mut service = open(folder.path(), |_| ()).unwrap();
    (0..10).for_each(|batch| set(&mut service, batch * 5 + 1..=batch * 5 + 5));
    service.close(PATIENCE).unwrap();
    let mut service = open(folder.path(), |_| ()).unwrap();
    set(&mut service, [51]);
    let crashed = copy(folder.path());
    drop(service);

    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..60 {
        let damaged = copy([crashed.path(), folder.path()][round % 2]);
        let targets =
            [files(damaged.path(), "checkpoint"), vec![damaged.path().join("journal.redb"); 4]]
                .concat();
        let file = random.choice(&targets).unwrap();
        let mut bytes = fs::read(file).unwrap();
        let used: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] != 0).collect();
        let front = used.len() >> random.u8(..8);
        let at = used[random.usize(..=front.min(used.len() - 1))];
        match round % 5 {
            0 => bytes.truncate(at * random.usize(..2)),
            1 => bytes[at..].iter_mut().take(4096).for_each(|byte| *byte = 0),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
        fs::write(file, &bytes).unwrap();
        match open(damaged.path(), |_| ()) {
            Ok(service) => assert_eq!(
                (service.scene().edits(), x_of(service.scene().world())),
                (51, 51.0),
                "{file:?} {at}"
            ),
            Err(ServiceError::Journal(JournalError::Damaged(_))) => refused += 1,
            Err(error) => panic!("{file:?} {at}: {error}"),
        }
    }
    assert!(refused > 10, "{refused}");
}

#[test]
fn a_lost_file_never_begins_the_scene_again() {
    let folder = tempdir().unwrap();
    let mut service = open(folder.path(), |_| ()).unwrap();
    set(&mut service, [1]);
    service.close(PATIENCE).unwrap();
    for lost in ["journal", "checkpoint"] {
        let rest = copy(folder.path());
        files(rest.path(), lost).iter().for_each(|file| fs::remove_file(file).unwrap());
        assert!(matches!(
            open(rest.path(), |_| ()),
            Err(ServiceError::Journal(JournalError::Damaged(_)))
        ));
    }
    fs::write(files(folder.path(), "checkpoint").last().unwrap(), "").unwrap();
    let mut service = open(folder.path(), |_| ()).unwrap();
    let events = run_until(&mut service, |_, events| Some(events));
    assert!(
        matches!(&events[..], [ServiceEvent::Warning(it)] if it.contains("an earlier checkpoint"))
    );
    assert_eq!(x_of(service.scene().world()), 1.0);
}

#[test]
fn every_version_of_the_journal_still_opens() {
    let (now, fixtures) =
        (tempdir().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures"));
    let url = Invitations::of(&now).invite(&User::new("ann", ["/W"])).unwrap();
    let (mut service, mut ann) = (open(now.path(), |_| ()).unwrap(), Visitor::new(&url));
    ann.next_event(&mut service);
    let [top, pump, tank] =
        ["/W", "/W/Pump", "/W/Tank"].map(|path| find(&ann.world, path).unwrap());
    ann.world
        .insert(pump, Pump { pressure: 1.5, feeds: tank, tags: vec!["é".into()], heat: 0 })
        .unwrap();
    ann.commit(&mut service);
    despawn_recursive(&mut ann.world, tank);
    ann.commit(&mut service);
    service.close(std::time::Duration::ZERO).unwrap();
    let mut service = open(now.path(), |_| ()).unwrap();
    let undo = ann.guest.undo(&mut ann.world).unwrap();
    ann.wait(&mut service, undo);
    let twin = spawn_named(&mut ann.world, "Tank");
    hierarchy::set_parent_local(&mut ann.world, twin, Some(top));
    ann.commit(&mut service);
    set(&mut service, [7]);
    if std::env::var_os("RENEW_NEW_FIXTURE").is_some() {
        fs::rename(copy(now.path()).keep(), std::env::temp_dir().join("journal-new")).unwrap();
    }

    for fixture in FIXTURES {
        let folder = copy(&fixtures.join(fixture));
        let service = open(folder.path(), |_| ()).unwrap();
        let (scene, world) = (service.scene(), service.scene().world());
        assert!(paths(world).iter().map(|it| &it.0).eq(["/W", "/W/Pump", "/W/Tank", "/W/Tank_1"]));
        let pump = world.get::<Pump>(scene.entity("/W/Pump").unwrap()).unwrap();
        assert_eq!((Some(pump.feeds), pump.pressure), (scene.entity("/W/Tank"), 1.5));
        assert_eq!((scene.edits(), x_of(world)), (5, 7.0));
        assert_eq!(paths(&past(folder.path()).world_at(2).unwrap()).len(), 2);
        assert_eq!(Invitations::of(&folder).list().unwrap(), [User::new("ann", ["/W"])]);
    }
}
