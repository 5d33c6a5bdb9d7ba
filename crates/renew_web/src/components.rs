//! Any component, by its description.

use hierarchy::{Parent, SiblingOrder, Transient};
use renew_collab::{find_prim, json, prim_path};
use renew_ecs::description::{Field, Type};
use renew_ecs::{Descriptor, StableId, World};
use replicate_web::Announcement;
use serde_json::{Value as Json, json};
use wasm_bindgen::prelude::*;

use crate::Core;
use crate::nodes::{entity, living, node};

/// The tree has calls of its own, and the rest is no component of a shared scene.
fn is_listed(it: &Descriptor) -> bool {
    let is_tree = it.is::<Parent>() || it.is::<SiblingOrder>() || it.is::<Transient>();
    !(is_tree || it.is_assets() || it.is::<StableId>() || it.name() == "renew.IdsMade")
}

fn named(world: &World, name: &str) -> Result<Descriptor, JsError> {
    let unknown = || JsError::new(&format!("there is no component {name:?}"));
    world.descriptor(name).filter(is_listed).ok_or_else(unknown)
}

/// In the form of the package's `Type`. A description nests only so deep.
fn describe(ty: &Type) -> Json {
    let fields = |fields: &[Field]| {
        let shared = fields.iter().filter(|field| !field.is_local());
        Json::from_iter(shared.map(|it| json!({ "name": it.name(), "type": describe(it.ty()) })))
    };
    let simple = |kind: &str| json!({ "kind": kind });
    match ty {
        Type::Bool | Type::Flag => simple("boolean"),
        Type::Unsigned(_) | Type::Signed(_) => simple("integer"),
        Type::Fixed => simple("fixed"),
        Type::Angle => simple("angle"),
        Type::F32 | Type::F64 => simple("float"),
        Type::Char | Type::Text | Type::PaddedText(_) => simple("text"),
        Type::Entity => simple("node"),
        Type::Choice(names) => {
            let variants = names.iter().map(|name| json!({ "name": **name, "fields": [] }));
            json!({ "kind": "enum", "variants": Json::from_iter(variants) })
        }
        Type::Enum(it) => {
            let variants = it.variants().iter();
            let variants =
                variants.map(|it| json!({ "name": it.name(), "fields": fields(it.fields()) }));
            json!({ "kind": "enum", "variants": Json::from_iter(variants) })
        }
        Type::Option(item) => json!({ "kind": "option", "item": describe(item) }),
        Type::List(item) => json!({ "kind": "list", "item": describe(item) }),
        Type::Array(item, len) => json!({ "kind": "array", "item": describe(item), "length": len }),
        Type::Struct(it) => json!({ "kind": "struct", "fields": fields(it.fields()) }),
        Type::Recursive(levels) => json!({ "kind": "recursive", "levels": levels }),
        _ => simple("bytes"),
    }
}

#[wasm_bindgen]
impl Core {
    /// Returns the description of every component, as JSON.
    pub fn component_types(&self) -> String {
        let all = self.world().descriptors().iter().filter(|it| is_listed(it)).map(|&descriptor| {
            let (told, ty) = (self.announcement(descriptor), descriptor.ty());
            let range =
                |it: &Field| Some((it.name().to_owned(), Json::from(told.range(it.name())?)));
            json!({
                "name": told.name(),
                "type": describe(&ty),
                "ranges": Json::from_iter(ty.fields().iter().filter_map(range)),
                "hasDefault": told.default_bytes().is_some(),
            })
        });
        Json::from_iter(all).to_string()
    }

    /// Returns the names of a node's components, as JSON.
    pub fn components(&self, node: f64) -> String {
        let (world, entity) = (self.world(), entity(node));
        let own = world
            .descriptors()
            .iter()
            .filter(|it| is_listed(it) && it.get(world, entity).is_some());
        Json::from_iter(own.map(Descriptor::name)).to_string()
    }

    /// Returns the nodes that have a component.
    pub fn having(&self, name: &str) -> Result<Vec<f64>, JsError> {
        let (world, mut nodes) = (self.world(), Vec::new());
        let descriptor = named(world, name)?;
        descriptor.changes(world, &mut Default::default(), |slot| {
            let owner = world.entities().at(slot).filter(|&it| descriptor.get(world, it).is_some());
            nodes.extend(owner.map(node));
        });
        Ok(nodes)
    }

    /// Returns a node's component, as JSON.
    pub fn get(&self, node: f64, name: &str) -> Result<Option<String>, JsError> {
        let (world, descriptor) = (self.world(), named(self.world(), name)?);
        let write =
            |bytes: Vec<u8>| json::to_string(&descriptor.ty(), &bytes, |it| prim_path(world, it));
        Ok(descriptor.get(world, entity(node)).map(write).transpose()?)
    }

    /// Writes the fields that `text` gives, or without it adds the component with its defaults.
    pub fn set(&mut self, node: f64, name: &str, text: Option<String>) -> Result<(), JsError> {
        let descriptor = named(self.world(), name)?;
        let default = self.announcement(descriptor).default_bytes().map(<[u8]>::to_vec);
        let world = self.editable()?;
        let (entity, ty) = (living(world, node)?, descriptor.ty());
        let old = descriptor.get(world, entity).or(default);
        let bytes = match text {
            Some(text) => {
                json::from_str(&ty, &text, old.as_deref(), |path| find_prim(world, path))?
            }
            None => old.ok_or_else(|| JsError::new("it has no default"))?,
        };
        ty.check(&bytes)?;
        Ok(descriptor.insert(world, entity, &bytes)?)
    }

    /// Takes a component from a node.
    pub fn unset(&mut self, node: f64, name: &str) -> Result<(), JsError> {
        let world = self.editable()?;
        named(world, name)?.remove(world, living(world, node)?);
        Ok(())
    }
}

impl Core {
    /// Only the server knows the defaults and ranges of its own components.
    fn announcement(&self, descriptor: Descriptor) -> Announcement {
        let told = self.announced.iter().find(|it| it.name() == descriptor.name());
        told.cloned().unwrap_or_else(|| Announcement::of(descriptor))
    }
}
