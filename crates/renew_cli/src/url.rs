//! A server's URL as an argument. It is a secret, so no error quotes it, and clap never parses it.

use std::fs::File;
use std::io::Read;
use std::{env, io};

use anyhow::Context;
use replicate_quic::JoinUrl;

/// More than any URL has. The file may be a pipe or a device, and have no end.
const MOST_BYTES: u64 = 4096;

pub(crate) fn is_url(argument: &str) -> bool {
    ["renew://", "renew:file:", "renew:env:"].iter().any(|start| argument.starts_with(start))
}

/// Other users of a machine can see a command's arguments, so one may instead say where the URL is.
pub(crate) fn read(argument: &str) -> anyhow::Result<JoinUrl> {
    let text = match argument.strip_prefix("renew:").and_then(|rest| rest.split_once(':')) {
        Some(("file", path)) => File::open(path)
            .and_then(|file| io::read_to_string(file.take(MOST_BYTES)))
            .with_context(|| path.to_owned())?,
        Some(("env", name)) => {
            env::var(name).ok().with_context(|| format!("${name} is not set"))?
        }
        _ => argument.to_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').parse()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_start_of_a_file_is_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let is_unreadable = |text: usize| {
            std::fs::write(&file, [vec![b'x'; text], vec![0xff]].concat()).unwrap();
            read(&format!("renew:file:{}", file.path().display())).unwrap_err().is::<io::Error>()
        };
        assert!(is_unreadable(4095) && !is_unreadable(4096));
    }
}
