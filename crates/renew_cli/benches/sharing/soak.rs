//! Three servers, three brokers and 48 clients, of which servers and brokers are killed in turn.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use hierarchy::{Transform, set_parent_local, spawn_named};
use renew_collab::GuestEvent;

use crate::brokers::Brokers;
use crate::process::{Folder, read, wait_for};
use crate::{Visitor, invite, serve, stage};

const CLIENTS: usize = 48;
const STATES: [&str; 3] = ["a", "b", "c"];
/// How long each victim stays dead, and then all are alive.
const PHASE: Duration = Duration::from_secs(6);

pub(crate) fn run() {
    let folder = Folder::with(&stage(1000));
    let mut brokers = Brokers::start(&folder, 3, &[]);
    let journal = brokers.url();
    let start = |state| Some(serve(&folder, state, Some(&journal)));
    let mut servers = STATES.map(start);
    let urls = servers.each_mut().map(|server| server.as_mut().unwrap().url());
    let client = |index: usize| {
        let name = format!("user{index}");
        let mut urls = STATES.map(|state| invite(&folder, state, &name));
        urls.rotate_left(index % 3);
        folder.spawn(Command::new(env::current_exe().unwrap()).args(["client", &name]).args(urls))
    };
    let mut clients: Vec<_> = (0..CLIENTS).map(client).collect();
    clients.iter().for_each(|client| client.wait_to_say("joined"));

    for (victim, state) in STATES.into_iter().enumerate() {
        thread::sleep(PHASE);
        println!("killing server {state}");
        servers[victim] = None;
        thread::sleep(PHASE);
        servers[victim] = start(state);
        assert_eq!(servers[victim].as_mut().unwrap().url(), urls[victim]);
        println!("killing broker {victim}");
        brokers.kill(victim);
        thread::sleep(2 * PHASE);
        brokers.revive(victim);
    }
    thread::sleep(PHASE);
    fs::write(folder.0.path().join("stop"), "").unwrap();
    clients.iter().for_each(|client| client.wait_to_say("answered"));

    let history = folder.run(&["history", "--state", "a", "--journal", &journal, "--json"]);
    let digest = |url: &String| {
        let visitor = Visitor::join(&[url]);
        visitor.guest.replicator().digest(&visitor.world)
    };
    let agreed = wait_for(|| {
        Some(digest(&urls[0])).filter(|&it| urls[1..].iter().all(|url| digest(url) == it))
    });
    fs::write(folder.0.path().join("digest"), agreed.to_string()).unwrap();
    let said: String = clients.iter_mut().map(|client| client.finish().unwrap()).collect();
    let lines = |start| said.lines().filter_map(move |line| line.strip_prefix(start));
    let name = |line: &str| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()["name"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let mut kept: Vec<_> = history.lines().map(name).collect();
    let mut accepted: Vec<_> = lines("accepted ").collect();
    kept.sort();
    accepted.sort_unstable();
    assert!(
        kept == accepted,
        "the journal has {} edits, and {} were accepted",
        kept.len(),
        accepted.len()
    );

    let mut refusals = BTreeMap::<_, usize>::new();
    lines("refused ").for_each(|kind| *refusals.entry(kind).or_default() += 1);
    let (count, losses) = (accepted.len(), lines("lost").count());
    println!(
        "All {CLIENTS} clients and 3 servers ended with the digest {agreed:016x}, after {losses} lost connections."
    );
    println!(
        "The journal has each of the {count} accepted edits once, and none of those refused: {refusals:?}"
    );
    let logs = servers
        .iter()
        .flatten()
        .flat_map(|server| Vec::from_iter(read(&server.log).lines().map(String::from)));
    let warnings: BTreeSet<_> = logs.filter(|line| line.starts_with("warning")).collect();
    warnings.iter().for_each(|warning| println!("{warning}"));
}

/// Edits four times a second until there is a file `stop`, and ends when it has the `digest`.
pub(crate) fn client(name: &str, urls: &[&str]) {
    let (Visitor { mut guest, mut world, parts }, start) = (Visitor::join(urls), Instant::now());
    let (mut random, mut names, mut is_answered) = (fastrand::Rng::new(), BTreeMap::new(), false);
    eprintln!("joined");
    while start.elapsed() < Duration::from_secs(600) {
        thread::sleep(Duration::from_millis(50));
        let is_editing = !Path::new("stop").exists();
        if is_editing && random.u8(..5) == 0 {
            let [part, other] = [(); 2].map(|()| parts[random.usize(..40)]);
            match random.u8(..4) {
                0 => _ = set_parent_local(&mut world, part, Some(other)),
                1 => _ = spawn_named(&mut world, name),
                _ => world.get_mut::<Transform>(part).unwrap().translation.y = random.f32(),
            }
            let title = format!("{name} {}", names.len());
            names.extend(guest.commit(&mut world, &title).unwrap().map(|edit| (edit, title)));
        }
        for event in guest.update(&mut world) {
            match event {
                GuestEvent::Accepted(edit) => println!("accepted {}", names[&edit]),
                GuestEvent::Refused { refusal, .. } => {
                    println!("refused {}", format!("{refusal:?}").split('(').next().unwrap());
                }
                GuestEvent::Lost(_) => println!("lost"),
                _ => {}
            }
        }
        if !is_editing && guest.unanswered() == 0 && !is_answered {
            is_answered = true;
            eprintln!("answered");
        }
        if fs::read_to_string("digest")
            .is_ok_and(|it| it == guest.replicator().digest(&world).to_string())
        {
            return;
        }
    }
    panic!("it never had the servers' scene");
}
