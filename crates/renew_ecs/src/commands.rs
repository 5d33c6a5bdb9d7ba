//! Edits that wait until the world is free.

use std::fmt;

use crate::{Bundle, Component, Entity, World};

type Command = Box<dyn FnOnce(&mut World) + Send + Sync>;

/// A list of edits, to record while a query borrows the world and to apply after it.
///
/// They apply in the order of their recording. One for an entity that has died by then does nothing.
///
/// ```
/// use renew_ecs::{Commands, World};
///
/// struct Fuse(u32);
/// struct Smoke;
///
/// let mut world = World::new();
/// let bomb = world.spawn_with((Fuse(1),));
///
/// let mut commands = Commands::new();
/// for (entity, fuse) in world.query_mut::<&mut Fuse>() {
///     fuse.0 -= 1;
///     if fuse.0 == 0 {
///         commands.despawn(entity);
///         commands.spawn_with((Smoke,));
///     }
/// }
/// commands.apply(&mut world);
/// assert!(!world.is_alive(bomb));
/// assert_eq!(world.query::<&Smoke>().count(), 1);
/// ```
#[derive(Default)]
pub struct Commands(Vec<Command>);

impl Commands {
    /// An empty list. It allocates nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Records [`World::spawn_with`]. To use the new handle, spawn in [`push`](Self::push).
    pub fn spawn_with(&mut self, components: impl Bundle) {
        self.push(|world| _ = world.spawn_with(components));
    }

    /// Records [`World::despawn`].
    pub fn despawn(&mut self, entity: Entity) {
        self.push(move |world| _ = world.despawn(entity));
    }

    /// Records [`World::insert`].
    pub fn insert<T: Component>(&mut self, entity: Entity, component: T) {
        self.push(move |world| _ = world.insert(entity, component));
    }

    /// Records [`World::remove`].
    pub fn remove<T: Component>(&mut self, entity: Entity) {
        self.push(move |world| _ = world.remove::<T>(entity));
    }

    /// Records any edit, such as a reparenting.
    pub fn push(&mut self, edit: impl FnOnce(&mut World) + Send + Sync + 'static) {
        self.0.push(Box::new(edit));
    }

    /// Makes the edits, and leaves the list empty for reuse.
    pub fn apply(&mut self, world: &mut World) {
        self.0.drain(..).for_each(|edit| edit(world));
    }

    /// How many edits wait.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether no edit waits.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("len", &self.len()).finish_non_exhaustive()
    }
}
