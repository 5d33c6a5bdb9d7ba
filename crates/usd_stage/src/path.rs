//! Paths to prims and properties.

use std::fmt;

use crate::Token;

/// An absolute path, such as `/World/Lamp` or `/World/Lamp.inputs:color`. Cloning never copies it.
///
/// A layer's relative paths are made absolute as it is read, and variant selections are dropped.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(Token);

impl Path {
    /// Returns `/`, the parent of all root prims.
    pub fn root() -> Self {
        Self("/".into())
    }

    /// Reads an absolute path, or returns `None` if `text` is not one.
    pub fn parse(text: &str) -> Option<Self> {
        text.starts_with('/').then(|| Self::anchored(text, "/")).flatten()
    }

    /// Reads a path that may be relative to the prim at `anchor`.
    pub(crate) fn anchored(text: &str, anchor: &str) -> Option<Self> {
        let (mut path, mut rest) = match text.strip_prefix('/') {
            Some(rest) => (String::new(), rest),
            None if text.is_empty() => return None,
            None => (anchor.trim_end_matches('/').to_owned(), text),
        };
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("..") {
                path.truncate(path.rfind('/')?);
                rest = after;
            } else if rest == "." || rest.starts_with("./") {
                rest = &rest[1..];
            } else if let Some(property) = rest.strip_prefix('.') {
                // What follows a `[` names a target of the property, and is kept as written.
                let name = property.split(['[', '.']).next()?;
                return (!path.is_empty() && is_property_name(name))
                    .then(|| Self((path + rest).into()));
            } else {
                let (name, after) = rest.split_at(rest.find(['/', '.', '{']).unwrap_or(rest.len()));
                if !is_identifier(name) || after.starts_with("..") || after == "." {
                    return None;
                }
                path.extend(["/", name]);
                rest = after;
                while rest.starts_with('{') {
                    rest = rest.split_once('}')?.1;
                }
            }
            rest = rest.strip_prefix('/').filter(|rest| !rest.is_empty()).unwrap_or(rest);
        }
        Some(if path.is_empty() { Self::root() } else { Self(path.into()) })
    }

    /// Returns the path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Returns whether this is `/`.
    pub fn is_root(&self) -> bool {
        self.0.len() == 1
    }

    /// Returns the names of the prims on the path, from the top down.
    pub fn prim_names(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.prim_text().split('/').filter(|name| !name.is_empty())
    }

    /// Returns the property's name, or `None` on a path to a prim.
    pub fn property_name(&self) -> Option<&str> {
        self.0.split_once('.').map(|(_, name)| name)
    }

    /// Returns the path without its property, if it has one.
    pub fn prim(&self) -> Self {
        let text = self.prim_text();
        if text.len() == self.0.len() { self.clone() } else { Self(text.into()) }
    }

    /// Returns a property's prim or a prim's parent, or `None` for `/`.
    pub fn parent(&self) -> Option<Self> {
        if self.property_name().is_some() {
            return Some(self.prim());
        }
        let (parent, _) = self.0.rsplit_once('/').filter(|_| !self.is_root())?;
        Some(if parent.is_empty() { Self::root() } else { Self(parent.into()) })
    }

    /// Returns the path of this prim's child. `name` is not checked.
    pub fn child(&self, name: &str) -> Self {
        Self([self.stem(), "/", name].concat().into())
    }

    /// Returns the path of this prim's property. `name` is not checked.
    pub fn property(&self, name: &str) -> Self {
        Self([self.as_str(), ".", name].concat().into())
    }

    /// Returns whether this is `prefix` or lies below it.
    pub fn has_prefix(&self, prefix: &Self) -> bool {
        self.below(prefix).is_some()
    }

    /// Returns the path moved from below `old` to below `new`, or `None` if it is not below `old`.
    pub fn replace_prefix(&self, old: &Self, new: &Self) -> Option<Self> {
        match self.below(old)? {
            "" => Some(new.clone()),
            rest if new.is_root() && rest.starts_with('.') => None,
            rest => Some(Self([new.stem(), rest].concat().into())),
        }
    }

    fn below(&self, prefix: &Self) -> Option<&str> {
        let rest = self.stem().strip_prefix(prefix.stem())?;
        (rest.is_empty() || rest.starts_with(['/', '.'])).then_some(rest)
    }

    /// The text, but empty for `/`, so that a separator can always follow.
    fn stem(&self) -> &str {
        if self.is_root() { "" } else { &self.0 }
    }

    fn prim_text(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(prim, _)| prim)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.0)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Returns whether `name` is a legal prim name: a Unicode identifier that may start with `_`.
pub fn is_identifier(name: &str) -> bool {
    let mut chars = name.chars();
    chars.next().is_some_and(|c| c == '_' || unicode_ident::is_xid_start(c))
        && chars.all(unicode_ident::is_xid_continue)
}

/// Returns whether `name` is identifiers joined by colons.
pub(crate) fn is_property_name(name: &str) -> bool {
    name.split(':').all(is_identifier)
}
