/// `DECLARATION NAME [if FLAG] [on TYPE..]`
pub(super) struct Hint {
    pub(super) declaration: &'static str,
    pub(super) name: &'static str,
    pub(super) flag: Option<&'static str>,
    pub(super) on: Vec<&'static str>,
}

impl Hint {
    /// Returns `None` for a field that the prim's type tells.
    pub(super) fn parse(text: &'static str) -> Option<Self> {
        if text == "type" {
            return None;
        }
        let (text, on) = text.split_once(" on ").unwrap_or((text, ""));
        let (text, flag) =
            text.split_once(" if ").map_or((text, None), |(it, flag)| (it, Some(flag)));
        let (declaration, name) = text.rsplit_once(' ').expect("a hint has a type and a name");
        Some(Self { declaration, name, flag, on: on.split_whitespace().collect() })
    }
}
