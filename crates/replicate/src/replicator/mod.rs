//! Checked writes at schema offsets, and the hooks that follow them.

mod error;
mod sanitise;
mod writer;

use std::fmt;

use bytemuck::Pod;
use renew_ecs::{Component, Descriptor, Entity, World};

pub use error::ApplyError;
pub(crate) use writer::Writer;

use crate::collections::BitSet;
use crate::message::MessageTypes;
use crate::schema::Kind;
use crate::{
    ComponentHash, ComponentSchema, ComponentTrustLevel, PropertyHash, PropertyValue, SchemaError,
    SchemaRegistry,
};

type Validator = Box<dyn Fn(&[u8]) -> Result<(), String> + Send + Sync>;
type Observer = Box<dyn FnMut(&World, Entity) + Send + Sync>;
type PostProcessor = Box<dyn FnMut(&mut World, Entity) + Send + Sync>;

#[derive(Default)]
struct Hooks {
    validators: Vec<Validator>,
    observers: Vec<Observer>,
    post_processors: Vec<PostProcessor>,
    /// Whether there are observers or post-processors.
    is_observed: bool,
    /// The slots that await the post-processors.
    written: BitSet,
}

/// The bridge between bytes and a [`World`]: it knows each component's schema, checks a write as
/// the component's trust level demands, copies it to its offset, and tells the application.
///
/// It is `Send + Sync` and takes no lock. A write to a `Pod` component costs one B-tree look-up and
/// does not allocate.
///
/// ```
/// use hierarchy::{Transform, glam::Vec3};
/// use replicate::{ComponentHash, PropertyHash, SceneReplicator};
///
/// let mut world = renew_ecs::World::new();
/// let entity = world.spawn();
/// let mut replicator = SceneReplicator::new();
/// replicator.create_default_component(&mut world, entity, ComponentHash::of("renew.Transform"))?;
///
/// let translation = PropertyHash::of("renew.Transform", "translation");
/// replicator.apply_property_update(&mut world, entity, translation, &Vec3::X)?;
/// assert_eq!(world.get(entity), Some(&Transform::from_translation(Vec3::X)));
/// # Ok::<(), replicate::ApplyError>(())
/// ```
pub struct SceneReplicator {
    registry: SchemaRegistry,
    pub(crate) messages: MessageTypes,
    /// In the order of the registry's kinds.
    hooks: Vec<Hooks>,
    /// The writes that the hooks have yet to hear of, with their components' positions.
    unannounced: Vec<(Entity, usize)>,
    candidate: Vec<u8>,
}

impl SceneReplicator {
    /// Returns a replicator that knows the built-in components, each as `renew.` and its type's
    /// name.
    pub fn new() -> Self {
        SchemaRegistry::with_builtins().into()
    }

    /// Returns the registered schemas.
    pub fn registry(&self) -> &SchemaRegistry {
        &self.registry
    }

    /// Links the Rust type `T` to a schema, and returns the schema's hash.
    ///
    /// A type that derives `Persist` needs no schema, and need not be `Pod`: see
    /// [`register_described`](Self::register_described).
    ///
    /// # Errors
    /// If the layout is unsound or not `T`'s size, the type or the name is taken, a hash collides,
    /// or an `External` component's default fails its own checks.
    pub fn register_component<T: Pod + Component>(
        &mut self,
        schema: ComponentSchema,
        trust: ComponentTrustLevel,
    ) -> Result<ComponentHash, SchemaError> {
        self.register(Kind::pod::<T>(schema, trust)?)
    }

    /// Registers an `External` component that has no Rust type, and returns its hash. Read it
    /// through the [`registry`](Self::registry).
    ///
    /// # Errors
    /// As [`register_component`](Self::register_component).
    pub fn register_external(
        &mut self,
        schema: ComponentSchema,
    ) -> Result<ComponentHash, SchemaError> {
        self.register(Kind::external(schema)?)
    }

