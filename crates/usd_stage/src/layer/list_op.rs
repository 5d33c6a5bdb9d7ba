//! Edits to a list that weaker opinions have built.

/// A kind of list edit, in the order that Pixar applies them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ListEdit {
    Explicit,
    Delete,
    Add,
    Prepend,
    Append,
    Reorder,
}

/// One spec's edits to a list: either the whole list, or at most one edit of each other kind.
#[derive(Clone, Debug, PartialEq)]
pub struct ListOp<T>(Vec<(ListEdit, Box<[T]>)>);

impl<T> ListOp<T> {
    /// No opinion.
    pub const NONE: Self = Self(Vec::new());

    /// Returns whether the list is left as it is. An explicit empty list is an opinion.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether weaker opinions are replaced.
    pub fn is_explicit(&self) -> bool {
        matches!(self.0[..], [(ListEdit::Explicit, _)])
    }

    /// Returns the items of one kind of edit.
    pub fn items(&self, edit: ListEdit) -> &[T] {
        self.edits().find(|(kind, _)| *kind == edit).map_or(&[], |(_, items)| items)
    }

    /// Returns the edits that were authored, in the order to apply them.
    pub fn edits(&self) -> impl Iterator<Item = (ListEdit, &[T])> {
        self.0.iter().map(|(edit, items)| (*edit, &**items))
    }

    /// Replaces one kind of edit. An explicit list and the other kinds displace each other.
    pub fn set(&mut self, edit: ListEdit, items: Vec<T>) {
        let explicit = edit == ListEdit::Explicit;
        self.0.retain(|(kind, _)| !explicit && *kind != edit && *kind != ListEdit::Explicit);
        if explicit || !items.is_empty() {
            self.0.reserve_exact(1);
            self.0.insert(self.0.partition_point(|(kind, _)| *kind < edit), (edit, items.into()));
        }
    }
}

impl<T> Default for ListOp<T> {
    fn default() -> Self {
        Self::NONE
    }
}
