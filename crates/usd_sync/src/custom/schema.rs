//! One component that is nothing but attributes.

use std::borrow::Cow;

use renew_ecs::Descriptor;
use replicate::{ComponentHash, ComponentSchema};

use crate::ComponentError;
use crate::attribute::Datum;
use crate::mapping::{Binding, Mapping, marker_name};
use crate::names::REAL_NAME;
use crate::node::VISIBILITY;

#[derive(Debug)]
pub(super) struct Schema {
    pub(super) name: String,
    pub(super) access: Access,
    pub(super) mapping: Mapping,
    /// The attribute that says that the component is there, if no other is sure to hold a value.
    pub(super) marker: Option<String>,
    /// What a prim that authors none of the attributes would have.
    pub(super) default: Vec<u8>,
}

/// The way to a world's values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Access {
    Registered(ComponentHash),
    Described(Descriptor),
}

impl Schema {
    pub(super) fn registered(schema: &ComponentSchema) -> Self {
        let access = Access::Registered(schema.hash());
        Self::new(schema.name(), access, Mapping::of_schema(schema), schema.default_bytes().into())
    }

    pub(super) fn described(descriptor: Descriptor) -> Result<Self, ComponentError> {
        let name = descriptor.name();
        let error = |reason| ComponentError { component: name.to_owned(), reason };
        let mapping = Mapping::of(descriptor).map_err(error)?;
        let mut default = default_of(descriptor)
            .ok_or_else(|| error("it needs a `Default`, since zeros are no value of it".into()))?;
        for binding in &mapping.bindings {
            let own = &*binding.name;
            if !binding.on.is_empty() {
                return Err(error(format!("{own} is for some types, and it is for any prim")));
            }
            if own.starts_with("xformOp") || [VISIBILITY, REAL_NAME].contains(&own) {
                return Err(error(format!("{own} belongs to a built-in component")));
            }
            // What is none is not authored, so what is not authored is none.
            mapping.set(binding, &mut default, &Datum::Block);
        }
        Ok(Self::new(name, Access::Described(descriptor), mapping, default))
    }

    fn new(name: &str, access: Access, mapping: Mapping, default: Vec<u8>) -> Self {
        let is_evident = mapping.bindings.iter().any(Binding::is_always_authored);
        let marker = (!is_evident).then(|| marker_name(name));
        Self { name: name.to_owned(), access, mapping, marker, default }
    }

    pub(super) fn property_names(&self) -> impl Iterator<Item = Cow<'static, str>> {
        let own = self.mapping.bindings.iter().flat_map(Binding::properties).map(|(_, name)| name);
        own.chain(self.marker.clone().map(Cow::from))
    }

    pub(super) fn error(&self, reason: String) -> ComponentError {
        ComponentError { component: self.name.clone(), reason }
    }
}

/// A field with no default is what zeros say: 0, empty, none, or the first variant.
fn default_of(descriptor: Descriptor) -> Option<Vec<u8>> {
    static ZEROS: [u8; 1 << 16] = [0; 1 << 16];
    let ty = descriptor.ty();
    let zeros = ty.split(&ZEROS).unwrap_or_default();
    let fields = ty.fields().iter().enumerate();
    let fields =
        fields.map(|(place, it)| it.default_bytes().or(zeros.get(place).map(|it| it.to_vec())));
    Some(fields.collect::<Option<Vec<_>>>()?.concat())
}
