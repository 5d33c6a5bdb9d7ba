//! A position in the text, and the words and punctuation there.

use super::Result;
use crate::UsdErrorKind;

/// Always rests on the first byte of a token, or at the end.
pub(super) struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// Where the last token ended.
    previous_end: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut scanner = Self { text, at: 0, previous_end: 0 };
        scanner.advance(0);
        scanner
    }

    pub(super) fn position(&self) -> usize {
        self.at
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub(super) fn bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Returns the text from `start` to the end of the last token.
    pub(super) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.previous_end.max(start)]
    }

    /// Returns the space and comments before the next token, and nothing if it is called again.
    pub(super) fn take_gap(&mut self) -> &'a str {
        &self.text[std::mem::replace(&mut self.previous_end, self.at)..self.at]
    }

    /// Moves to the first token from `at` on.
    pub(super) fn seek(&mut self, at: usize) {
        self.at = at;
        self.advance(0);
    }

    pub(super) fn at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Returns the next byte, or zero at the end.
    pub(super) fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    /// Moves over a token of `len` bytes, and the space and comments after it.
    #[inline]
    pub(super) fn advance(&mut self, len: usize) {
        self.at += len;
        self.previous_end = self.at;
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = bytes.get(at) {
            at += 1;
        }
        self.at = at;
        if let Some(b'#' | b'/') = bytes.get(at) {
            self.skip_comments();
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        loop {
            let rest = self.rest();
            let after = if rest.starts_with('#') || rest.starts_with("//") {
                rest.trim_start_matches(|c| c != '\n' && c != '\r')
            } else if let Some((_, after)) =
                rest.strip_prefix("/*").and_then(|r| r.split_once("*/"))
            {
                after
            } else {
                return;
            };
            self.at = self.text.len() - after.trim_ascii_start().len();
        }
    }

    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    pub(super) fn expected_byte(&self, byte: u8) -> Box<UsdErrorKind> {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    /// Returns the identifier here, with any namespaces; or nothing.
    pub(super) fn peek_word(&self) -> &'a str {
        let (rest, bytes) = (self.rest(), self.bytes());
        let mut len = 0;
        let mut start = 0;
        loop {
            while len < bytes.len() && ASCII_WORD[usize::from(bytes[len])] {
                len += 1;
            }
            if bytes.get(len).is_some_and(|byte| !byte.is_ascii()) {
                len = rest.len()
                    - rest[len..].trim_start_matches(unicode_ident::is_xid_continue).len();
            }
            if !rest[start..len].starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
                return &rest[..start.saturating_sub(1)];
            }
            if bytes.get(len) != Some(&b':') {
                return &rest[..len];
            }
            len += 1;
            start = len;
        }
    }

    pub(super) fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.peek_word();
        if word.is_empty() {
            return Err(self.expected(what));
        }
        self.advance(word.len());
        Ok(word)
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.bytes().starts_with(word.as_bytes()) && self.peek_word() == word;
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Moves over `word` and a colon. With no space after it, that would read as one name.
    pub(super) fn eat_label(&mut self, word: &str) -> bool {
        let found = self.peek_word().split(':').next() == Some(word)
            && self.rest()[word.len()..].trim_ascii_start().starts_with(':');
        if found {
            self.advance(word.len());
            self.advance(1);
        }
        found
    }

    pub(super) fn on_new_line(&self) -> bool {
        self.text.as_bytes()[self.previous_end..self.at].iter().any(|&b| b == b'\n' || b == b'\r')
    }

    /// Fails at the end of the line if `what` is not on it, so that the next line is not blamed.
    pub(super) fn same_line(&self, what: &str) -> Result<()> {
        if self.on_new_line() && !matches!(self.peek(), b'{' | b'[' | b'(') {
            let message = format!("expected {what}, found the end of the line");
            return Err(self.error_at(self.previous_end, message));
        }
        Ok(())
    }

    /// Reads `=`, and checks that something follows it.
    pub(super) fn equals(&mut self) -> Result<()> {
        self.expect(b'=')?;
        self.same_line("a value")
    }

    pub(super) fn end_statement(&mut self, close: u8) -> Result<()> {
        if self.eat(b';') || self.on_new_line() || self.peek() == close {
            return Ok(());
        }
        Err(self.expected(&format!("a new line, `;` or `{}`", char::from(close))))
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Box<UsdErrorKind> {
        let found = match (self.rest().chars().next(), self.peek_word()) {
            (None, _) => "the end of the file".to_owned(),
            _ if self.rest().starts_with("/*") => "a comment that is never closed".to_owned(),
            (Some(c @ ('"' | '\'')), _) => format!("`{c}`"),
            (Some(c), "") => format!("`{}`", c.escape_debug()),
            (_, word) => format!("`{word:.60}`"),
        };
        self.error_at(self.at, format!("expected {what}, found {found}"))
    }

    #[cold]
    pub(super) fn error_at(&self, at: usize, message: impl Into<String>) -> Box<UsdErrorKind> {
        let before = &self.text[..at];
        let breaks = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let column = before.chars().rev().take_while(|&c| c != '\n' && c != '\r').count() + 1;
        Box::new(UsdErrorKind::Syntax { line: breaks + 1, column, message: message.into() })
    }
}

const ASCII_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};
