//! Applying list edits.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use crate::layer::{ListEdit, ListOp};

/// Applies a spec's edits over `list`, in linear time. Items that `translate` drops play no part.
pub(crate) fn apply<S, T: Clone + Eq + Hash>(
    list: &mut Vec<T>,
    op: &ListOp<S>,
    mut translate: impl FnMut(&S) -> Option<T>,
) {
    for (kind, items) in op.edits() {
        edit(list, kind, items.iter().filter_map(&mut translate).collect());
    }
}

/// Applies one edit. `list` never has an item twice.
pub(crate) fn edit<T: Clone + Eq + Hash>(list: &mut Vec<T>, kind: ListEdit, mut items: Vec<T>) {
    match kind {
        ListEdit::Explicit => *list = items,
        ListEdit::Add => list.append(&mut items),
        ListEdit::Prepend => drop(list.splice(0..0, items)),
        ListEdit::Delete => {
            let deleted: HashSet<T> = items.into_iter().collect();
            return list.retain(|item| !deleted.contains(item));
        }
        ListEdit::Append => {
            list.append(&mut items);
            list.reverse();
            keep_first(list);
            return list.reverse();
        }
        ListEdit::Reorder => return reorder(list, items),
    }
    keep_first(list);
}

/// Removes every repeat of an item.
pub(crate) fn keep_first<T: Clone + Eq + Hash>(list: &mut Vec<T>) {
    if list.len() > 1 {
        let mut seen = HashSet::default();
        list.retain(|item| seen.insert(item.clone()));
    }
}

/// Puts the items that `order` names in that order. Each takes along the unnamed ones behind it.
fn reorder<T: Clone + Eq + Hash>(list: &mut Vec<T>, mut order: Vec<T>) {
    keep_first(&mut order);
    let ranks: HashMap<T, usize> = order.into_iter().zip(1..).collect();
    let mut leader = 0;
    let rank = |item| {
        leader = ranks.get(&item).copied().unwrap_or(leader);
        (leader, item)
    };
    let mut ranked: Vec<_> = list.drain(..).map(rank).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    list.extend(ranked.into_iter().map(|(_, item)| item));
}
