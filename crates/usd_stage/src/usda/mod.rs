//! usda: the text format.
//!
//! One pass over the text with no token list. Prims nest on an explicit stack; only dictionaries
//! and lists recurse. We accept a little more than Pixar does where the meaning is plain.

mod draft;
mod literal;
mod metadata;
mod prim;
mod property;
mod scanner;
mod spline;
mod types;
mod value;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;

use crate::budget::Budget;
use crate::layer::{Layer, PrimSpec, SubLayer};
use crate::{Token, UsdErrorKind};
pub(crate) use draft::{map_assets, map_paths, parse_draft};
use scanner::Scanner;

/// Boxed, so that the results of the hot functions stay in registers.
type Result<T> = std::result::Result<T, Box<UsdErrorKind>>;

struct Parser<'a> {
    text: Scanner<'a>,
    budget: Budget<'a>,
    tokens: HashSet<Token>,
    /// Most prims repeat one of a few `xformOpOrder` lists.
    token_lists: HashSet<Arc<[Token]>>,
    /// The last of those, and its text, which the next is likely to repeat.
    last_token_list: Option<(&'a str, Arc<[Token]>)>,
    /// The path of the prim being read, to which relative paths refer. Empty at the root.
    anchor: String,
    /// Where the metadata of the last property that had any starts.
    metadata_start: Option<usize>,
    sublayers: Vec<SubLayer>,
    specs: Vec<PrimSpec>,
}

pub(crate) fn has_header(bytes: &[u8]) -> bool {
    after_magic(&decode(&bytes[..bytes.len().min(1024)])).is_some()
}

pub(crate) fn parse(
    name: &str,
    bytes: &[u8],
    budget: Budget,
) -> std::result::Result<Layer, UsdErrorKind> {
    let text = decode(bytes);
    check_version(&text)?;
    // To the scanner, the header is a comment.
    let mut parser = Parser::new(&text, budget);
    parser.layer().map_err(|kind| *kind)?;
    Ok(Layer::new(name, parser.sublayers, parser.specs))
}

/// Decodes by the byte-order mark, or as UTF-8. Stray bytes, such as Latin-1 in a comment, become
/// U+FFFD, which no name may hold.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

fn after_magic(text: &str) -> Option<&str> {
    let text = text.trim_ascii_start();
    text.strip_prefix("#usda").or_else(|| text.strip_prefix("#sdf"))
}

fn check_version(text: &str) -> std::result::Result<(), UsdErrorKind> {
    let rest = after_magic(text).ok_or(UsdErrorKind::NotUsd)?;
    let version = rest.trim_start_matches([' ', '\t']);
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(1)), Some(Ok(0..=4))) => Ok(()),
        (Some(Ok(major)), Some(Ok(minor))) => {
            Err(UsdErrorKind::Unsupported(format!("usda version {major}.{minor}")))
        }
        _ => {
            let at = text.len() - version.len();
            Err(*Scanner::new(text).error_at(at, "expected a version, as in `#usda 1.0`"))
        }
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, budget: Budget<'a>) -> Self {
        Self {
            text: Scanner::new(text),
            budget,
            tokens: HashSet::default(),
            token_lists: HashSet::default(),
            last_token_list: None,
            anchor: String::new(),
            metadata_start: None,
            sublayers: Vec::new(),
            specs: Vec::new(),
        }
    }

    fn intern(&mut self, text: &str) -> Token {
        self.tokens.get(text).cloned().unwrap_or_else(|| {
            let token = Token::from(text);
            self.tokens.insert(token.clone());
            token
        })
    }

    /// Reads items up to `close`, with commas between them and perhaps after the last.
    fn commas(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.text.eat(close) {
            item(self)?;
            if !self.text.eat(b',') && self.text.peek() != close {
                return Err(self.text.expected(&format!("`,` or `{}`", char::from(close))));
            }
        }
        Ok(())
    }

    /// Reads items up to `close`, with line breaks or semicolons between them.
    fn lines(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.text.eat(close) {
            item(self)?;
            self.text.end_statement(close)?;
        }
        Ok(())
    }

    /// Reads `None`, one item, or items in square brackets.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.text.eat(b'[') {
            self.commas(b']', |parser| item(parser).map(|item| items.push(item)))?;
        } else if !self.text.eat_word("None") {
            return Ok(vec![item(self)?]);
        }
        Ok(items)
    }
}
