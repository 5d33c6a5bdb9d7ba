use renew_ecs::description::{Field, Type};
use renew_ecs::{DecodeError, Descriptor, Persist};

/// A component, as a server describes it to a page that was built without it.
#[derive(Clone, Debug, PartialEq, Persist)]
pub struct Announcement {
    name: String,
    ty: Vec<u8>,
    ranges: Vec<(String, f64, f64)>,
    default: Option<Vec<u8>>,
}

impl Announcement {
    /// Describes a component, without its local fields.
    pub fn of(descriptor: Descriptor) -> Self {
        let ty = descriptor.ty().without_local_fields();
        let range = |field: &Field| {
            field.range().map(|range| (field.name().to_owned(), *range.start(), *range.end()))
        };
        let default = match &ty {
            Type::Enum(it) => {
                it.variants().first().filter(|it| it.fields().is_empty()).map(|_| vec![0; 4])
            }
            Type::Struct(it) => {
                let fields = it.fields().iter().map(Field::default_bytes);
                fields.collect::<Option<Vec<_>>>().map(|fields| fields.concat())
            }
            _ => None,
        };
        let ranges = ty.fields().iter().filter_map(range).collect();
        Self { name: descriptor.name().to_owned(), ty: ty.to_bytes(), ranges, default }
    }

    /// Returns the stable name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the description, as [`Type::from_bytes`] gives one.
    ///
    /// # Errors
    /// If the server sent something else.
    pub fn ty(&self) -> Result<Type, DecodeError> {
        Type::from_bytes(&self.ty)
    }

    /// Returns the least and the greatest number that a field of the component may hold.
    pub fn range(&self, field: &str) -> Option<[f64; 2]> {
        self.ranges.iter().find(|it| it.0 == field).map(|&(_, least, greatest)| [least, greatest])
    }

    /// Returns the bytes of a value to start from: a struct's defaults, or an enum's first variant.
    pub fn default_bytes(&self) -> Option<&[u8]> {
        self.default.as_deref()
    }
}
