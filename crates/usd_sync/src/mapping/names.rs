//! The names of custom attributes.

use std::fmt::Write;

/// `game.Health`'s field `max` is `renew:game:Health:max`.
pub(super) fn attribute_name(component: &str, field: &str) -> String {
    namespace(component) + &escape(field)
}

/// The attribute of a field or a variant inside the value of the attribute `outer`.
pub(super) fn inner_name(outer: &str, inner: &str) -> String {
    format!("{outer}:{}", escape(inner))
}

/// The attribute that says that a component is there, if no other is sure to hold a value. No
/// field's name escapes to this.
pub(crate) fn marker_name(component: &str) -> String {
    namespace(component) + "__present"
}

fn namespace(component: &str) -> String {
    component.split('.').fold("renew:".to_owned(), |name, part| name + &escape(part) + ":")
}

/// Returns an identifier that no other text gives: a byte that may not stand in one is `__HH`.
fn escape(text: &str) -> String {
    let mut escaped = String::from(if text.is_empty() { "__" } else { "" });
    let bytes = text.as_bytes();
    for (place, &byte) in bytes.iter().enumerate() {
        let is_plain = match byte {
            b'_' => bytes.get(place + 1).is_none_or(u8::is_ascii_alphanumeric),
            b'0'..=b'9' => place > 0,
            _ => byte.is_ascii_alphabetic(),
        };
        if is_plain {
            escaped.push(byte.into());
        } else {
            _ = write!(escaped, "__{byte:02X}");
        }
    }
    escaped
}
