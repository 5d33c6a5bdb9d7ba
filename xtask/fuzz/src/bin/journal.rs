//! No entry, checkpoint, edit or news of another host may panic a host, even with a right checksum. A
//! scene that has taken one can be drawn, and comes back the same from a checkpoint.
//!
//! The first byte of the input says which of the four the rest is.

#![no_main]

use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use libfuzzer_sys::fuzz_target;
use renew_collab::{Host, Scene, User};
use renew_ecs::Patch;
use renew_fuzz::{begin, components, draw, edits, sealed, seed, unsealed};

const CHECKSUM: usize = 16;

static FIRST: LazyLock<Vec<u8>> = LazyLock::new(|| begin().checkpoint().into_bytes());
static EDITS: LazyLock<Vec<Patch>> = LazyLock::new(edits);

fn host_of(checkpoint: &[u8]) -> Option<Host> {
    Some(Host::new(Scene::load(checkpoint, &components()).ok()?, 1))
}

/// Returns the entry, unless the edit was refused before the journal.
fn submit(host: &mut Host, patch: &Patch) -> Option<Vec<u8>> {
    host.submit(&User::new("ada", ["/Orrery"]), "Edit", patch);
    let entry = host.poll_entry(UNIX_EPOCH)?;
    host.handle_appended(Ok(()));
    host.handle_entry(host.scene().position().checked_add(1)?, &entry).unwrap();
    Some(entry)
}

fn seeds() -> Vec<Vec<u8>> {
    let stored = |kind, bytes: &[u8]| [&[kind], &bytes[..bytes.len() - CHECKSUM]].concat();
    let mut host = host_of(&FIRST).unwrap();
    let mut seeds = vec![b"\x03RNWG\x01".to_vec()];
    for patch in &*EDITS {
        seeds.push(stored(0, &submit(&mut host, patch).unwrap()));
        seeds.push([&[2], &unsealed(patch)[..]].concat());
    }
    seeds.push(stored(1, &host.scene().checkpoint().into_bytes()));
    seeds
}

fn take(kind: u8, content: &[u8]) -> Option<Host> {
    let stored = [content, &blake3::hash(content).as_bytes()[..CHECKSUM]].concat();
    let mut host = host_of(if kind == 1 { &stored } else { &FIRST })?;
    match kind {
        0 => host.handle_entry(1, &stored).ok()?,
        2 => _ = submit(&mut host, &sealed(content)?),
        3 => host.handle_relay(content),
        _ => {}
    }
    Some(host)
}

fuzz_target!(init: seed("journal", seeds()), |input: &[u8]| {
    let [kind, content @ ..] = input else { return };
    let Some(mut host) = take(kind % 4, content) else { return };
    host.poll_relay(Duration::from_secs(1));
    submit(&mut host, &EDITS[usize::from(kind / 4) % EDITS.len()]);
    let copy = Scene::load(&host.scene().checkpoint().into_bytes(), &components()).unwrap();
    assert_eq!(copy.world().digest(), host.scene().world().digest());
    draw(&mut copy.into_world());
});
