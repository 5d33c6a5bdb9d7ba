/// Who edits, and what they may.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct User {
    /// What others see, and the history shows. It is empty for someone who was not invited by name.
    pub name: String,
    /// The paths of the subtrees that they may edit, such as `/World/Kitchen`, or `/` for all.
    pub rights: Vec<String>,
}

impl User {
    /// Returns a user who reads the whole scene, and edits these subtrees.
    pub fn new<P: Into<String>>(name: &str, rights: impl IntoIterator<Item = P>) -> Self {
        Self { name: name.to_owned(), rights: rights.into_iter().map(Into::into).collect() }
    }
}
