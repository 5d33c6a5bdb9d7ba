//! USD's path expressions, such as `/Set//Leaf* - /Set/Far//`, without predicates or references.

use std::iter::Peekable;

use glob::{MatchOptions, Pattern};
use usd_stage::Path;
use usd_stage::layer::is_identifier;

/// The longest text that is read. It bounds the depth of an expression, and so the recursion here.
const MOST_BYTES: usize = 2048;
/// From the loosest. Two terms side by side are a union too, which binds tighter than all of these.
const OPERATORS: [&str; 3] = ["-", "&", "+"];

pub(super) enum Expression {
    /// It is held against a path with `/.` after it, so that `//` can match nothing at the end.
    Pattern(Pattern),
    Not(Box<Self>),
    Any(Vec<Self>),
    All(Vec<Self>),
}

/// Returns where the plain start of a pattern lies on the stage.
type Place<'a> = &'a dyn Fn(&str) -> Option<Path>;

impl Expression {
    /// Returns `None` if it is malformed, too long, or has a predicate or a reference.
    pub(super) fn parse(text: &str, place: Place<'_>) -> Option<Self> {
        let is_read = text.len() <= MOST_BYTES && text.matches(['(', '~']).count() <= 64;
        let mut words = words(text).peekable();
        if words.peek().is_none() {
            return Some(Self::Any(Vec::new()));
        }
        is_read.then(|| Self::operation(&mut words, 0, place))?.filter(|_| words.next().is_none())
    }

    pub(super) fn matches(&self, path: &Path) -> bool {
        self.matches_text(&format!("{path}/."))
    }

    fn matches_text(&self, path: &str) -> bool {
        let by_name = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        match self {
            Self::Pattern(pattern) => pattern.matches_with(path, by_name),
            Self::Not(inner) => !inner.matches_text(path),
            Self::Any(terms) => terms.iter().any(|it| it.matches_text(path)),
            Self::All(terms) => terms.iter().all(|it| it.matches_text(path)),
        }
    }

    fn operation<'t>(
        words: &mut Peekable<impl Iterator<Item = &'t str>>,
        level: usize,
        place: Place<'_>,
    ) -> Option<Self> {
        let Some(&operator) = OPERATORS.get(level) else {
            let mut terms = vec![Self::term(words, place)?];
            while words.peek().is_some_and(|&it| it != ")" && !OPERATORS.contains(&it)) {
                terms.push(Self::term(words, place)?);
            }
            return Some(Self::Any(terms));
        };
        let mut terms = vec![Self::operation(words, level + 1, place)?];
        while words.next_if_eq(&operator).is_some() {
            let term = Self::operation(words, level + 1, place)?;
            terms.push(if operator == "-" { Self::Not(term.into()) } else { term });
        }
        Some(if operator == "+" { Self::Any(terms) } else { Self::All(terms) })
    }

    fn term<'t>(
        words: &mut Peekable<impl Iterator<Item = &'t str>>,
        place: Place<'_>,
    ) -> Option<Self> {
        match words.next()? {
            "~" => Some(Self::Not(Self::term(words, place)?.into())),
            "(" => Self::operation(words, 0, place).filter(|_| words.next() == Some(")")),
            word if word.contains(['{', '%', ')']) || OPERATORS.contains(&word) => None,
            word => Self::pattern(word, place),
        }
    }

    fn pattern(word: &str, place: Place<'_>) -> Option<Self> {
        let (root, names) = word.strip_prefix('/').map_or(("", word), |names| ("/", names));
        let names = Vec::from_iter(names.split('/'));
        let is_plain = |name: &&&str| is_identifier(name) || [".", ".."].contains(name);
        let (plain, rest) = names.split_at(names.iter().take_while(is_plain).count());
        let start = match format!("{root}{}", plain.join("/")) {
            start if start == "/" => Some(Path::root()),
            start => place(&start),
        };
        // What a reference does not bring in matches nothing.
        let Some(start) = start else { return Some(Self::Any(Vec::new())) };
        let mut glob = Vec::from_iter(start.prim_names());
        glob.extend(rest.iter().map(|&name| if name.is_empty() { "**" } else { name }));
        glob.dedup_by(|a, b| [*a, *b] == ["**"; 2]);
        Pattern::new(&format!("/{}/.", glob.join("/"))).ok().map(Self::Pattern)
    }
}

/// Returns each pattern and each sign. Between brackets, a `-` is part of its pattern.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let mut in_brackets = false;
        let ends = |c: char| {
            in_brackets = c == '[' || in_brackets && c != ']';
            c.is_whitespace() || !in_brackets && "()~+&-".contains(c)
        };
        let word;
        (word, text) = text.split_at_checked(text.find(ends).unwrap_or(text.len()).max(1))?;
        Some(word)
    })
}