    /// Registers a component by its description alone, whatever its fields hold: text, lists, enums,
    /// handles and the names of assets. Returns the hash of its name. A descriptor
    /// [of assets](Descriptor::of_assets) registers their table, so that those in use are sent.
    ///
    /// ```
    /// # use replicate::renew_ecs::{self, Descriptor, Entity, Persist};
    /// # use replicate::{ComponentTrustLevel, SceneReplicator};
    /// #[derive(Clone, Persist)]
    /// #[persist(name = "game.Party")]
    /// struct Party {
    ///     motto: String,
    ///     members: Vec<Entity>,
    /// }
    ///
    /// let mut replicator = SceneReplicator::new();
    /// replicator.register_described(Descriptor::of::<Party>(), ComponentTrustLevel::External)?;
    /// # Ok::<(), replicate::SchemaError>(())
    /// ```
    ///
    /// It takes hooks, but no validator and no writes of bytes, and a peer of the first release
    /// does not get it. A `Pod` type has all those through [`ComponentSchema::described`].
    ///
    /// # Errors
    /// If the type or the name is taken, a hash collides, it has more than 64 properties, or a local
    /// field has no default.
    pub fn register_described(
        &mut self,
        descriptor: Descriptor,
        trust: ComponentTrustLevel,
    ) -> Result<ComponentHash, SchemaError> {
        if descriptor.is_assets() {
            return self
                .registry
                .add_table(descriptor)
                .map(|()| ComponentHash::of(descriptor.name()));
        }
        self.register(Kind::described(descriptor, trust)?)
    }

    /// Has a server round a property to whole multiples of `step`, which then take few bits. A
    /// change of less than a step may send nothing. Clients need not call it.
    ///
    /// ```
    /// # use replicate::{ComponentHash, SceneReplicator};
    /// let (mut replicator, pose) = (SceneReplicator::new(), ComponentHash::of("renew.Transform"));
    /// replicator.quantise(pose, "translation", 0.01)?;
    /// replicator.quantise(pose, "rotation", 0.5)?;
    /// # Ok::<(), replicate::SchemaError>(())
    /// ```
    ///
    /// The server's own world is left alone. There is no range to stay within: a number that is not
    /// finite, or is millions of steps from zero, is sent as it is. An `Angle`'s step is in degrees.
    ///
    /// # Errors
    /// If the property is unknown or is no number or vector, or the step is not finite and above zero.
    pub fn quantise(
        &mut self,
        component: ComponentHash,
        property: &str,
        step: f64,
    ) -> Result<(), SchemaError> {
        self.registry.quantise(component, property, step)
    }

    /// Has a server keep a component from every client but its entity's [`Owner`](crate::Owner), its
    /// [`Audience`](crate::Audience), and those to whom it is [revealed](crate::Server::reveal).
    ///
    /// # Errors
    /// If the component is unknown.
    pub fn make_private(&mut self, component: ComponentHash) -> Result<(), SchemaError> {
        self.registry.make_private(component)
    }

    fn register(&mut self, kind: Kind) -> Result<ComponentHash, SchemaError> {
        let (schema, hash) = (&kind.schema, kind.schema.hash());
        if kind.trust == ComponentTrustLevel::External
            && kind.descriptor.is_none()
            && let Some((property, reason)) = sanitise::first_fault(schema, schema.default_bytes())
        {
            return Err(
                schema.refusal(format!("has a default {:?} that {reason}", property.name()))
            );
        }
        self.hooks.insert(self.registry.add(kind)?, Hooks::default());
        Ok(hash)
    }

    /// Adds a check that sees the component as a write would leave it, and may refuse the write
    /// with a reason. For a component with no Rust type, `T` can be an array of bytes.
    ///
    /// # Errors
    /// If the component is unknown or has no schema, is trusted as `Builtin`, or is not of `T`'s size.
    pub fn register_validator<T: Pod>(
        &mut self,
        component: ComponentHash,
        validator: impl Fn(&T) -> Result<(), String> + Send + Sync + 'static,
    ) -> Result<(), SchemaError> {
        let position = self.registry.position(component).ok_or(SchemaError::Unknown(component))?;
        let Kind { schema, trust, descriptor, .. } = self.kind(position);
        if descriptor.is_some() {
            return Err(schema.refusal("has no schema, so it takes no validator"));
        }
        if *trust == ComponentTrustLevel::Builtin {
            return Err(schema.refusal("is fully trusted, so it takes no validator"));
        }
        schema.check_size_of::<T>()?;
        let on_bytes = move |bytes: &[u8]| validator(&bytemuck::pod_read_unaligned(bytes));
        self.hooks[position].validators.push(Box::new(on_bytes));
        Ok(())
    }

