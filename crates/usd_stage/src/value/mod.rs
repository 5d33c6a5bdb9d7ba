//! The values of attributes and metadata.

mod array;
mod dictionary;
mod numbers;

use std::sync::Arc;

pub use array::{Array, Elements};
pub use dictionary::Dictionary;
pub use numbers::{NumberType, Numbers, Scalar, Shape};

use crate::layer::ListOp;
use crate::{Path, Token};

/// The value of an attribute or a piece of metadata. Cloning never copies an array or a string.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `None`: hides all weaker opinions.
    Block,
    /// `AnimationBlock`: hides weaker time samples and splines, but not weaker defaults.
    AnimationBlock,
    /// A `bool`.
    Bool(bool),
    /// A `uchar`, `int`, `uint` or `int64`.
    Int(i64),
    /// A `uint64`.
    UInt(u64),
    /// One real number, or a vector, quaternion or matrix.
    Numbers(Numbers),
    /// An array of booleans, numbers, vectors, quaternions or matrices.
    Array(Array),
    /// A `token`.
    Token(Token),
    /// A `string`.
    String(Token),
    /// An `asset` path, as authored.
    Asset(Token),
    /// A `pathExpression`, as authored.
    PathExpression(Token),
    /// A `token[]`.
    Tokens(Arc<[Token]>),
    /// A `string[]` or `pathExpression[]`.
    Strings(Arc<[Token]>),
    /// An `asset[]`.
    Assets(Arc<[Token]>),
    /// A path, in metadata.
    Path(Path),
    /// A `dictionary`.
    Dictionary(Dictionary),
    /// Edits to a list of names, such as `apiSchemas` or `clipSets`.
    #[doc(hidden)]
    TokenListOp(Arc<ListOp<Token>>),
    /// Edits to a list of integers, such as `inactiveIds`.
    #[doc(hidden)]
    IntListOp(Arc<ListOp<i64>>),
    /// An edit to a weaker array, which we do not evaluate.
    ArrayEdit,
    /// Metadata that no schema we know describes, as its source text; or a type with no content.
    Opaque(Token),
}

impl Value {
    /// Returns a `bool`, or whether an integer is not zero.
    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Self::Bool(value) => Some(value),
            Self::Int(value) => Some(value != 0),
            _ => None,
        }
    }

    /// Returns any integer that fits an `i64`.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(value) => Some(value),
            Self::UInt(value) => value.try_into().ok(),
            _ => None,
        }
    }

    /// Returns any single number, of whatever type.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::UInt(value) => Some(value as f64),
            _ => self.as_f64s().map(|[value]| value),
        }
    }

    /// Returns the components of a vector, quaternion or matrix that has exactly `N` of them.
    pub fn as_f64s<const N: usize>(&self) -> Option<[f64; N]> {
        match self {
            Self::Numbers(numbers) => numbers.as_slice().try_into().ok(),
            _ => None,
        }
    }

    /// Returns the text of a token, string or asset path.
    pub fn as_token(&self) -> Option<&Token> {
        match self {
            Self::Token(text) | Self::String(text) | Self::Asset(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the text of a token, string or asset path.
    pub fn as_str(&self) -> Option<&str> {
        self.as_token().map(Token::as_str)
    }

    /// Returns the items of an array of tokens, strings or asset paths.
    pub fn as_tokens(&self) -> Option<&[Token]> {
        match self {
            Self::Tokens(items) | Self::Strings(items) | Self::Assets(items) => Some(items),
            _ => None,
        }
    }

    /// Returns a numeric array, without decoding it.
    pub fn as_array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            _ => None,
        }
    }

    /// Returns a dictionary.
    pub fn as_dictionary(&self) -> Option<&Dictionary> {
        match self {
            Self::Dictionary(dictionary) => Some(dictionary),
            _ => None,
        }
    }

    /// Names what this is, if it stands for a value that we do not work out.
    pub(crate) fn unevaluated(&self) -> Option<&'static str> {
        match self {
            Self::ArrayEdit => Some("array edit"),
            Self::Asset(path) if is_expression(path) => Some("expression"),
            Self::Assets(paths) if paths.iter().any(|it| is_expression(it)) => Some("expression"),
            _ => None,
        }
    }
}

pub(crate) fn is_expression(text: &str) -> bool {
    text.len() > 2 && text.starts_with('`') && text.ends_with('`')
}
