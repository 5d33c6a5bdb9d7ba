//! Real processes in a temporary folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub(crate) const RENEW: &str = env!("CARGO_BIN_EXE_renew");

/// A folder that holds `scene.usda`, and in which `renew` runs.
pub(crate) struct Folder(pub(crate) TempDir);

impl Folder {
    pub(crate) fn with(scene: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.save(scene);
        folder
    }

    pub(crate) fn save(&self, text: &str) {
        fs::write(self.0.path().join("scene.usda"), text).unwrap();
    }

    pub(crate) fn start(&self, args: &[&str]) -> Process {
        self.spawn(Command::new(RENEW).args(args))
    }

    pub(crate) fn spawn(&self, command: &mut Command) -> Process {
        let stem = self.0.path().join(fs::read_dir(&self.0).unwrap().count().to_string());
        let [out, log] = ["out", "log"].map(|extension| stem.with_extension(extension));
        let child = command
            .current_dir(&self.0)
            .stdout(File::create(&out).unwrap())
            .stderr(File::create(&log).unwrap())
            .spawn();
        let child = child.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        Process { child, out, log }
    }

    /// Returns the output of a command that succeeds.
    pub(crate) fn run(&self, args: &[&str]) -> String {
        self.start(args).finish().unwrap()
    }

    /// Returns a server and its URL.
    pub(crate) fn serve(&self, args: &[&str]) -> (Process, String) {
        let mut server = self.start(&[&["serve"], args].concat());
        let url = server.url();
        (server, url)
    }
}

/// Dropping it kills it.
pub(crate) struct Process {
    pub(crate) child: Child,
    pub(crate) out: PathBuf,
    pub(crate) log: PathBuf,
}

impl Process {
    /// Returns a server's URL, once it is ready.
    #[track_caller]
    pub(crate) fn url(&mut self) -> String {
        wait_for(|| {
            assert!(self.child.try_wait().unwrap().is_none(), "{}", read(&self.log));
            read(&self.out).strip_suffix('\n').map(str::to_owned)
        })
    }

    /// Returns its output if it succeeds, and otherwise its messages.
    pub(crate) fn finish(&mut self) -> Result<String, String> {
        let status = wait_for(|| self.child.try_wait().unwrap());
        if status.success() { Ok(read(&self.out)) } else { Err(read(&self.log)) }
    }

    #[track_caller]
    pub(crate) fn wait_to_say(&self, words: &str) {
        wait_for(|| read(&self.log).find(words));
    }

    #[cfg(unix)]
    pub(crate) fn interrupt(&self) {
        self.signal("INT");
    }

    #[cfg(unix)]
    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub(crate) fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

#[track_caller]
pub(crate) fn wait_for<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "it did not happen in time");
        thread::sleep(Duration::from_millis(20));
    }
}
