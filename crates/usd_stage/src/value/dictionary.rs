//! Values by name.

use std::fmt;
use std::sync::Arc;

use crate::{Token, Value};

/// Values by name, in order of name. Clones share one copy, and an empty one allocates nothing.
#[derive(Clone, Default, PartialEq)]
pub struct Dictionary(Option<Arc<Vec<(Token, Value)>>>);

impl Dictionary {
    /// Returns the value of `key`, in logarithmic time.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let entries = self.entries();
        entries.binary_search_by(|(name, _)| name.as_str().cmp(key)).ok().map(|at| &entries[at].1)
    }

    /// Returns the entries, in order of name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Token, &Value)> {
        self.entries().iter().map(|(key, value)| (key, value))
    }

    /// Returns whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn entries(&self) -> &[(Token, Value)] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

/// Of entries with the same name, the last is kept.
impl FromIterator<(Token, Value)> for Dictionary {
    fn from_iter<I: IntoIterator<Item = (Token, Value)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        entries.shrink_to_fit();
        Self((!entries.is_empty()).then(|| Arc::new(entries)))
    }
}

impl fmt::Debug for Dictionary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
