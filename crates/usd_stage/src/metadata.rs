//! Combining the opinions on one piece of metadata.

use crate::list::List;
use crate::{Array, Dictionary, Elements, NumberType, Scalar, Shape, Value};

/// Returns what `opinions`, strongest first, come to.
pub(crate) fn compose<'a>(
    mut opinions: impl DoubleEndedIterator<Item = &'a Value>,
) -> Option<Value> {
    let strongest = opinions.next()?;
    Some(match strongest {
        Value::Dictionary(strong) => {
            let weaker = opinions.filter_map(Value::as_dictionary);
            Value::Dictionary(merge(strong, weaker.collect()))
        }
        Value::TokenListOp(_) => {
            let mut items = List::new();
            for opinion in opinions.rev().chain([strongest]) {
                if let Value::TokenListOp(edits) = opinion {
                    items.apply(edits, |item| Some(item.clone()));
                }
            }
            Value::Tokens(items.into_vec().into())
        }
        Value::IntListOp(_) => {
            let mut items = List::new();
            for opinion in opinions.rev().chain([strongest]) {
                if let Value::IntListOp(edits) = opinion {
                    items.apply(edits, |&item| Some(item));
                }
            }
            let ty = NumberType { scalar: Scalar::Int64, shape: Shape::Scalar };
            Value::Array(Array::new(ty, Elements::I64(items.into_vec())))
        }
        other => other.clone(),
    })
}

/// Returns the keys that any of `opinions` has, in order of name.
pub(crate) fn keys<'a>(opinions: impl Iterator<Item = &'a Dictionary>) -> Vec<&'a str> {
    let mut keys = Vec::from_iter(opinions.flat_map(Dictionary::iter).map(|(key, _)| key.as_str()));
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// Recurses no deeper than dictionaries nest, which the parsers limit.
fn merge(strong: &Dictionary, weaker: Vec<&Dictionary>) -> Dictionary {
    if weaker.is_empty() {
        return strong.clone();
    }
    let mut entries: Vec<_> =
        [strong].into_iter().chain(weaker).flat_map(Dictionary::iter).collect();
    entries.sort_by_key(|&(key, _)| key);
    let merged = entries.chunk_by(|a, b| a.0 == b.0).map(|opinions| match opinions[0] {
        (key, Value::Dictionary(strong)) => {
            let weaker = opinions[1..].iter().filter_map(|(_, value)| value.as_dictionary());
            (key.clone(), Value::Dictionary(merge(strong, weaker.collect())))
        }
        (key, value) => (key.clone(), value.clone()),
    });
    merged.collect()
}
