//! Durable edits a second, their way to another client, restarts, and what a viewer costs.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::thread;
use std::time::{Duration, Instant};

use hierarchy::{Transform, World};
use renew_collab::{GuestEvent, Journal, Service, ServiceOptions};
use replicate::{Client, SceneReplicator};
use replicate_quic::QuicClient;

use crate::brokers::Brokers;
use crate::process::{Folder, Process, read};
use crate::{Visitor, invite, serve, stage};

const NODES: usize = 100_000;
/// How many edits are sent ahead of their verdicts.
const AHEAD: usize = 256;
const POLL: Duration = Duration::from_millis(1);

pub(crate) fn run() {
    let folder = Folder::with(&stage(NODES));
    let brokers = Brokers::start(&folder, 3, &[]);
    println!("Beside them, a plain file takes {:.0} synced writes a second.\n", syncs(&folder));
    println!(
        "| Journal | Durable edits a second | To another client: median, 99%, ms | Restart after 1,000, ms | After 1,000,000, ms | Ratio | The journal's share of those, ms |"
    );
    println!("| --- | --: | --: | --: | --: | --: | --: |");
    measure(&folder, "Embedded", None);
    measure(&folder, "NATS", Some(&brokers.url()));
    drop(brokers);
    viewers(&folder);
}

fn measure(folder: &Folder, name: &str, journal: Option<&str>) {
    let (url, mut server) = (invite(folder, name, "ann"), serve(folder, name, journal));
    server.url();
    // In a cluster the other client has a server of its own.
    let mut second = journal.map(|_| serve(folder, "second", journal));
    let other = second.as_mut().map_or_else(|| server.url(), Process::url);
    let mut ann = Visitor::join(&[&url]);
    let [median, worst] = latency(&mut ann, &other);
    drop((second, server));

    let (soon, _server) = restart(folder, name, journal);
    let rate = flood(&mut ann, 999_000);
    drop(_server);
    let (late, _server) = restart(folder, name, journal);
    // Its edits are all there, or the joiner would differ.
    let replicator = ann.guest.replicator();
    assert_eq!(replicator.digest(&Visitor::join(&[&url]).world), replicator.digest(&ann.world));
    let ratio = late[0] / soon[0];
    println!(
        "| {name} | {rate:.0} | {median:.1}, {worst:.1} | {:.0} | {:.0} | {ratio:.2} | {:.0}, {:.0} |",
        soon[0], late[0], soon[1], late[1]
    );
}

/// Makes 1,000 edits, 100 a second. Returns how long they took to show in another client's world.
fn latency(ann: &mut Visitor, other: &str) -> [f64; 2] {
    const EDITS: usize = 1000;
    let (sender, seen) = channel();
    let times = thread::scope(|scope| {
        scope.spawn(|| {
            let mut bob = Visitor::join(&[other]);
            sender.send(Instant::now()).unwrap();
            for part in bob.parts[..EDITS].iter().copied() {
                while bob.world.get::<Transform>(part).unwrap().translation.y == 0.0 {
                    thread::sleep(POLL);
                    bob.guest.update(&mut bob.world);
                }
                sender.send(Instant::now()).unwrap();
            }
        });
        let idle = |ann: &mut Visitor| {
            ann.guest.update(&mut ann.world);
            thread::sleep(POLL);
        };
        while seen.try_recv().is_err() {
            idle(ann);
        }
        let edit = |index: usize| {
            let start = Instant::now();
            ann.world.get_mut::<Transform>(ann.parts[index]).unwrap().translation.y = 1.0;
            ann.guest.commit(&mut ann.world, "Lift").unwrap();
            while start.elapsed() < Duration::from_millis(10)
                || index + 1 == EDITS && ann.guest.unanswered() > 0
            {
                idle(ann);
            }
            start
        };
        Vec::from_iter((0..EDITS).map(edit))
    });
    let mut delays: Vec<_> = times.into_iter().zip(seen).map(|(made, seen)| seen - made).collect();
    delays.sort();
    [EDITS / 2, EDITS * 99 / 100].map(|place| delays[place].as_secs_f64() * 1e3)
}

/// Commits so many moves of one node each, and returns how many were accepted in a second.
fn flood(ann: &mut Visitor, count: usize) -> f64 {
    let (mut made, mut accepted, mut start) = (0, 0, None);
    while accepted < count {
        while made < count && ann.guest.unanswered() < AHEAD {
            let part = ann.parts[made * 7919 % ann.parts.len()];
            ann.world.get_mut::<Transform>(part).unwrap().translation.y += 1.0;
            ann.guest.commit(&mut ann.world, "Lift").unwrap();
            made += 1;
        }
        for event in ann.guest.update(&mut ann.world) {
            assert!(!matches!(event, GuestEvent::Refused { .. }), "{event:?}");
            accepted += usize::from(matches!(event, GuestEvent::Accepted(_)));
        }
        // The wait for the restarted server is no part of it.
        start = start.or((accepted > 0).then(|| (Instant::now(), accepted)));
        thread::sleep(POLL);
    }
    let (start, early) = start.unwrap();
    (count - early) as f64 / start.elapsed().as_secs_f64()
}

