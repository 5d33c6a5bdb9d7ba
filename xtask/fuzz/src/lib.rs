//! What the targets share.

mod specimen;
mod usd;

use std::fs;
use std::path::Path;

pub use specimen::{Pump, begin, components, draw, edits, sample, sample_text};
pub use usd::{fixtures, import_options, open, read_usd};

/// Adds sound inputs to a target's corpus, before the fuzzer reads that.
pub fn seed(target: &str, inputs: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), input).unwrap();
    }
}

/// Returns a patch's bytes without their checksum, which would stop every damaged one at the door.
pub fn unsealed(patch: &renew_ecs::Patch) -> Vec<u8> {
    let mut bytes = patch.to_bytes();
    bytes.truncate(bytes.len() - size_of::<u64>());
    bytes
}

/// The inverse of [`unsealed`], if that is a patch.
pub fn sealed(content: &[u8]) -> Option<renew_ecs::Patch> {
    let checksum = twox_hash::XxHash64::oneshot(0, content).to_le_bytes();
    renew_ecs::Patch::from_bytes(&[content, &checksum].concat()).ok()
}

/// Each three bytes of `damage` are a position and the byte to put there.
pub fn damaged<'a>(bytes: &'a mut [u8], damage: &[u8]) -> &'a [u8] {
    for &[low, high, byte] in damage.as_chunks().0 {
        if let Some(at) = usize::from(u16::from_le_bytes([low, high])).checked_rem(bytes.len()) {
            bytes[at] = byte;
        }
    }
    bytes
}
