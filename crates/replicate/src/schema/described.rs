//! The schema that a type's own description gives.

use bytemuck::Pod;
use renew_ecs::description::{Field, Type};
use renew_ecs::{Described, Descriptor, World};

use super::encoded::fixed_size;
use super::{ComponentSchema, Property, PropertyType, SchemaError};

impl ComponentSchema {
    /// Returns the schema of a `Pod` struct, from its description: its name, version and defaults,
    /// and a property for each field that is not local, with its range.
    ///
    /// ```
    /// # use replicate::{ComponentSchema, PropertyType};
    /// #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable, renew_ecs::Persist)]
    /// #[persist(name = "game.Health")]
    /// #[repr(C)]
    /// struct Health {
    ///     #[persist(range = 0.0..=100.0)]
    ///     current: f32,
    ///     lives: u32,
    /// }
    ///
    /// let schema = ComponentSchema::described::<Health>()?;
    /// let lives = schema.property("lives").unwrap();
    /// assert_eq!((lives.ty(), lives.offset(), lives.size()), (PropertyType::U32, 4, 4));
    /// # Ok::<(), replicate::SchemaError>(())
    /// ```
    ///
    /// A field with no default starts as zero. The fields of a struct inside are properties of
    /// their own, such as `home.x`, and so are the items of an array that is no vector.
    ///
    /// # Errors
    /// If the description does not tell where each field lies in memory.
    pub fn described<T: Described + Pod>() -> Result<Self, SchemaError> {
        let ty = Type::of::<T>();
        let mut schema = Self::new(T::NAME, ty.version(), &default_bytes(&ty));
        if !matches!(ty, Type::Struct(_)) || !is_encoded_as_it_lies::<T>(&ty) {
            return Err(schema.refusal("is not described as it lies in memory"));
        }
        let mut properties = Vec::new();
        add_fields(ty.fields(), "", 0, &mut properties);
        for (property, _) in properties {
            schema = schema.with(property);
        }
        Ok(schema)
    }
}

fn default_bytes(ty: &Type) -> Vec<u8> {
    let zeros = |field: &Field| vec![0; field.ty().size().unwrap_or(0)];
    ty.fields().iter().flat_map(|it| it.default_bytes().unwrap_or_else(|| zeros(it))).collect()
}

/// Fields may be listed in another order than they lie in, so a value is tried whose bytes differ.
fn is_encoded_as_it_lies<T: Described + Pod>(ty: &Type) -> bool {
    // None reaches 0x7f, so no float is a NaN, whose bits an encoding does not keep.
    let bytes: Vec<u8> = (0..0x7f).cycle().take(size_of::<T>()).collect();
    let mut world = World::new();
    let entity = world.spawn_with((bytemuck::pod_read_unaligned::<T>(&bytes),));
    ty.size() == Some(bytes.len()) && Descriptor::of::<T>().get(&world, entity) == Some(bytes)
}

/// Properties, each with the type that it came from.
type Pieces<'t> = Vec<(Property, &'t Type)>;

/// The properties of a value of a fixed size, which lies at `offset`.
pub(super) fn flatten<'t>(
    ty: &'t Type,
    name: &str,
    field: Option<&Field>,
    offset: usize,
) -> Pieces<'t> {
    let mut all = Vec::new();
    add(ty, name, field, offset, &mut all);
    all
}

fn add_fields<'t>(fields: &'t [Field], prefix: &str, mut offset: usize, all: &mut Pieces<'t>) {
    for field in fields {
        if !field.is_local() {
            add(field.ty(), &format!("{prefix}{}", field.name()), Some(field), offset, all);
        }
        offset += field.ty().size().unwrap_or(0);
    }
}

/// Adds the properties of a value of type `ty`, which is `field` or an item of it.
fn add<'t>(ty: &'t Type, name: &str, field: Option<&Field>, offset: usize, all: &mut Pieces<'t>) {
    let size = fixed_size(ty).unwrap_or(0);
    match (property_type(ty), ty) {
        (None, Type::Struct(it)) => add_fields(it.fields(), &format!("{name}."), offset, all),
        (None, Type::Array(item, len)) => (0..*len).for_each(|place| {
            add(item, &format!("{name}.{place}"), field, offset + place * size / len, all);
        }),
        (known, _) => {
            let property = Property::new(name, known.unwrap_or(PropertyType::Bytes), offset, size);
            let range = field.and_then(Field::range);
            all.push((range.into_iter().fold(property, Property::with_range), ty));
        }
    }
}

fn property_type(ty: &Type) -> Option<PropertyType> {
    use PropertyType as Property;
    Some(match ty {
        Type::Bool | Type::Flag => Property::Bool,
        Type::Unsigned(1) => Property::U8,
        Type::Unsigned(2) => Property::U16,
        Type::Unsigned(4) => Property::U32,
        Type::Unsigned(8) => Property::U64,
        Type::Signed(1) => Property::I8,
        Type::Signed(2) => Property::I16,
        Type::Signed(4) => Property::I32,
        Type::Signed(8) => Property::I64,
        Type::F32 => Property::F32,
        Type::F64 => Property::F64,
        Type::Fixed => Property::Fixed,
        Type::Angle => Property::Angle,
        Type::Entity => Property::Entity,
        Type::PaddedText(_) => Property::Text,
        Type::Choice(names) => Property::Enum { variants: names.len() as u32 },
        Type::Array(item, len) => match (&**item, len) {
            (Type::F32, 2) => Property::Vec2,
            (Type::F32, 3) => Property::Vec3,
            (Type::F32, 4) => Property::Vec4,
            (Type::Fixed, 2) => Property::FixedVec2,
            (Type::Unsigned(1), _) => Property::Bytes,
            _ => return None,
        },
        _ => return None,
    })
}