    /// Adds an observer that runs after each write to the component, its creation included.
    ///
    /// On a [`Client`](crate::Client) it waits until the whole message is applied.
    ///
    /// # Errors
    /// If the component is unknown.
    pub fn on_set(
        &mut self,
        component: ComponentHash,
        observer: impl FnMut(&World, Entity) + Send + Sync + 'static,
    ) -> Result<(), SchemaError> {
        self.hooks_of(component).map(|hooks| hooks.observers.push(Box::new(observer)))
    }

    /// Adds a hook that [`end_batch`](Self::end_batch) runs once for each entity whose component
    /// was written in the batch, however often, and is still there.
    ///
    /// # Errors
    /// If the component is unknown.
    pub fn register_post_processor(
        &mut self,
        component: ComponentHash,
        post_processor: impl FnMut(&mut World, Entity) + Send + Sync + 'static,
    ) -> Result<(), SchemaError> {
        self.hooks_of(component).map(|hooks| hooks.post_processors.push(Box::new(post_processor)))
    }

    fn hooks_of(&mut self, component: ComponentHash) -> Result<&mut Hooks, SchemaError> {
        let position = self.registry.position(component).ok_or(SchemaError::Unknown(component))?;
        self.hooks[position].is_observed = true;
        Ok(&mut self.hooks[position])
    }

    /// Gives the entity a component with its schema's default value. One that it has is kept.
    ///
    /// # Errors
    /// If the entity is dead or the component unknown.
    pub fn create_default_component(
        &mut self,
        world: &mut World,
        entity: Entity,
        component: ComponentHash,
    ) -> Result<(), ApplyError> {
        let position = self.target(world, entity, component)?;
        let Kind { schema, column, .. } = self.kind(position);
        if column.get(world, entity).is_none() {
            let written = column.set(world, entity, schema.default_bytes());
            debug_assert!(written.is_ok(), "a schema's bytes are always a value");
            self.writer(position).note(entity);
            self.announce(world);
        }
        Ok(())
    }

    /// Takes a component from the entity, if it has it.
    ///
    /// # Errors
    /// If the entity is dead or the component unknown.
    pub fn remove_component(
        &mut self,
        world: &mut World,
        entity: Entity,
        component: ComponentHash,
    ) -> Result<(), ApplyError> {
        let position = self.target(world, entity, component)?;
        self.kind(position).column.remove(world, entity);
        Ok(())
    }

    /// Creates or replaces a whole component from its bytes, which are checked as one.
    ///
    /// # Errors
    /// If the entity is dead, the component unknown, the size wrong, or a check of the component's
    /// trust level fails.
    pub fn apply_component(
        &mut self,
        world: &mut World,
        entity: Entity,
        component: ComponentHash,
        bytes: &[u8],
    ) -> Result<(), ApplyError> {
        let position = self.target(world, entity, component)?;
        let schema = &self.kind(position).schema;
        if !schema.is_string() {
            check_size(schema, schema.size(), bytes)?;
        }
        self.writer(position).replace(world, entity, bytes)?;
        self.announce(world);
        Ok(())
    }

