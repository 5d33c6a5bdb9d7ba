use std::any::TypeId;

use bytemuck::Pod;
use hierarchy::{Mesh, Transient};
use renew_ecs::{Described, Descriptor, TypeVisitor};
use renew_scene::{Parent, SiblingOrder};

use super::{ComponentSchema, ComponentTrustLevel, Kind, SchemaError, SchemaRegistry};
use crate::Owner;

impl SchemaRegistry {
    pub(crate) fn with_builtins() -> Self {
        let mut built_ins = BuiltIns(Self::empty());
        renew_visual::built_ins(&mut built_ins);
        let owner = Kind::described(Descriptor::of::<Owner>(), ComponentTrustLevel::Builtin);
        built_ins.add(owner.map(|kind| Kind { is_private: true, ..kind }));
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
    fn visit(&mut self, descriptor: Descriptor) {
        if descriptor.is_assets() {
            self.0.add_table(descriptor).expect("the built-in tables have names of their own");
        } else if !is_structure(descriptor.type_id()) {
            self.add(Kind::described(descriptor, ComponentTrustLevel::Builtin));
        }
    }

    fn visit_pod<T: Described + Pod>(&mut self) {
        let schema = ComponentSchema::described::<T>();
        let kind = schema.and_then(|schema| Kind::pod::<T>(schema, ComponentTrustLevel::Builtin));
        self.add(kind.map(|kind| Kind { names_assets: kind.is::<Mesh>(), ..kind }));
    }

    fn visit_text<T: Described + AsRef<str> + for<'a> From<&'a str>>(&mut self) {
        self.add(Ok(Kind::string::<T>(T::NAME)));
    }
}

/// Whether the protocol gives the type a meaning of its own, which raw writes would break.
pub(super) fn is_structure(ty: TypeId) -> bool {
    [TypeId::of::<Parent>(), TypeId::of::<SiblingOrder>(), TypeId::of::<Transient>()].contains(&ty)
}
