//! `cargo xtask view` and `cargo xtask web`: the client for browsers.

use std::env::consts::EXE_SUFFIX;
use std::io::{BufRead, BufReader};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cargo, command, debug_binary, example, require, root, target_dir};

const WASM: &str = "wasm32-unknown-unknown";
const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const RELEASE: [&str; 4] = ["build", "--release", "--package=renew_cli", "--features=viewer"];

#[derive(clap::Args)]
pub(crate) struct ViewArgs {
    /// A USD file, which is only read [default: the sample].
    file: Option<PathBuf>,
    /// Keep the edits in this folder [default: a new one under target/view].
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    #[command(flatten)]
    tools: Tools,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    job: Job,
    #[command(flatten)]
    tools: Tools,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Job {
    /// Build the JavaScript package and the viewer's page, in crates/renew_web/js.
    Build,
    /// Build, lint and type-check them, and test them in Chromium.
    Test,
    /// Time a join of 100,000 prims in Chromium, beside the native client's.
    Bench,
}

#[derive(clap::Args)]
struct Tools {
    /// Build the WebAssembly with the Rust in DIR/bin, in place of the current one.
    #[arg(long, value_name = "DIR")]
    toolchain: Option<PathBuf>,
}

pub(crate) fn run(Args { job, tools }: &Args) -> Result<()> {
    tools.build()?;
    let (script, renew, peer) = match job {
        Job::Build => return Ok(()),
        Job::Test => {
            npm(&["run", "check"]).run()?;
            ("test", debug_binary("renew", "renew_cli/viewer")?, example("web_peer")?)
        }
        Job::Bench => {
            // In one build, since an example's dependencies turn on other features.
            let renew = cargo(RELEASE).arg("--example=web_peer").binary("renew")?;
            let peer = renew.with_file_name(format!("examples/web_peer{EXE_SUFFIX}"));
            ("bench", renew, peer)
        }
    };
    npm(&["run", script]).env("RENEW", renew).env("WEB_PEER", peer).run()
}

pub(crate) fn view(ViewArgs { file, state, tools }: &ViewArgs) -> Result<()> {
    let sample = root().join("docs/samples/orrery.usda");
    let file = path::absolute(file.as_ref().unwrap_or(&sample))?;
    fs::metadata(&file).with_context(|| file.display().to_string())?;
    tools.build()?;
    let renew = cargo(RELEASE).binary("renew")?;
    let state = state.as_ref().map_or_else(new_state, path::absolute)?;
    let renew = |subcommand: &str| {
        let mut renew = command(&renew);
        renew.args([subcommand, "--state"]).arg(&state);
        renew
    };

    let mut serve = renew("serve");
    let mut server = serve.arg(file).arg("--http=127.0.0.1:0").stdout(Stdio::piped()).spawn()?;
    // It prints its URL once it is ready.
    let is_ready =
        server.stdout.as_mut().and_then(|it| BufReader::new(it).lines().next()).is_some();
    if is_ready {
        let user = env::var("USER").or_else(|_| env::var("USERNAME")).unwrap_or("you".into());
        let link = renew("invite").args(["--edit=/", "--link", "--", &user]).read();
        let link = link.inspect_err(|_| _ = server.kill())?;
        eprintln!("edits are kept in {}; `--state` with that goes on with them", state.display());
        print!("{link}");
    }
    ensure!(server.wait()?.success(), "`renew serve` failed");
    Ok(())
}

fn new_state() -> io::Result<PathBuf> {
    let folder = target_dir().join("view");
    fs::create_dir_all(&folder)?;
    Ok(tempfile::Builder::new().prefix("").tempdir_in(folder)?.keep())
}

impl Tools {
    fn rust(&self, tool: &str) -> Result<PathBuf> {
        let in_folder = |folder: &PathBuf| path::absolute(folder.join("bin").join(tool));
        Ok(self.toolchain.as_ref().map_or(Ok(tool.into()), in_folder)?)
    }

    /// Names all that is missing at once, before minutes of building.
    fn check(&self) -> Result<()> {
        let mut rustc = command(self.rust("rustc")?);
        let libraries = rustc.args(["--print", "target-libdir", "--target", WASM]).read()?;
        let no_wasm = (!Path::new(libraries.trim()).exists()).then(|| {
            format!(
                "Rust's library for {WASM} is missing: run `rustup target add {WASM}`, or install \
                 conda-forge's rust and rust-std-{WASM} and pass their prefix as --toolchain"
            )
        });
        let no_npm = require(NPM, "install Node.js 20 or later, from nodejs.org or your system");
        let missing =
            Vec::from_iter(no_wasm.into_iter().chain(no_npm.err().map(|it| it.to_string())));
        ensure!(missing.is_empty(), "{}", missing.join("\n"));
        Ok(())
    }

    fn build(&self) -> Result<()> {
        self.check()?;
        // A folder of its own, so that it neither waits for other builds nor undoes them.
        let (target, js) = (target_dir().join("wasm"), package());
        let mut build = command(self.rust("cargo")?);
        build.args(["build", "--locked", "--package=renew_web", "--profile=web", "--target", WASM]);
        build.arg("--target-dir").arg(&target).env("RUSTC", self.rust("rustc")?).run()?;
        let mut bindgen = cargo(["run", "--locked", "--manifest-path=xtask/bindgen/Cargo.toml"]);
        bindgen.arg("--target-dir").arg(target.join("bindgen")).arg("--");
        bindgen.arg(target.join(WASM).join("web/renew_web.wasm")).arg(js.join("dist")).run()?;

        let modified = |file| fs::metadata(js.join(file)).and_then(|it| it.modified()).ok();
        if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
            npm(&["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).run()?;
        }
        npm(&["run", "build"]).run()
    }
}

fn package() -> PathBuf {
    root().join("crates/renew_web/js")
}

/// Its output goes with the messages, so that a link is all that `view` prints.
fn npm(args: &[&str]) -> Command {
    let mut npm = command(NPM);
    npm.args(args).current_dir(package()).stdout(io::stderr());
    npm
}
