use renew_ecs::Persist;

/// Why an edit is not in the scene. Each says why in words, which may quote names from the scene.
#[derive(Clone, Debug, PartialEq, Eq, Persist, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It reaches beyond its user's rights.
    #[error("{0}")]
    Forbidden(String),
    /// It would fit no scene: it is damaged or too large, or a value is out of range.
    #[error("{0}")]
    Invalid(String),
    /// It does not fit the scene as the edits before it left it.
    #[error("{0}")]
    Conflict(String),
    /// The journal could not store it. The same edit may succeed later.
    #[error("{0}")]
    Unavailable(String),
}
