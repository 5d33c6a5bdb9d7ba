//! What an import, export or reload has to say short of failing.

use std::collections::BTreeMap;
use std::fmt;

use usd_stage::Escaped;

/// Things that were left out, misread or overruled. Those with one cause share one [`Note`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    notes: Vec<Note>,
    by_cause: BTreeMap<String, usize>,
}

/// One cause in a [`Report`]. It prints as `subject (and 2 more): cause`, [`Escaped`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// The path of the first prim that it applies to.
    pub subject: String,
    /// What is the matter.
    pub cause: String,
    /// How many prims it applies to.
    pub count: usize,
}

impl Report {
    /// Returns the notes, in the order in which their causes first came up.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Returns whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.notes.is_empty()
    }

    /// `subject` is called only for a new cause, since a path costs its depth to build.
    pub(crate) fn add<S: ToString>(&mut self, cause: &str, subject: impl FnOnce() -> S) {
        self.add_many(cause, 1, subject);
    }

    pub(crate) fn append(&mut self, other: Self) {
        for Note { subject, cause, count } in other.notes {
            self.add_many(&cause, count, || subject);
        }
    }

    fn add_many<S: ToString>(&mut self, cause: &str, count: usize, subject: impl FnOnce() -> S) {
        if let Some(&known) = self.by_cause.get(cause) {
            self.notes[known].count += count;
        } else {
            self.by_cause.insert(cause.to_owned(), self.notes.len());
            self.notes.push(Note {
                subject: subject().to_string(),
                cause: cause.to_owned(),
                count,
            });
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (subject, cause) = (Escaped(&self.subject), Escaped(&self.cause));
        match self.count {
            0 | 1 => write!(f, "{subject}: {cause}"),
            count => write!(f, "{subject} (and {} more): {cause}", count - 1),
        }
    }
}
