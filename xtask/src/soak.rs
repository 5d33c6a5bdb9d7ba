//! `cargo xtask soak`: a real server holds many real clients on an animated scene, in flat memory.
//!
//! A quarter of the clients are killed and replaced, several times. Then the scene's file is
//! rewritten, and every client must hold exactly what `renew tree` reads from it. All of it runs on
//! loopback, and needs a Unix system for `ps` and `kill`.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::shell::{Run, cargo, command, target_dir};

/// How much memory may grow from the first round to the last. The first is the baseline, since dead
/// clients' buffers fill until they time out, and the allocator keeps some of that.
const GROWTH: f64 = 1.1;
/// How long any one step may take.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many clients are connected at a time.
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(4..=200))]
    clients: u16,
    /// How many nodes the scene has. All of them move.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    nodes: u32,
    /// How often a quarter of the clients are killed and replaced.
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(2..))]
    rounds: u16,
    /// How long memory is watched: at the start, and after each round of kills.
    #[arg(long, default_value_t = 15, value_parser = clap::value_parser!(u64).range(1..=3600))]
    seconds: u64,
    /// The program to run [default: a release build of this checkout].
    #[arg(long, value_name = "PATH")]
    renew: Option<PathBuf>,
    /// Soak a shared scene instead: 48 editors on 3 servers and 3 brokers, which are killed in turn.
    #[arg(long, exclusive = true)]
    sharing: bool,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    if args.sharing {
        return crate::bench::sharing(&["soak"]);
    }
    let renew = match &args.renew {
        Some(path) => path.canonicalize().with_context(|| path.display().to_string())?,
        None => cargo(["build", "--release", "--package", "renew_cli"]).executable()?,
    };
    let folder = target_dir().join("soak");
    fs::create_dir_all(&folder)?;
    let scene = folder.join("scene.usda");
    fs::write(&scene, stage(args.nodes, true))?;
    let start = |name: &str, words: &[&str]| Process::start(&renew, &folder, name, words);

    let mut server = start("server", &["serve", "scene.usda", "--play", "--watch"])?;
    wait_for("the URL", || Ok(server.output()?.ends_with('\n')))?;
    let url = server.output()?;
    let join = |index| start(&format!("client{index}"), &["join", url.trim(), "--json"]);
    let (count, killed) = (usize::from(args.clients), usize::from(args.clients / 4));
    let phase = Duration::from_secs(args.seconds);

    println!("| Phase | Server's peak, MiB | Largest client's peak, MiB |\n| --- | --- | --- |");
    let mut clients = (0..count).map(join).collect::<Result<Vec<_>>>()?;
    server.wait_to_say("was sent the scene", count)?;
    peaks(&format!("{count} clients"), &server, &clients, phase)?;

    let mut rounds = Vec::new();
    for round in 1..=usize::from(args.rounds) {
        clients.drain(..killed);
        server.wait_to_say("does not answer", round * killed)?;
        let joined = count + round * killed;
        clients.extend((joined - killed..joined).map(join).collect::<Result<Vec<_>>>()?);
        server.wait_to_say("was sent the scene", joined)?;
        let name = format!("{} killed and replaced", round * killed);
        rounds.push(peaks(&name, &server, &clients, phase)?);
    }
    let (warm, last) = (rounds[0], rounds[rounds.len() - 1]);

    fs::write(&scene, stage(args.nodes, false))?;
    server.wait_to_say("reloaded", 1)?;
    command("kill").arg(server.child.id().to_string()).run()?;
    server.finish()?;
    let expected = command(&renew).args(["tree", "--json"]).arg(&scene).read()?;
    for client in &mut clients {
        client.finish()?;
        ensure!(client.output()? == expected, "{} holds another scene", client.stem.display());
    }
    println!("\nAll {count} clients ended with the server's scene. The last said:");
    print!("{}", clients[count - 1].messages()?);

    for (who, warm, last) in [("server", warm[0], last[0]), ("largest client", warm[1], last[1])] {
        ensure!(last <= GROWTH * warm, "the {who} grew from {warm:.1} MiB to {last:.1} MiB");
    }
    Ok(())
}

/// Prints and returns the peak resident memory of the server and of any client, over `phase`.
fn peaks(name: &str, server: &Process, clients: &[Process], phase: Duration) -> Result<[f64; 2]> {
    let (start, mut peaks) = (Instant::now(), [0.0_f64; 2]);
    while start.elapsed() < phase {
        thread::sleep(Duration::from_secs(1));
        for (peak, group) in peaks.iter_mut().zip([std::slice::from_ref(server), clients]) {
            let ids: Vec<_> = group.iter().map(|each| each.child.id().to_string()).collect();
            let sizes = command("ps").args(["-o", "rss=", "-p", &ids.join(",")]).read()?;
            for kibibytes in sizes.split_whitespace() {
                *peak = peak.max(kibibytes.parse::<f64>()? / 1024.0);
            }
        }
    }
    println!("| {name} | {:.1} | {:.1} |", peaks[0], peaks[1]);
    Ok(peaks)
}

/// Returns a stage of groups of ten nodes, which either all move or all stand somewhere else.
fn stage(nodes: u32, animated: bool) -> String {
    let mut text = String::from("#usda 1.0\n(\n    startTimeCode = 0\n    endTimeCode = 240\n)\n");
    for node in 0..nodes {
        let value = if animated {
            format!(".timeSamples = {{0: ({node}, 0, 0), 240: (0, 100, {node})}}")
        } else {
            format!(" = (-1, {node}, -1)")
        };
        let _ = writeln!(text, "def Xform \"n{node}\" {{\n    float3 xformOp:translate{value}");
        text += "    uniform token[] xformOpOrder = [\"xformOp:translate\"]\n";
        let (opens_group, closes_group) = (node % 10 == 0, node % 10 == 9 || node + 1 == nodes);
        text += &"}\n".repeat(usize::from(!opens_group) + usize::from(closes_group));
    }
    text
}

/// A `renew` whose output goes to files. Dropping it kills it.
struct Process {
    child: Child,
    stem: PathBuf,
}

impl Process {
    fn start(renew: &Path, folder: &Path, name: &str, words: &[&str]) -> Result<Self> {
        let stem = folder.join(name);
        let child = (command(renew).args(words).current_dir(folder))
            .stdout(File::create(stem.with_extension("out"))?)
            .stderr(File::create(stem.with_extension("log"))?)
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        Ok(Self { child, stem })
    }

    fn output(&self) -> Result<String> {
        Ok(fs::read_to_string(self.stem.with_extension("out"))?)
    }

    fn messages(&self) -> Result<String> {
        Ok(fs::read_to_string(self.stem.with_extension("log"))?)
    }

    fn wait_to_say(&mut self, words: &str, times: usize) -> Result<()> {
        wait_for(&format!("`{words}`, {times} times, in {}.log", self.stem.display()), || {
            let messages = self.messages()?;
            ensure!(self.child.try_wait()?.is_none(), "it stopped early:\n{messages}");
            Ok(messages.matches(words).count() >= times)
        })
    }

    fn finish(&mut self) -> Result<()> {
        let name = self.stem.display().to_string();
        wait_for(&format!("{name} to stop"), || Ok(self.child.try_wait()?.is_some()))?;
        ensure!(self.child.wait()?.success(), "{name} failed:\n{}", self.messages()?);
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn wait_for(what: &str, mut done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !done()? {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}