/// After a kill: the milliseconds until a server prints its URL, and until the library alone has opened
/// the journal, without reading the source. Each is the least of three.
fn restart(folder: &Folder, state: &str, journal: Option<&str>) -> ([f64; 2], Process) {
    let (mut least, mut last) = ([f64::MAX; 2], None);
    for _ in 0..3 {
        drop(last.take());
        // That is of a copy, which is then thrown away, so that each start finds what the kill left.
        let (from, copy) = (folder.0.path().join(state), tempfile::tempdir().unwrap());
        for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
        }
        let mut options = ServiceOptions::default();
        options.journal =
            journal.map_or(Journal::Embedded, |url| Journal::Nats(Box::new(url.parse().unwrap())));
        let start = Instant::now();
        let service = Service::open(&copy, &mut World::new(), options).unwrap();
        least[1] = least[1].min(start.elapsed().as_secs_f64() * 1e3);
        drop(service);

        let (start, server) = (Instant::now(), serve(folder, state, journal));
        while read(&server.out).is_empty() {
            assert!(start.elapsed() < Duration::from_secs(60), "{}", read(&server.log));
            thread::sleep(POLL);
        }
        least[0] = least[0].min(start.elapsed().as_secs_f64() * 1e3);
        last = Some(server);
    }
    (least, last.unwrap())
}

/// The server's memory and processor time with few viewers and with more, while 100 edits a second go on.
fn viewers(folder: &Folder) {
    const SECONDS: u64 = 10;
    let mut server = serve(folder, "Embedded", None);
    let (url, mut ann) = (server.url(), Visitor::join(&[&invite(folder, "Embedded", "ann")]));
    let (is_over, (sender, joined)) = (AtomicBool::new(false), channel());
    println!(
        "\n| Viewers | Server's memory, MiB | Share of a core | Its time for each join, ms | Each got, MiB |"
    );
    println!("| --: | --: | --: | --: | --: |");
    thread::scope(|scope| {
        let mut count = 0;
        for more in [2, 32] {
            let (before, mut bytes) = (usage(&server)[1], 0);
            for _ in 0..more {
                scope.spawn(|| view(&url, &is_over, &sender));
                bytes = wait(&mut ann, || joined.try_recv().ok());
            }
            count += more;
            let (start, settled) = (Instant::now(), usage(&server)[1]);
            for edit in 1..=100 * SECONDS {
                ann.world.get_mut::<Transform>(ann.parts[edit as usize]).unwrap().translation.y +=
                    1.0;
                ann.guest.commit(&mut ann.world, "Lift").unwrap();
                wait(&mut ann, || {
                    (start.elapsed() >= Duration::from_millis(10 * edit)).then_some(())
                });
            }
            let [memory, time] = usage(&server);
            let (share, join) =
                ((time - settled) / SECONDS as f64, (settled - before) * 1e3 / more as f64);
            println!(
                "| {count} | {memory:.0} | {share:.3} | {join:.0} | {:.1} |",
                bytes as f64 / 1048576.0
            );
        }
        is_over.store(true, Ordering::Relaxed);
    });
}

fn wait<T>(ann: &mut Visitor, mut found: impl FnMut() -> Option<T>) -> T {
    loop {
        ann.guest.update(&mut ann.world);
        if let Some(found) = found() {
            return found;
        }
        thread::sleep(POLL);
    }
}

/// Follows the scene at 60 frames a second, and says how many bytes it took to join.
fn view(url: &str, is_over: &AtomicBool, joined: &std::sync::mpsc::Sender<u64>) {
    let (protocol, mut world) =
        (Client::new(SceneReplicator::new(), Default::default()), World::new());
    let mut client =
        QuicClient::connect(protocol, &url.parse().unwrap(), Default::default()).unwrap();
    while !is_over.load(Ordering::Relaxed) {
        if client.update(&mut world).unwrap().contains(&replicate::ClientEvent::Synced) {
            joined.send(client.protocol().progress().bytes).unwrap();
        }
        thread::sleep(Duration::from_millis(16));
    }
}

/// Resident mebibytes, and seconds of processor time. It needs Linux.
fn usage(process: &Process) -> [f64; 2] {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.child.id())).unwrap();
    let field = |place: usize| stat.split(' ').nth(place).unwrap().parse::<f64>().unwrap();
    let setting = |name| {
        let output = Command::new("getconf").arg(name).output().unwrap().stdout;
        String::from_utf8(output).unwrap().trim().parse::<f64>().unwrap()
    };
    [field(23) * setting("PAGESIZE") / 1048576.0, (field(13) + field(14)) / setting("CLK_TCK")]
}

/// What a journal without groups could reach on this disk.
fn syncs(folder: &Folder) -> f64 {
    let (mut file, start) = (File::create(folder.0.path().join("plain")).unwrap(), Instant::now());
    for _ in 0..500 {
        file.write_all(&[1; 300]).and_then(|()| file.sync_data()).unwrap();
    }
    500.0 / start.elapsed().as_secs_f64()
}
