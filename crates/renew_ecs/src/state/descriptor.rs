//! A component type as a value.

use std::any::TypeId;
use std::fmt;

use bytemuck::Pod;

use super::kind::{self, Kind};
use crate::asset::{self, AssetKind};
use crate::description::{Describer, Type};
use crate::stable_id::IdsMade;
use crate::{
    AnyAssets, AssetId, AssetTable, Cursor, DecodeError, Encoder, Entity, Persist, StableId, World,
};

/// A [`Persist`] type that knows its stable name. `#[persist(name = "..")]` implements it.
pub trait Described: Persist {
    /// Stands for the type in digests, saved worlds and messages, so keep it when you rename the
    /// type. Names that start with `renew.` are for the built-in components.
    const NAME: &'static str;
}

/// A type's stable name and description, and access to its values for code that cannot name it.
///
/// ```
/// use renew_ecs::description::Value;
/// use renew_ecs::{Descriptor, Persist, World};
///
/// #[derive(Clone, Debug, PartialEq, Persist)]
/// #[persist(name = "game.Ammo")]
/// struct Ammo { rounds: u32 }
///
/// let mut world = World::new();
/// let tank = world.spawn();
/// let ammo = Descriptor::of::<Ammo>();
///
/// let five = Value::Struct(vec![("rounds".into(), Value::Integer(5))]);
/// ammo.insert(&mut world, tank, &ammo.ty().write(&five)?)?;
/// assert_eq!(world.get(tank), Some(&Ammo { rounds: 5 }));
/// assert_eq!(ammo.ty().read(&ammo.get(&world, tank).unwrap())?, five);
/// # Ok::<(), renew_ecs::DecodeError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub(crate) name: &'static str,
    pub(crate) id: TypeId,
    pub(crate) kind: &'static dyn Kind,
    pub(crate) assets: Option<&'static dyn AssetKind>,
    pub(crate) rule: Option<Rule>,
}

type Rule = fn(&World, &[Entity]) -> Result<(), DecodeError>;

impl Descriptor {
    /// The descriptor of `T`, under its own name.
    pub fn of<T: Described>() -> Self {
        Self::named::<T>(T::NAME)
    }

    /// The descriptor of `T`, under any name.
    pub fn named<T: Persist>(name: &'static str) -> Self {
        Self { name, id: TypeId::of::<T>(), kind: kind::of::<T>(), assets: None, rule: None }
    }

    /// The descriptor of a resource that holds assets, which [`World::collect_assets`] then tends.
    pub fn of_assets<T: AssetTable>() -> Self {
        Self { assets: Some(asset::kind_of::<T>()), ..Self::of::<T>() }
    }

    /// Adds a rule that a [`Patch`](crate::Patch) must keep. It sees the world as the patch would
    /// leave it, and the entities whose component the patch wrote. Its error refuses the whole patch.
    #[must_use]
    pub fn with_rule(self, rule: fn(&World, &[Entity]) -> Result<(), DecodeError>) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// Whether patches hold its values. They carry assets and ids in other ways.
    pub(crate) fn is_patched(&self) -> bool {
        self.assets.is_none() && !self.is::<StableId>() && !self.is::<IdsMade>()
    }

    /// The stable name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether it describes `T`.
    pub fn is<T: 'static>(&self) -> bool {
        self.id == TypeId::of::<T>()
    }

    /// Whether it describes a table of assets, and so no component.
    pub fn is_assets(&self) -> bool {
        self.assets.is_some()
    }

    /// The Rust type that it describes.
    pub fn type_id(&self) -> TypeId {
        self.id
    }

    /// The description. As with [`Type::of`], keep it rather than ask again.
    pub fn ty(&self) -> Type {
        self.kind.describe(&mut Describer::present())
    }

    /// An empty table of its kind, if it describes a table of assets.
    pub fn assets(&self) -> Option<AnyAssets> {
        self.assets.map(AssetKind::empty)
    }

    /// Returns the bytes of a value with each handle in it passed through `map`, at any depth.
    ///
    /// # Errors
    /// If the bytes are anything but one value.
    pub fn map_entities(
        &self,
        bytes: &[u8],
        mut map: impl FnMut(Entity) -> Entity,
    ) -> Result<Vec<u8>, DecodeError> {
        let mut output = Encoder::new();
        self.kind.encode(&*self.kind.read(bytes)?, &mut map, &mut output);
        Ok(output.into_bytes())
    }

    /// The assets that the entity's component names, at any depth.
    pub fn assets_named(&self, world: &World, entity: Entity) -> Vec<AssetId> {
        let mut output = Encoder::new();
        output.assets = Some(Vec::new());
        self.kind.encode_component(world, entity, &mut output);
        output.assets.unwrap_or_default()
    }

    /// The bytes of the entity's component, if it is alive and has one.
    pub fn get(&self, world: &World, entity: Entity) -> Option<Vec<u8>> {
        let mut output = Encoder::new();
        self.kind.encode_component(world, entity, &mut output).then(|| output.into_bytes())
    }

    /// Gives the entity the component with these bytes.
    ///
    /// # Errors
    /// If the entity is not alive, or the bytes are anything but one value. Nothing is changed.
    pub fn insert(
        &self,
        world: &mut World,
        entity: Entity,
        bytes: &[u8],
    ) -> Result<(), DecodeError> {
        if !world.is_alive(entity) {
            return Err(DecodeError::new(crate::StaleEntityError { entity }.to_string()));
        }
        self.kind.read(bytes).map(|value| _ = self.kind.put(world, Some(entity), Some(value)))
    }

    /// Takes the component from the entity, and returns whether it had one.
    pub fn remove(&self, world: &mut World, entity: Entity) -> bool {
        self.kind.put(world, Some(entity), None).is_some()
    }

    /// Whether the world's store of this component holds any, at the cost of one look-up.
    pub fn is_in(&self, world: &World) -> bool {
        self.kind.is_in(world)
    }

    /// Visits each slot that [`World::changes`] would give, and returns whether the cursor was reset.
    pub fn changes(&self, world: &World, cursor: &mut Cursor, mut visit: impl FnMut(u32)) -> bool {
        self.kind.changes(world, cursor, &mut visit)
    }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Descriptor").field(&self.name).finish()
    }
}

/// Is shown a list of types, such as a crate's built-in components.
///
/// Most visitors want only the descriptors, and a closure will do for them. One that can use more
/// of a type overrides the method that tells it more.
pub trait TypeVisitor {
    /// Any type.
    fn visit(&mut self, descriptor: Descriptor);

    /// A `#[repr(C)]` type whose memory is its encoding, on a little-endian machine.
    fn visit_pod<T: Described + Pod>(&mut self) {
        self.visit(Descriptor::of::<T>());
    }

    /// A type that is nothing but a text.
    fn visit_text<T: Described + AsRef<str> + for<'a> From<&'a str>>(&mut self) {
        self.visit(Descriptor::of::<T>());
    }
}

impl<F: FnMut(Descriptor)> TypeVisitor for F {
    fn visit(&mut self, descriptor: Descriptor) {
        self(descriptor);
    }
}
