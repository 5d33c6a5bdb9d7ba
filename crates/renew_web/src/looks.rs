//! Materials, and their images.

use renew_ecs::{AssetId, Entity, World};
use renew_visual::{
    Channel, ColorSpace, Connection, Image, Input, PrimvarReader, Texture, Wrap, asset, surface_of,
    uv_mapping,
};
use serde_json::{Value as Json, json};
use wasm_bindgen::prelude::*;

use crate::Core;
use crate::nodes::{entity, node};

/// The UV set that a material's first texture is laid out by. The others are taken to share it.
pub(crate) fn uv_set_name(world: &World, material: Entity) -> Option<&str> {
    let mut connections = surface_of(world, material)?.connections.iter();
    connections.find_map(|it| Some(uv_mapping(world, world.get(it.shader)?).0))
}

/// Of a set of tiles, the first.
fn image_of(texture: &Texture) -> Option<AssetId> {
    texture.image.or_else(|| texture.tiles.values().next().copied())
}

fn texture(world: &World, connection: &Connection) -> Option<Json> {
    let texture: &Texture = world.get(connection.shader)?;
    let wrap = |wrap| match wrap {
        Wrap::Black => "black",
        Wrap::Clamp => "clamp",
        Wrap::Mirror => "mirror",
        Wrap::Repeat | Wrap::UseMetadata => "repeat",
    };
    let is_color = matches!(connection.input, Input::DiffuseColor | Input::EmissiveColor);
    let channels = match connection.channel {
        Channel::R => "r",
        Channel::G => "g",
        Channel::B => "b",
        Channel::A => "a",
        Channel::Rgb => "rgb",
    };
    Some(json!({
        "shader": node(connection.shader),
        "image": image_of(texture)?.to_string(),
        "channels": channels,
        "matrix": uv_mapping(world, texture).1.to_cols_array(),
        "wrap": [wrap(texture.wrap_s), wrap(texture.wrap_t)],
        "srgb": texture.color_space == ColorSpace::Srgb
            || (texture.color_space == ColorSpace::Auto && is_color),
        "scale": texture.scale.to_array(),
        "bias": texture.bias.to_array(),
    }))
}

#[wasm_bindgen]
impl Core {
    /// Returns each input of a material's surface, as JSON.
    pub fn surface(&self, material: f64) -> Option<String> {
        let (world, surface) = (self.world(), surface_of(self.world(), entity(material))?);
        let inputs = Input::ALL.iter().map(|&input| {
            let fed = surface.connection(input);
            let reader = fed.and_then(|it| world.get::<PrimvarReader>(it.shader));
            let is_unused = input == Input::Metallic && surface.use_specular_workflow;
            let source = json!({
                "value": if is_unused { &[0.0] } else { surface.value(input) },
                "texture": fed.filter(|_| !is_unused).and_then(|it| texture(world, it)),
                "primvar": reader.map(|it| &*it.name),
            });
            (input.name(), source)
        });
        Some(Json::from_iter(inputs).to_string())
    }

    /// Returns the file of a texture's image.
    pub fn image(&self, shader: f64) -> Option<Vec<u8>> {
        let id = image_of(self.world().get(entity(shader))?)?;
        Some(asset::<Image>(self.world(), id)?.0.clone())
    }
}
