//! Combining the opinions on one piece of metadata.

use crate::{Array, Dictionary, Elements, NumberType, Scalar, Shape, Value, list};

/// Returns what `opinions`, strongest first, come to.
pub(crate) fn compose<'a>(
    mut opinions: impl DoubleEndedIterator<Item = &'a Value>,
) -> Option<Value> {
    let strongest = opinions.next()?;
    Some(match strongest {
        Value::Dictionary(strong) => {
            let weaker = opinions.filter_map(Value::as_dictionary);
            Value::Dictionary(weaker.fold(strong.clone(), |strong, weak| merge(&strong, weak)))
        }
        Value::TokenListOp(_) => {
            let mut items = Vec::new();
            for opinion in opinions.rev().chain([strongest]) {
                if let Value::TokenListOp(edits) = opinion {
                    list::apply(&mut items, edits, |item| Some(item.clone()));
                }
            }
            Value::Tokens(items.into())
        }
        Value::IntListOp(_) => {
            let mut items = Vec::new();
            for opinion in opinions.rev().chain([strongest]) {
                if let Value::IntListOp(edits) = opinion {
                    list::apply(&mut items, edits, |&item| Some(item));
                }
            }
            let ty = NumberType { scalar: Scalar::Int64, shape: Shape::Scalar };
            Value::Array(Array::new(ty, Elements::I64(items)))
        }
        other => other.clone(),
    })
}

/// Recurses no deeper than dictionaries nest, which the parsers limit.
fn merge(strong: &Dictionary, weak: &Dictionary) -> Dictionary {
    let merged = strong.iter().map(|(key, value)| match (value, weak.get(key)) {
        (Value::Dictionary(strong), Some(Value::Dictionary(weak))) => {
            (key.clone(), Value::Dictionary(merge(strong, weak)))
        }
        _ => (key.clone(), value.clone()),
    });
    weak.iter().map(|(key, value)| (key.clone(), value.clone())).chain(merged).collect()
}
