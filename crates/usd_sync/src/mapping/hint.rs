//! What a field's `usd` hint says.

use usd_stage::layer::is_identifier;

/// `DECLARATION NAME [if FLAG] [on TYPE..]`
pub(super) struct Hint {
    pub(super) declaration: &'static str,
    pub(super) name: &'static str,
    pub(super) flag: Option<&'static str>,
    pub(super) on: Vec<&'static str>,
}

impl Hint {
    pub(super) fn parse(hint: &'static str) -> Result<Self, String> {
        let (text, on) = hint.split_once(" on ").unwrap_or((hint, ""));
        let (text, flag) =
            text.split_once(" if ").map_or((text, None), |(it, flag)| (it, Some(flag)));
        let (declaration, name) = (text.rsplit_once(' '))
            .filter(|(_, name)| name.split(':').all(is_identifier))
            .ok_or_else(|| format!("the hint {hint:?} is not a type and an attribute's name"))?;
        Ok(Self { declaration, name, flag, on: on.split_whitespace().collect() })
    }
}
