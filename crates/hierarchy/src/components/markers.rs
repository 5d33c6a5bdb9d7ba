use bytemuck::{Pod, Zeroable};
use renew_ecs::Persist;

use super::Flag;

/// Whether an entity and its subtree are drawn. An entity without one counts as visible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Visibility")]
#[repr(C)]
pub struct Visibility {
    /// False hides the whole subtree. True does not show an entity below a hidden one.
    pub visible: Flag,
}

impl Visibility {
    /// Drawn unless an ancestor is hidden.
    pub const VISIBLE: Self = Self::new(true);
    /// Not drawn, and neither is any descendant.
    pub const HIDDEN: Self = Self::new(false);

    /// Returns [`VISIBLE`](Self::VISIBLE) or [`HIDDEN`](Self::HIDDEN).
    pub const fn new(visible: bool) -> Self {
        Self { visible: Flag::new(visible) }
    }

    /// Returns the entity's own setting, which ignores its ancestors.
    pub const fn is_visible(self) -> bool {
        self.visible.get()
    }
}

impl Default for Visibility {
    fn default() -> Self {
        Self::VISIBLE
    }
}

/// Marks an entity that a system made for its own use, such as a gizmo.
///
/// It is left out of `children` and `roots`, and its whole subtree out of export and replication.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Persist)]
#[persist(name = "renew.Transient")]
#[repr(C)]
pub struct Transient;

/// Marks the node that a reference to the scene's file brings in: USD's `defaultPrim`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Persist)]
#[persist(name = "renew.DefaultPrim")]
#[repr(C)]
pub struct DefaultPrim;

/// Says which prim of a synced USD stage a node was made from, and from which reading of it.
///
/// `usd_sync` writes it. Since it is cloned, saved and undone with the node, that can tell a
/// duplicate from a new node, and an old value that has come back from an edit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.SourcePrim")]
#[non_exhaustive]
pub struct SourcePrim {
    /// A hash of the prim's path.
    pub prim: u64,
    /// That of its parent.
    pub parent: u64,
    /// Changes whenever the prim does.
    pub version: u32,
    /// The time code of the node's animated values, or zero if it has none.
    pub time: f64,
}
