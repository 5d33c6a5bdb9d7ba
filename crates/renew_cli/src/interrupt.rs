//! Signals: Ctrl-C, for the commands that have something to do before they stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub(crate) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Catches the first request to stop. A second, or one after this is dropped, ends the process.
    pub(crate) fn catch() -> anyhow::Result<Self> {
        let asked = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, asked.clone())
                .and_then(|_| flag::register(signal, asked.clone()))
                .context("cannot catch Ctrl-C")?;
        }
        Ok(Self(asked))
    }

    pub(crate) fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Makes a write past `ulimit -f` an error that names its file, and not the end of the process.
#[cfg(unix)]
pub(crate) fn outlive_file_size_limit() -> anyhow::Result<()> {
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).context("cannot catch SIGXFSZ")?;
    Ok(())
}
