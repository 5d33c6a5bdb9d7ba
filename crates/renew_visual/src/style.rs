//! What an entity hands down to those below it. The nearest one that has a say wins.

use std::iter::once;

use glam::Vec3;
use hierarchy::iter_ancestors;
use renew_ecs::{Component, Entity, Persist, World};

/// When an entity and its subtree are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
#[persist(name = "renew.Purpose")]
pub enum Purpose {
    /// Always.
    #[default]
    #[persist(name = "default")]
    Default,
    /// In a finished picture.
    #[persist(name = "render")]
    Render,
    /// As a light stand-in for what is rendered.
    #[persist(name = "proxy")]
    Proxy,
    /// On request, as a collider or a rig's control is.
    #[persist(name = "guide")]
    Guide,
}

impl Purpose {
    /// Every purpose.
    pub const ALL: [Self; 4] = [Self::Default, Self::Render, Self::Proxy, Self::Guide];

    /// Returns its name in USD.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Render => "render",
            Self::Proxy => "proxy",
            Self::Guide => "guide",
        }
    }
}

/// Keeps a subtree from being drawn in place. It is there for others to name, as the prototypes of an
/// [`Instancer`](crate::Instancer) or as materials. The variants are USD's specifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.Abstract")]
pub enum Abstract {
    /// What lies below it is not defined.
    #[default]
    Over,
    /// What lies below it is defined, for others to inherit.
    Class,
}

/// The colour of the geometry in a subtree that has neither a material nor colours of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Persist)]
#[persist(name = "renew.DisplayColor")]
pub struct DisplayColor {
    /// In linear RGB.
    #[hint(usd = "color3f[] primvars:displayColor")]
    pub color: Vec3,
}

/// The opacity of the geometry in a subtree that has no material.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(name = "renew.DisplayOpacity")]
pub struct DisplayOpacity {
    /// From 0, which is clear, to 1.
    #[hint(usd = "float[] primvars:displayOpacity")]
    pub opacity: f32,
}

impl Default for DisplayOpacity {
    fn default() -> Self {
        Self { opacity: 1.0 }
    }
}

/// The material of the geometry in a subtree, or of a [`Subset`](crate::Subset).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[persist(name = "renew.MaterialBinding")]
pub struct MaterialBinding {
    /// It has a [`Material`](crate::Material), unless its shaders are of a kind that is not held.
    /// `Entity::NULL` binds none, whatever an ancestor binds.
    pub material: Entity,
}

/// Returns the purpose that `entity` has or inherits. Costs its depth.
pub fn purpose_of(world: &World, entity: Entity) -> Purpose {
    nearest(world, entity).copied().unwrap_or_default()
}

/// Returns the living material that `entity` is bound to, itself or by an ancestor. Costs its depth.
pub fn material_of(world: &World, entity: Entity) -> Option<Entity> {
    let binding: &MaterialBinding = nearest(world, entity)?;
    Some(binding.material).filter(|&material| world.is_alive(material))
}

pub(crate) fn nearest<T: Component>(world: &World, entity: Entity) -> Option<&T> {
    let store = world.store()?;
    once(entity).chain(iter_ancestors(world, entity)).find_map(|it| store.get(it))
}
