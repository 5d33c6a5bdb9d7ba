super::open_enum! {
    /// A boolean that can be a field of a `Pod` component. Anything but zero counts as true.
    Flag as Flag {
        /// False.
        FALSE = 0 => "false",
        /// True.
        TRUE = 1 => "true",
    }
}

impl Flag {
    /// Returns the flag for `value`.
    pub const fn new(value: bool) -> Self {
        Self(value as u32)
    }

    /// Returns whether the flag is set.
    pub const fn get(self) -> bool {
        self.0 != 0
    }
}

impl Default for Flag {
    fn default() -> Self {
        Self::FALSE
    }
}

impl From<bool> for Flag {
    fn from(value: bool) -> Self {
        Self::new(value)
    }
}

impl From<Flag> for bool {
    fn from(flag: Flag) -> Self {
        flag.get()
    }
}
