use std::fmt;
use std::sync::Arc;

use renew_ecs::Persist;

/// Declares a text component. The text is shared, so saving a world copies none of it.
macro_rules! label {
    ($(#[$attribute:meta])* $name:ident) => {
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
        $(#[$attribute])*
        pub struct $name(#[persist(name = "text")] Arc<str>);

        impl $name {
            /// Returns a component that holds a copy of `text`.
            pub fn new(text: &str) -> Self {
                Self(text.into())
            }

            /// Returns the text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

label! {
    /// What an entity is called. It can be any text, and need not be unique.
    #[persist(name = "renew.Name")]
    Name
}

label! {
    /// The type that a node has in the file it came from, such as USD's `Xform` or `Material`.
    #[persist(name = "renew.TypeName")]
    TypeName
}

label! {
    /// The identifier that a node has in the file it came from, where that is not its [`Name`].
    #[persist(name = "renew.SourceName")]
    SourceName
}

label! {
    /// The part that a node plays in an asset, such as USD's `component`, `group` or `assembly`.
    #[persist(name = "renew.Kind")]
    Kind
}
