//! Any text is a component's value or an error, as in the body of an HTTP request. A value is written
//! back as JSON that means the same, and a scene that accepts it can be drawn.
//!
//! The first byte of the input picks the component, and the second the entity.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use renew_collab::{Scene, json};
use renew_ecs::{Entity, Patch};
use renew_fuzz::{begin, draw, seed};

static SCENE: LazyLock<Scene> = LazyLock::new(begin);

fn path(entity: Entity) -> Option<String> {
    (entity != Entity::NULL).then(|| entity.index().to_string())
}

fn find(path: &str) -> Option<Entity> {
    SCENE.world().entities().at(path.parse().ok()?)
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let world = SCENE.world();
    (0..).zip(world.descriptors()).filter_map(|(number, component)| {
        let (entity, bytes) =
            world.entities().iter().find_map(|it| Some((it, component.get(world, it)?)))?;
        let text = json::to_string(&component.ty(), &bytes, path).unwrap();
        Some([&[number, entity.index() as u8], text.as_bytes()].concat())
    })
}

fn write(number: u8, slot: u8, text: &[u8]) -> Option<()> {
    let world = SCENE.world();
    let component = *world.descriptors().get(usize::from(number))?;
    let (ty, entity) = (component.ty(), world.entities().at(slot.into())?);
    let old = component.get(world, entity);
    let bytes = json::from_str(&ty, str::from_utf8(text).ok()?, old.as_deref(), find).ok()?;
    let patch = Patch::writing(world, entity, component, Some(&bytes), |_| true).ok()?;
    let mut world = world.try_clone().unwrap();
    patch.apply(&mut world).ok()?;

    let text = json::to_string(&ty, &bytes, path).unwrap();
    // JSON has no local fields, so those come from the old value again.
    assert_eq!(json::from_str(&ty, &text, old.as_deref(), find), Ok(bytes), "{text}");
    draw(&mut world);
    Some(())
}

fuzz_target!(init: seed("json", seeds()), |input: &[u8]| {
    if let [number, slot, text @ ..] = input {
        write(*number, *slot, text);
    }
});
