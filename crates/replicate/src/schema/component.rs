use bytemuck::Pod;

use super::{ComponentHash, Property, PropertyHash, PropertyType, SchemaError};

/// A set of properties travels as one 64-bit mask.
pub(crate) const MAX_PROPERTIES: usize = 64;
pub(crate) const MAX_NAME_BYTES: usize = 255;

/// Declares the [`ComponentSchema`] of a `Pod + Default` struct: its name, its version, and the
/// fields to replicate, each with an optional range. Types, offsets and sizes come from the struct.
///
/// ```
/// # use replicate::{PropertyType, component_schema};
/// #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Health {
///     current: f32,
///     lives: u32,
/// }
///
/// let schema = component_schema!(Health, "game.Health", 1, { current in 0.0..=100.0, lives });
/// let lives = schema.property("lives").unwrap();
/// assert_eq!((lives.ty(), lives.offset(), lives.size()), (PropertyType::U32, 4, 4));
/// ```
///
/// A field that is left out stays local. For a default other than `Default`'s, write
/// `Health = value` in place of `Health`. A type that derives `Persist` needs none of this: see
/// [`ComponentSchema::described`].
#[macro_export]
macro_rules! component_schema {
    ($ty:ty, $($rest:tt)*) => {
        $crate::component_schema!($ty = ::core::default::Default::default(), $($rest)*)
    };
    (
        $ty:ty = $default:expr, $name:expr, $version:expr,
        { $($field:tt $(in $range:expr)?),* $(,)? }
    ) => {
        $crate::ComponentSchema::of::<$ty>($name, $version, &$default)
            $(.with(
                $crate::Property::of_field::<$ty, _>(
                    ::core::stringify!($field),
                    ::core::mem::offset_of!($ty, $field),
                    |component| &component.$field,
                )
                $(.with_range($range))?
            ))*
    };
}

/// The name, version, default value and properties of a component.
///
/// [`component_schema!`] writes one for a Rust struct. Build one by hand for a component that is
/// only known at run time.
#[derive(Clone, Debug, PartialEq)]
pub struct ComponentSchema {
    name: Box<str>,
    version: u32,
    default: Box<[u8]>,
    properties: Vec<Property>,
}

impl ComponentSchema {
    /// Returns a schema with no properties yet, for a component as large as its `default` value.
    pub fn new(name: &str, version: u32, default: &[u8]) -> Self {
        Self { name: name.into(), version, default: default.into(), properties: Vec::new() }
    }

    /// As [`new`](Self::new), for a component that is the Rust type `T`.
    pub fn of<T: Pod>(name: &str, version: u32, default: &T) -> Self {
        Self::new(name, version, bytemuck::bytes_of(default))
    }

    /// Adds a property.
    #[must_use]
    pub fn with(mut self, mut property: Property) -> Self {
        property.hash = PropertyHash::of(&self.name, property.name());
        self.properties.push(property);
        self
    }

    /// Returns the name, which is what peers match on.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the hash of the name.
    pub fn hash(&self) -> ComponentHash {
        ComponentHash::of(&self.name)
    }

    /// Returns the version. Peers need not agree on it; it is quoted when they cannot connect.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Returns the component's size in bytes, or zero if it is text of any length.
    pub fn size(&self) -> usize {
        self.default.len()
    }

    /// Returns the bytes of a newly made component.
    pub fn default_bytes(&self) -> &[u8] {
        &self.default
    }

    /// Returns the properties, in the order of their declaration.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// Returns the property called `name`, if there is one, by a linear search.
    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name() == name)
    }

    /// Whether the whole component is one string of any length.
    pub(crate) fn is_string(&self) -> bool {
        self.properties.first().is_some_and(|property| property.ty() == PropertyType::String)
    }

    /// Whether its length depends on its value.
    pub(crate) fn is_varying(&self) -> bool {
        self.properties.iter().any(Property::is_varying)
    }

    pub(super) fn property_mut(&mut self, index: usize) -> &mut Property {
        &mut self.properties[index]
    }

    pub(crate) fn refusal(&self, reason: impl Into<String>) -> SchemaError {
        SchemaError::Component { component: self.name().into(), reason: reason.into() }
    }

    pub(crate) fn check_size_of<T>(&self) -> Result<(), SchemaError> {
        let (size, name, actual) = (self.size(), std::any::type_name::<T>(), size_of::<T>());
        if size == actual {
            return Ok(());
        }
        Err(self.refusal(format!("has {size} bytes, but {name} has {actual}")))
    }

    pub(super) fn check_layout(&self) -> Result<(), SchemaError> {
        if !is_name(&self.name) {
            return Err(self.refusal(BAD_NAME));
        }
        if self.properties.len() > MAX_PROPERTIES {
            return Err(self.refusal(format!("has more than {MAX_PROPERTIES} properties")));
        }
        for (index, property) in self.properties.iter().enumerate() {
            if let Some(reason) = self.fault(property, &self.properties[..index]) {
                let (component, property) = (self.name().into(), property.name().into());
                return Err(SchemaError::Property { component, property, reason });
            }
        }
        Ok(())
    }

    fn fault(&self, property: &Property, earlier: &[Property]) -> Option<&'static str> {
        let end = property.offset().saturating_add(property.size());
        let overlaps =
            |other: &Property| other.offset() < end && property.offset() < other.span().end;
        if !is_name(property.name()) {
            Some(BAD_NAME)
        } else if !property.ty().fits(property.size()) && property.description.is_empty() {
            Some("has a size that does not suit its type")
        } else if end > self.size() {
            Some("reaches beyond the component")
        } else if earlier.iter().any(|other| other.name() == property.name()) {
            Some("is declared twice")
        } else if earlier.iter().any(overlaps) {
            Some("overlaps another")
        } else if property.range()?.is_empty() {
            Some("has an empty range")
        } else {
            (!property.ty().is_numeric()).then_some("has a range but is not a number")
        }
    }
}

const BAD_NAME: &str = "needs a name of 1 to 255 bytes";

fn is_name(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
}
