//! Showing text that came from a file or a peer.

use std::fmt::{self, Write};

/// Prints a value on one line, such that it cannot command a terminal or disguise the text around it.
///
/// Control characters, line separators, and the invisible marks that reorder or hide text are
/// written as in Rust source. All else stays as it is, backslashes too, so escaping twice changes
/// nothing. Errors and warnings already print this way; names and values do not.
///
/// ```
/// use usd_stage::Escaped;
///
/// assert_eq!(Escaped("pièce\n\x1b[2J").to_string(), r"pièce\n\u{1b}[2J");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Escaped<T>(pub T);

impl<T: fmt::Display> fmt::Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(Escaping(f), "{}", self.0)
    }
}

struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        while let Some((at, found)) = text.char_indices().find(|&(_, c)| is_unsafe_to_show(c)) {
            write!(self.0, "{}{}", &text[..at], found.escape_default())?;
            text = &text[at + found.len_utf8()..];
        }
        self.0.write_str(text)
    }
}

/// The two joiners are not among these, since Persian, Indic scripts and emoji are spelt with them.
fn is_unsafe_to_show(c: char) -> bool {
    let breaks_line = matches!(c, '\u{2028}' | '\u{2029}');
    let reorders = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{206f}'
    );
    let hides = matches!(
        c,
        '\u{200b}'
            | '\u{2060}'..='\u{2064}'
            | '\u{feff}'
            | '\u{fff9}'..='\u{fffb}'
            | '\u{e0000}'..='\u{e007f}'
    );
    c.is_control() || breaks_line || reorders || hides
}
