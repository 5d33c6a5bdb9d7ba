use std::fmt;

/// 64-bit FNV-1a, behind every hash and digest of the protocol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fnv(u64);

impl Fnv {
    pub(crate) const fn new() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }

    pub(crate) const fn bytes(&mut self, mut bytes: &[u8]) -> &mut Self {
        while let [byte, rest @ ..] = bytes {
            self.0 = (self.0 ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            bytes = rest;
        }
        self
    }

    pub(crate) const fn word(&mut self, word: u64) -> &mut Self {
        self.bytes(&word.to_le_bytes())
    }

    pub(crate) const fn finish(&self) -> u64 {
        self.0
    }
}

/// Names a component: the 64-bit FNV-1a hash of its schema's name, in UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentHash(pub u64);

impl ComponentHash {
    /// Returns the hash of the component called `name`.
    pub const fn of(name: &str) -> Self {
        Self(Fnv::new().bytes(name.as_bytes()).finish())
    }
}

impl fmt::Display for ComponentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Names a property: the 64-bit FNV-1a hash of `component/property`, in UTF-8.
///
/// Neither hash depends on a version, type or offset, so both outlive a change of layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PropertyHash(pub u64);

impl PropertyHash {
    /// Returns the hash of `property` in the component called `component`.
    pub const fn of(component: &str, property: &str) -> Self {
        Self(Fnv::new().bytes(component.as_bytes()).bytes(b"/").bytes(property.as_bytes()).finish())
    }
}

impl fmt::Display for PropertyHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
