use std::time::SystemTime;

use renew_ecs::Patch;

use crate::Scene;

/// An edit that was accepted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PastEdit<'a> {
    /// Counts the scene's edits from one.
    pub number: u64,
    /// When it was stored, by its server's clock.
    pub time: SystemTime,
    /// Who made it.
    pub user: &'a str,
    /// What they called it.
    pub name: &'a str,
    /// What it changed.
    pub patch: &'a Patch,
    /// The scene just after it.
    pub scene: &'a Scene,
}
