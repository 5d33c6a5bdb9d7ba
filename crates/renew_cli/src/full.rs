//! The keys that `--full` adds to a line of JSON.

use std::collections::HashMap;
use std::io::{self, Write};
use std::iter::once;

use hierarchy::{Entity, Mesh, Shape, TypeName, World, iter_ancestors, name_of};
use renew_visual::{
    Abstract, Input, MaterialBinding, PreviewSurface, PrimvarReader, Subset, Texture, material_of,
    posed_bounds, purpose_of, surface_of,
};
use usd_sync::listing::write_json_string;
use usd_sync::{is_geometry, outline};

pub(crate) struct Full<'w> {
    world: &'w World,
    /// The path of each material that is bound.
    materials: HashMap<Entity, Option<String>>,
}

impl<'w> Full<'w> {
    pub(crate) fn of(world: &'w World) -> Self {
        let bindings = world.query::<&MaterialBinding>();
        let mut materials: HashMap<_, _> = bindings.map(|(_, it)| (it.material, None)).collect();
        let mut names = Vec::new();
        for entry in outline(world) {
            names.truncate(entry.depth);
            names.push(entry.name);
            if let Some(path) = materials.get_mut(&entry.entity) {
                *path = Some(format!("/{}", names.join("/")));
            }
        }
        // One in a class is defined too, while one in an `over` is not.
        for (&material, path) in materials.iter_mut().filter(|(_, path)| path.is_none()) {
            let lineage = Vec::from_iter(once(material).chain(iter_ancestors(world, material)));
            let is_in = |kind| lineage.iter().any(|&it| world.get(it) == Some(&kind));
            if is_in(Abstract::Class) && !is_in(Abstract::Over) {
                *path =
                    Some(lineage.iter().rev().flat_map(|&it| ["/", name_of(world, it)]).collect());
            }
        }
        Self { world, materials }
    }

    /// Writes each key with a comma before it.
    pub(crate) fn write(&self, out: &mut impl Write, entity: Entity) -> io::Result<()> {
        let world = self.world;
        let is_drawn = world.get::<Mesh>(entity).is_some()
            || world.get::<Shape>(entity).is_some()
            || world.get(entity).is_some_and(|it: &TypeName| is_geometry(it.as_str()));
        if is_drawn {
            write!(out, r#","purpose":"{}""#, purpose_of(world, entity).name())?;
        }
        if is_drawn || world.get::<Subset>(entity).is_some() {
            let path = material_of(world, entity).and_then(|it| self.materials.get(&it)?.as_ref());
            write!(out, r#","material":{}"#, serde_json::to_string(&path)?)?;
        }
        if let Some(surface) = surface_of(world, entity) {
            self.write_surface(out, surface)?;
        }
        if let Some(bounds) = posed_bounds(world, entity) {
            let corners = [bounds.min.to_array(), bounds.max.to_array()];
            write!(out, r#","bounds":{}"#, serde_json::to_string(corners.as_flattened())?)?;
        }
        Ok(())
    }

    fn write_surface(&self, out: &mut impl Write, surface: &PreviewSurface) -> io::Result<()> {
        out.write_all(br#","surface":{"#)?;
        for &input in Input::ALL {
            write!(out, r#""{}":"#, input.name())?;
            let source = surface.connection(input).and_then(|it| {
                let path = |it: &Texture| ("texture", it.path(self.world).display().to_string());
                let name = |it: &PrimvarReader| ("primvar", it.name.to_string());
                self.world.get(it.shader).map(path).or(self.world.get(it.shader).map(name))
            });
            match (source, surface.value(input)) {
                (Some((key, text)), _) => {
                    write!(out, r#"{{"{key}":"#)?;
                    write_json_string(out, &text)?;
                    out.write_all(b"}")?;
                }
                (None, [number]) => serde_json::to_writer(&mut *out, number)?,
                (None, numbers) => serde_json::to_writer(&mut *out, numbers)?,
            }
            out.write_all(b",")?;
        }
        write!(out, r#""useSpecularWorkflow":{}}}"#, u8::from(surface.use_specular_workflow))
    }
}
