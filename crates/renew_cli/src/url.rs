//! A server's URL as an argument. It is a secret, so no error quotes it, and clap never parses it.

use std::{env, fs};

use anyhow::Context;
use replicate_quic::JoinUrl;

pub(crate) fn is_url(argument: &str) -> bool {
    ["renew://", "renew:file:", "renew:env:"].iter().any(|start| argument.starts_with(start))
}

/// Other users of a machine can see a command's arguments, so one may instead say where the URL is.
pub(crate) fn read(argument: &str) -> anyhow::Result<JoinUrl> {
    let text = match argument.strip_prefix("renew:").and_then(|rest| rest.split_once(':')) {
        Some(("file", path)) => fs::read_to_string(path).with_context(|| path.to_owned())?,
        Some(("env", name)) => {
            env::var(name).ok().with_context(|| format!("${name} is not set"))?
        }
        _ => argument.to_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').parse()?)
}
