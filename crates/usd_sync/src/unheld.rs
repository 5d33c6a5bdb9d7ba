//! What an attribute says beyond the one value that a component holds, and what becomes of that.
//!
//! An override layer keeps it, by leaving the attribute alone. An export reports it. An edit of the
//! attribute reports it too, unless we cannot tell what would be lost: then the edit is refused.

use std::fmt;

use usd_stage::Prim;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unheld {
    /// Such as an array edit or an expression.
    Unevaluated(&'static str),
    /// Time samples, clips or a spline.
    Animation,
    Connection,
}

impl Unheld {
    /// Returns the gravest that applies to the attribute called `name`.
    pub(crate) fn of(prim: Prim<'_>, name: &str) -> Option<Self> {
        let attribute = prim.attribute(name)?;
        (attribute.unevaluated().map(Self::Unevaluated))
            .or_else(|| attribute.may_vary().then_some(Self::Animation))
            .or_else(|| (!prim.targets(name).is_empty()).then_some(Self::Connection))
    }

    /// Returns what to tell a user whose edit authors `name` anew, or why that is refused.
    pub(crate) fn on_edit(prim: Prim<'_>, name: &str) -> Result<Option<String>, String> {
        match Self::of(prim, name) {
            None => Ok(None),
            Some(it @ Self::Unevaluated(_)) => {
                Err(format!("the edit would drop {it} of {name}, which is not evaluated"))
            }
            Some(it @ Self::Animation) => Ok(Some(format!("the edit replaces {it} of {name}"))),
            Some(it @ Self::Connection) => Ok(Some(format!("{it} of {name} outranks the edit"))),
        }
    }
}

impl fmt::Display for Unheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self {
            Self::Unevaluated(what) => what,
            Self::Animation => "animation",
            Self::Connection => "connection",
        };
        write!(f, "the {what}")
    }
}