    /// Writes the property called `property` of one of the entity's components.
    ///
    /// # Errors
    /// As [`apply_property_update`](Self::apply_property_update).
    pub fn apply_property<'v>(
        &mut self,
        world: &mut World,
        entity: Entity,
        component: ComponentHash,
        property: &str,
        value: impl Into<PropertyValue<'v>>,
    ) -> Result<(), ApplyError> {
        let position = self.target(world, entity, component)?;
        let schema = &self.kind(position).schema;
        let Some(index) = schema.properties().iter().position(|p| p.name() == property) else {
            let (component, property) = (schema.name().into(), property.into());
            return Err(ApplyError::NoSuchProperty { component, property });
        };
        self.write(world, entity, (position, index), value.into())
    }

    /// Writes the property with this hash, straight from the value's bytes to its offset.
    ///
    /// # Errors
    /// If the entity is dead or lacks the component, the property is unknown, the value is of
    /// another type or size, or a check of the component's trust level fails.
    pub fn apply_property_update<'v>(
        &mut self,
        world: &mut World,
        entity: Entity,
        property: PropertyHash,
        value: impl Into<PropertyValue<'v>>,
    ) -> Result<(), ApplyError> {
        check_alive(world, entity)?;
        let place = self.registry.locate(property).ok_or(ApplyError::UnknownProperty(property))?;
        self.write(world, entity, place, value.into())
    }

    /// Ends a batch of writes: runs the post-processors, by component and then by entity index.
    pub fn end_batch(&mut self, world: &mut World) {
        for (kind, hooks) in self.registry.kinds().iter().zip(&mut self.hooks) {
            while let Some(slot) = hooks.written.pop_first() {
                let Some(entity) = world.entities().at(slot) else { continue };
                for post_processor in &mut hooks.post_processors {
                    if kind.column.get(world, entity).is_some() {
                        post_processor(world, entity);
                    }
                }
            }
        }
    }

    fn target(
        &self,
        world: &World,
        entity: Entity,
        component: ComponentHash,
    ) -> Result<usize, ApplyError> {
        check_alive(world, entity)?;
        self.registry.schema_position(component).ok_or(ApplyError::UnknownComponent(component))
    }

    fn write(
        &mut self,
        world: &mut World,
        entity: Entity,
        (position, index): (usize, usize),
        value: PropertyValue<'_>,
    ) -> Result<(), ApplyError> {
        let mut writer = self.writer(position);
        let Kind { schema, column, .. } = writer.kind;
        let property = &schema.properties()[index];
        if value.ty.tag() != property.ty().tag() {
            let (expected, found) = (property.ty(), value.ty);
            let (component, property) = (schema.name().into(), property.name().into());
            return Err(ApplyError::WrongType { component, property, expected, found });
        }
        let is_present = if !schema.is_string() {
            check_size(schema, property.size(), value.bytes)?;
            let copy = |bytes: &mut [u8]| bytes[property.span()].copy_from_slice(value.bytes);
            writer.properties(world).update(entity, copy)?
        } else if column.get(world, entity).is_some() {
            writer.replace(world, entity, value.bytes).map(|()| true)?
        } else {
            false
        };
        if !is_present {
            return Err(ApplyError::MissingComponent { entity, component: schema.name().into() });
        }
        self.announce(world);
        Ok(())
    }

    #[inline]
    pub(crate) fn kind(&self, position: usize) -> &Kind {
        &self.registry.kinds()[position]
    }

    /// Opens a component for writes, after which the caller must [`announce`](Self::announce) them.
    #[inline]
    pub(crate) fn writer(&mut self, position: usize) -> Writer<'_> {
        let Self { registry, hooks, unannounced, candidate, .. } = self;
        let (kind, hooks) = (&registry.kinds()[position], &hooks[position]);
        Writer { kind, hooks, position, unannounced, candidate }
    }

    /// Tells the application of the writes since the last call.
    pub(crate) fn announce(&mut self, world: &World) {
        for (entity, position) in self.unannounced.drain(..) {
            let hooks = &mut self.hooks[position];
            hooks.observers.iter_mut().for_each(|observer| observer(world, entity));
            if !hooks.post_processors.is_empty() {
                hooks.written.insert(entity.index());
            }
        }
    }
}

fn check_alive(world: &World, entity: Entity) -> Result<(), ApplyError> {
    world.is_alive(entity).then_some(()).ok_or(ApplyError::Dead(entity))
}

fn check_size(schema: &ComponentSchema, expected: usize, bytes: &[u8]) -> Result<(), ApplyError> {
    if bytes.len() == expected {
        return Ok(());
    }
    Err(ApplyError::WrongSize { component: schema.name().into(), expected, found: bytes.len() })
}

/// Makes a replicator with the same schemas and trust levels as another, but none of its hooks.
impl From<SchemaRegistry> for SceneReplicator {
    fn from(registry: SchemaRegistry) -> Self {
        let hooks = registry.kinds().iter().map(|_| Hooks::default()).collect();
        Self {
            registry,
            messages: MessageTypes::default(),
            hooks,
            unannounced: Vec::new(),
            candidate: Vec::new(),
        }
    }
}

impl Default for SceneReplicator {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for SceneReplicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SceneReplicator").field("registry", &self.registry).finish_non_exhaustive()
    }
}
