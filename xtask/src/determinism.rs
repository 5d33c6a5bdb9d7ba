//! `cargo xtask determinism`: every build, kernel and thread count must give the pinned digests.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cargo, command, debug_binary, release_binary, require, root, target_dir};

const BUILD_SUITES: [&str; 4] = ["build", "--quiet", "--release", "--package=renew_suites"];
const PARALLEL: &str = "renew_suites/parallel";

const ARM: &str = "aarch64-unknown-linux-gnu";
const ARM_LINKER: &str = "aarch64-linux-gnu-gcc";
/// Where Debian and Ubuntu put the C library for that target.
const ARM_ROOT: &str = "/usr/aarch64-linux-gnu";
const WASM: &str = "wasm32-unknown-unknown";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also run on aarch64 under qemu, and on wasm32 under Node.
    #[arg(long)]
    cross: bool,
    /// Build those two with the Rust in DIR/bin, in place of the current one.
    #[arg(long, value_name = "DIR", requires = "cross")]
    toolchain: Option<PathBuf>,
    /// Write this machine's digests to xtask/suites/digests.txt. Changed digests break users' replays.
    #[arg(long, conflicts_with = "cross")]
    pin: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.pin {
        let digests = command(debug_binary("renew_suites", PARALLEL)?).arg("pin").read()?;
        return fs::write(root().join("xtask/suites/digests.txt"), digests)
            .context("cannot write the digests");
    }
    // A missing tool should not wait behind minutes of building.
    let cross = args.cross.then(|| Cross::find(args.toolchain)).transpose()?;

    let check = |suites: PathBuf| command(suites).arg("check").run();
    check(release_suites()?)?;
    // Naming the target keeps these flags, and the rebuild they force, from the other builds.
    let host = command("rustc").args(["--print", "host-tuple"]).read()?;
    let mut native = cargo(BUILD_SUITES);
    native.args(["--features", PARALLEL, "--target", host.trim()]);
    check(native.env("RUSTFLAGS", "-C target-cpu=native").executable()?)?;
    cross.map_or(Ok(()), |cross| cross.check())?;
    // Last, since in `.ci/run` the other lane is using that folder, and has most of it built by now.
    check(debug_binary("renew_suites", PARALLEL)?)
}

pub(crate) fn release_suites() -> Result<PathBuf> {
    release_binary("renew_suites", PARALLEL)
}

/// A Rust that has both foreign targets, on a machine that can run them.
struct Cross {
    bin: Option<PathBuf>,
}

impl Cross {
    fn find(toolchain: Option<PathBuf>) -> Result<Self> {
        let cross = Self { bin: toolchain.map(|dir| path::absolute(dir.join("bin"))).transpose()? };
        require("qemu-aarch64", "install Debian's qemu-user")?;
        require(ARM_LINKER, "install Debian's gcc-aarch64-linux-gnu")?;
        let has_libc = Path::new(ARM_ROOT).join("lib/libc.so").exists();
        ensure!(
            has_libc,
            "the C library for aarch64 is missing: install Debian's libc6-dev-arm64-cross"
        );
        require("node", "install Node.js")?;
        for target in [ARM, WASM] {
            let libraries = command(cross.tool("rustc"))
                .args(["--print", "target-libdir", "--target", target])
                .read()?;
            ensure!(
                Path::new(libraries.trim()).exists(),
                "Rust's library for {target} is missing: run `rustup target add {target}`, or install \
                 conda-forge's rust and rust-std-{target} and pass their prefix as --toolchain"
            );
        }
        Ok(cross)
    }

    fn check(&self) -> Result<()> {
        let mut build = self.build(ARM);
        build
            .arg("--features=parallel")
            .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", ARM_LINKER);
        command("qemu-aarch64")
            .args(["-L", ARM_ROOT])
            .arg(build.executable()?)
            .arg("check")
            .run()?;
        // wasm has no run-time dispatch, so its SIMD kernel takes a build of its own.
        ["", "-C target-feature=+simd128"].iter().try_for_each(|flags| {
            let module = self.build(WASM).env("RUSTFLAGS", flags).executable()?;
            command("node").arg("xtask/suites/run.mjs").arg(module).run()
        })
    }

    fn build(&self, target: &str) -> Command {
        let mut build = command(self.tool("cargo"));
        build.args(BUILD_SUITES).args(["--target", target]);
        if self.bin.is_some() {
            build
                .env("RUSTC", self.tool("rustc"))
                .arg("--target-dir")
                .arg(target_dir().join("cross"));
        }
        build
    }

    fn tool(&self, name: &str) -> PathBuf {
        self.bin.as_ref().map_or_else(|| name.into(), |bin| bin.join(name))
    }
}
