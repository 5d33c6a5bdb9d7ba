use std::any::TypeId;

use bytemuck::Pod;
use hierarchy::Transient;
use renew_ecs::{Described, Descriptor, TypeVisitor};
use renew_scene::{Parent, SiblingOrder};

use super::{ComponentSchema, ComponentTrustLevel, Kind, SchemaError, SchemaRegistry};

impl SchemaRegistry {
    pub(crate) fn with_builtins() -> Self {
        let mut built_ins = BuiltIns(Self::empty());
        hierarchy::built_ins(&mut built_ins);
        built_ins.0
    }
}

struct BuiltIns(SchemaRegistry);

impl BuiltIns {
    fn add(&mut self, kind: Result<Kind, SchemaError>) {
        kind.and_then(|kind| self.0.add(kind)).expect("the built-in schemas are sound");
    }
}

impl TypeVisitor for BuiltIns {
    /// Structure and geometry have messages of their own.
    fn visit(&mut self, _: Descriptor) {}

    fn visit_pod<T: Described + Pod>(&mut self) {
        let schema = ComponentSchema::described::<T>();
        self.add(schema.and_then(|schema| Kind::pod::<T>(schema, ComponentTrustLevel::Builtin)));
    }

    fn visit_text<T: Described + AsRef<str> + for<'a> From<&'a str>>(&mut self) {
        self.add(Ok(Kind::string::<T>(T::NAME)));
    }
}

/// Whether the protocol gives the type a meaning of its own, which raw writes would break.
pub(super) fn is_structure(ty: TypeId) -> bool {
    [TypeId::of::<Parent>(), TypeId::of::<SiblingOrder>(), TypeId::of::<Transient>()].contains(&ty)
}
