//! One prim of a draft.

use std::collections::BTreeMap;

use crate::layer::{ListEdit, ListOp, Specifier};
use crate::write::Literal;

/// A piece of metadata, a property, a `reorder`, a variant set or a comment, as it was spelt.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    /// What it is about. A stronger statement replaces those with its key. A comment has none.
    pub key: String,
    /// Without a property's metadata.
    pub text: String,
    pub(crate) metadata: Vec<Statement>,
}

impl Statement {
    /// Returns `key = value`.
    pub fn field(key: &str, value: Literal<'_>) -> Self {
        let text = format!("{key} = {}", value.to_text());
        Self { key: key.to_owned(), text, metadata: Vec::new() }
    }
}

/// What a draft says of one prim, its children aside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// How it is opened.
    pub specifier: Specifier,
    /// Empty if it states none.
    pub type_name: String,
    /// All but the three below, which combine with weaker ones.
    pub metadata: Vec<Statement>,
    /// Each as it is spelt.
    pub references: ListOp<String>,
    pub(crate) schemas: ListOp<String>,
    /// Variants, by set.
    pub selections: BTreeMap<String, String>,
    /// What stands between its braces.
    pub body: Vec<Statement>,
    /// Siblings are written in order of this.
    pub(crate) rank: usize,
}

impl Spec {
    /// The key of the statement that orders the children.
    pub const ORDER: &str = "reorder children";

    /// Sets a piece of metadata.
    pub fn set(&mut self, key: &str, value: Literal<'_>) {
        replace(&mut self.metadata, vec![Statement::field(key, value)]);
    }

    /// Makes this say what it and a `stronger` spec do together.
    pub fn fold(&mut self, stronger: Self) {
        if stronger.specifier != Specifier::Over {
            self.specifier = stronger.specifier;
        }
        if !stronger.type_name.is_empty() {
            self.type_name = stronger.type_name;
        }
        replace(&mut self.metadata, stronger.metadata);
        replace(&mut self.body, stronger.body);
        fold_list(&mut self.references, &stronger.references);
        fold_list(&mut self.schemas, &stronger.schemas);
        self.selections.extend(stronger.selections);
    }

    /// Takes a reference out of every list that has it. Returns whether any did.
    pub fn forget_reference(&mut self, reference: &str) -> bool {
        let before = self.references.clone();
        for (edit, items) in before.edits() {
            self.references
                .set(edit, items.iter().filter(|it| *it != reference).cloned().collect());
        }
        self.references != before
    }

    /// Returns whether leaving it out would change nothing, if it has no children.
    pub(super) fn is_blank(&self) -> bool {
        *self == Self { rank: self.rank, ..Self::default() }
    }

    /// Visits all the text that can hold a path or an asset.
    pub(super) fn edit_text(&mut self, edit: &mut dyn FnMut(&mut String)) {
        for statement in self.metadata.iter_mut().chain(&mut self.body) {
            edit(&mut statement.text);
            statement.metadata.iter_mut().for_each(|it| edit(&mut it.text));
        }
        for (kind, items) in self.references.clone().edits() {
            let mut items = items.to_vec();
            items.iter_mut().for_each(&mut *edit);
            self.references.set(kind, items);
        }
    }

    /// Returns the lines of its metadata.
    pub(super) fn header(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.metadata.iter().map(|it| it.text.clone()));
        for (key, list) in [("apiSchemas", &self.schemas), ("references", &self.references)] {
            for (edit, items) in list.edits() {
                let edit =
                    ["", "delete ", "add ", "prepend ", "append ", "reorder "][edit as usize];
                lines.push(match items {
                    [] => format!("{key} = None"),
                    [one] if key == "references" => format!("{edit}{key} = {one}"),
                    _ => format!("{edit}{key} = [{}]", items.join(", ")),
                });
            }
        }
        let selections = Vec::from_iter(self.selections.iter().map(|it| (&**it.0, &**it.1)));
        if !selections.is_empty() {
            lines.push(Statement::field("variants", Literal::Selections(&selections)).text);
        }
        lines
    }
}

/// A property keeps its place, and the metadata that the stronger one does not have.
fn replace(all: &mut Vec<Statement>, stronger: Vec<Statement>) {
    let mut groups = BTreeMap::<String, Vec<Statement>>::new();
    let mut added = Vec::new();
    for statement in stronger {
        match all.iter().any(|old| old.key == statement.key && !old.key.is_empty()) {
            true => groups.entry(statement.key.clone()).or_default().push(statement),
            false => added.push(statement),
        }
    }
    for mut old in std::mem::take(all) {
        let Some(group) = groups.get_mut(&old.key) else {
            all.push(old);
            continue;
        };
        let first = all.iter().position(|it| it.key == old.key).unwrap_or(all.len());
        all.append(group);
        replace(&mut old.metadata, std::mem::take(&mut all[first].metadata));
        all[first].metadata = old.metadata;
    }
    all.extend(added);
}

/// A stronger list is taken to be explicit, or to delete and prepend.
fn fold_list(list: &mut ListOp<String>, stronger: &ListOp<String>) {
    if stronger.is_explicit() {
        return list.clone_from(stronger);
    }
    let [deleted, prepended] = [ListEdit::Delete, ListEdit::Prepend].map(|it| stronger.items(it));
    let weaker = list.clone();
    let others = |edit| {
        let items = weaker.items(edit).iter();
        items.filter(|it| !deleted.contains(it) && !prepended.contains(it)).cloned()
    };
    let before = |first: &[String], edit| first.iter().cloned().chain(others(edit)).collect();
    if weaker.is_explicit() {
        return list.set(ListEdit::Explicit, before(prepended, ListEdit::Explicit));
    }
    list.set(ListEdit::Delete, before(deleted, ListEdit::Delete));
    list.set(ListEdit::Prepend, before(prepended, ListEdit::Prepend));
    for edit in [ListEdit::Add, ListEdit::Append] {
        list.set(edit, others(edit).collect());
    }
}
