//! What a stage that did open had to leave out.

use std::fmt;

use foldhash::HashSet;

use crate::Escaped;

/// Something in the files that the stage does not reflect. It prints as one [`Escaped`] line that
/// names the file or the prim.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Warning {
    kind: WarningKind,
    message: String,
}

/// The cause of a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningKind {
    /// A layer is missing, broken, or outside [`confine_to`](crate::OpenOptions::confine_to).
    Layer,
    /// An arc, a time offset or a set of clips makes no sense.
    Invalid,
    /// A feature that we do not evaluate: relocates, array edits, expressions, MaterialX.
    Unsupported,
    /// One of the caller's [`variants`](crate::OpenOptions::variants) selects nothing.
    Selection,
    /// A package has a wrong checksum or a broken directory, and is read all the same.
    Damaged,
}

impl Warning {
    /// Returns the cause.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Escaped(&self.message).fmt(f)
    }
}

/// Warnings in the order that they arose, each once.
///
/// Messages name a place in a layer, not on the stage, so that an asset which is used a thousand
/// times warns once, and the list stays in proportion to the files.
#[derive(Default)]
pub(crate) struct Warnings {
    list: Vec<Warning>,
    seen: HashSet<Warning>,
}

impl Warnings {
    pub(crate) fn add(&mut self, kind: WarningKind, message: String) {
        let warning = Warning { kind, message };
        if !self.seen.contains(&warning) {
            self.seen.insert(warning.clone());
            self.list.push(warning);
        }
    }

    pub(crate) fn into_list(self) -> Vec<Warning> {
        self.list
    }
}
