//! What the routes read from a world, and would write to it.

use renew_ecs::{Descriptor, Entity, Patch, World};
use serde_json::{Map, Value as Json};

use super::failure::Failure;
use crate::json::Nested;
use crate::{Scene, prim_path};

/// Returns the prim's components, by name.
pub(super) fn components_of(world: &World, entity: Entity, shared: &[Descriptor]) -> Json {
    let path = |entity| prim_path(world, entity);
    let component = |descriptor: &Descriptor| {
        let (bytes, ty) = (descriptor.get(world, entity)?, descriptor.ty());
        Some((descriptor.name(), Nested::root(&ty).write(&ty.read(&bytes).ok()?, &path)))
    };
    shared.iter().filter_map(component).collect()
}

/// Returns the patch that writes the fields in `body`. A component that is null is removed.
pub(super) fn patch_of(
    scene: &Scene,
    entity: Entity,
    shared: &[Descriptor],
    body: &Map<String, Json>,
) -> Result<Patch, Failure> {
    let (world, mut patch) = (scene.world(), Patch::default());
    for (name, json) in body {
        let failed =
            |error: &dyn ToString| Failure::bad(format!("{name:?}: {}", error.to_string()));
        let descriptor = shared.iter().find(|it| it.name() == name);
        let descriptor = *descriptor.ok_or_else(|| failed(&"there is no such component"))?;
        let ty = descriptor.ty();
        let old = descriptor.get(world, entity).and_then(|bytes| ty.read(&bytes).ok());
        let bytes = (!json.is_null()).then(|| {
            let value = Nested::root(&ty).read(json, old.as_ref(), &|path| scene.entity(path));
            ty.write(&value.map_err(|error| failed(&error))?).map_err(|error| failed(&error))
        });
        let (bytes, is_given) = (bytes.transpose()?, |field: &str| json.get(field).is_some());
        let part = Patch::writing(world, entity, descriptor, bytes.as_deref(), is_given);
        patch.append(part.map_err(|error| failed(&error))?);
    }
    Ok(patch)
}
