//! `renew invite`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use renew_collab::{Invitations, User};
use usd_sync::usd_stage::Escaped;

use crate::messages::{STDOUT_FAILS, say};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder that `renew serve --state` uses.
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
    /// Whom to invite. Their earlier URL stops working. Without it, those who are invited are listed.
    name: Option<String>,
    /// Let them edit this prim and those below it, or with `/` all [default: they only read].
    #[arg(long, value_name = "PATH", requires = "name")]
    edit: Vec<String>,
    /// Print only the token, for HTTP.
    #[arg(long, requires = "name")]
    token: bool,
    /// Print a link to the page that `renew serve --http` serves, for a browser.
    #[arg(long, requires = "name", conflicts_with = "token")]
    link: bool,
    /// End their invitation instead, and their connections.
    #[arg(long, requires = "name", conflicts_with_all = ["edit", "token", "link"])]
    revoke: bool,
}

pub(crate) fn run(Args { state, name, edit, token, link, revoke }: &Args) -> anyhow::Result<()> {
    let (invitations, is_there, mut out) = (Invitations::of(state), state.exists(), io::stdout());
    let Some(name) = name else {
        ensure!(is_there, "{}: there is no such folder", state.display());
        let line = |User { name, rights, .. }| match &rights[..] {
            [] => writeln!(out, "{}  reads", Escaped(name)),
            paths => writeln!(out, "{}  edits {}", Escaped(name), Escaped(paths.join(" "))),
        };
        return invitations.list()?.into_iter().try_for_each(line).context(STDOUT_FAILS);
    };
    if *revoke {
        return Ok(invitations.revoke(name)?);
    }
    let page = link.then(|| page_of(&invitations)).transpose()?;
    let url = invitations.invite(&User::new(name, edit))?.to_string();
    if !is_there {
        say(format_args!("warning: {} is new, and no server has used it yet", state.display()));
    }
    let shown = url.rsplit('/').next().filter(|_| *token || *link).unwrap_or(&url);
    writeln!(out, "{}{shown}", page.unwrap_or_default()).context(STDOUT_FAILS)
}

/// The token follows as a fragment, which a browser sends to no server or proxy.
fn page_of(invitations: &Invitations) -> anyhow::Result<String> {
    let address = invitations.http_address()?.context("start `renew serve --http` first")?;
    Ok(match address.ip().is_unspecified() {
        true => format!("http://localhost:{}/#", address.port()),
        false => format!("http://{address}/#"),
    })
}
