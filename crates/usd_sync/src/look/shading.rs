//! Materials and the shaders of USD's preview set, with node graphs and interfaces seen through.

use std::ops::RangeInclusive;

use hierarchy::glam::Vec4;
use renew_ecs::{AssetId, Entity};
use renew_visual::{
    Channel, Connection, Image, Input, Material, PreviewSurface, PrimvarReader, Texture,
    UvTransform,
};
use usd_stage::{Attribute, Prim, ResolvedAsset, UsdError};

use super::{Part, Reader, placeholder};

pub(super) const SURFACE: &str = "UsdPreviewSurface";
pub(super) const TEXTURE: &str = "UsdUVTexture";
pub(super) const TRANSFORM: &str = "UsdTransform2d";
/// By width, from 1. Each comes with the type of its result.
pub(super) const READERS: [(&str, &str); 4] = [
    ("UsdPrimvarReader_float", "float"),
    ("UsdPrimvarReader_float2", "float2"),
    ("UsdPrimvarReader_float3", "float3"),
    ("UsdPrimvarReader_float4", "float4"),
];
/// These have three numbers too.
const OTHER_READERS: [&str; 3] =
    ["UsdPrimvarReader_normal", "UsdPrimvarReader_point", "UsdPrimvarReader_vector"];
pub(super) const RESULT: &str = "outputs:result";
pub(super) const CHANNELS: [(Channel, &str); 5] = [
    (Channel::Rgb, "outputs:rgb"),
    (Channel::R, "outputs:r"),
    (Channel::G, "outputs:g"),
    (Channel::B, "outputs:b"),
    (Channel::A, "outputs:a"),
];
/// The numbers that the tiles of a UDIM set may have.
const TILES: RangeInclusive<u32> = 1001..=1100;

/// The most connections in a row that are followed, which also ends a loop.
const MOST_CONNECTIONS: usize = 64;
const LOOP: &str = "its shader graph has a loop, which is not followed";

/// Where an input's value comes from.
#[derive(Default)]
struct Feed<'a> {
    /// A shader, and the name of its output.
    shader: Option<(Prim<'a>, &'a str)>,
    /// The last input on the way that has a value.
    value: Option<Attribute<'a>>,
}

impl<'a> Reader<'a> {
    pub(super) fn material(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let shader = self.feed(prim, "outputs:surface")?.shader.map(|it| it.0);
        let surface = placeholder(shader.filter(|&shader| id_of(shader) == SURFACE));
        let outputs = || prim.properties_where(|name| name.starts_with("outputs:"));
        if surface == Entity::NULL && !outputs().is_empty() {
            self.note(prim, "has no UsdPreviewSurface, so only its bindings are kept");
        }
        Ok((surface != Entity::NULL).then_some(Part::Material(Material::new(surface))))
    }

    pub(super) fn shader(&mut self, prim: Prim<'a>) -> Result<Option<Part>, UsdError> {
        let part = match id_of(prim) {
            SURFACE => return Ok(Some(Part::PreviewSurface(self.surface(prim)?))),
            TEXTURE => Part::Texture(self.texture(prim)?),
            TRANSFORM => {
                let mut it = UvTransform::default();
                it.coordinates = self.coordinates(prim, "inputs:in")?;
                Part::UvTransform(it)
            }
            id => {
                let Some(width) = reader_width(id) else { return Ok(None) };
                let mut it = PrimvarReader::default();
                it.width = width as u32;
                self.floats(prim, "inputs:fallback", &mut Vec4::as_mut(&mut it.fallback)[..width])?;
                Part::PrimvarReader(it)
            }
        };
        self.with_hinted(prim, part)
    }

    fn surface(&mut self, prim: Prim<'a>) -> Result<PreviewSurface, UsdError> {
        let mut surface = PreviewSurface::default();
        for &input in Input::ALL {
            let name = format!("inputs:{}", input.name());
            self.floats(prim, &name, surface.value_mut(input))?;
            let Some((shader, output)) = self.feed(prim, &name)?.shader else { continue };
            let id = id_of(shader);
            if id == TEXTURE || reader_width(id).is_some() {
                let channel =
                    CHANNELS.iter().find(|it| it.1 == output).map_or(Channel::Rgb, |it| it.0);
                let shader = placeholder(Some(shader));
                surface.connections.push(Connection { input, shader, channel });
            } else {
                self.note(prim, &format!("{name} is fed by a kind of shader that is not held"));
            }
        }
        let workflow = self.input(prim, "inputs:useSpecularWorkflow")?;
        surface.use_specular_workflow = workflow.and_then(|it| it.as_bool()) == Some(true);
        Ok(surface)
    }

    fn texture(&mut self, prim: Prim<'a>) -> Result<Texture, UsdError> {
        let mut it = Texture::default();
        if let Some(attribute) = self.feed(prim, "inputs:file")?.value {
            self.varies |= attribute.may_vary();
            if let Some(file) = self.files.resolve(attribute, self.time)? {
                it.file = file.to_string().into();
                let mut tiles =
                    Vec::from_iter(TILES.map_while(|it| Some((Some(it), file.tile(it)?))));
                tiles.retain(|(_, tile)| self.files.exists(tile));
                for (number, file) in if tiles.is_empty() { vec![(None, file)] } else { tiles } {
                    match (number, self.image(file)) {
                        (_, Err(why)) => self.note(prim, &why),
                        (None, Ok(image)) => it.image = image,
                        (Some(number), Ok(image)) => it.tiles.extend(image.map(|id| (number, id))),
                    }
                }
            }
        }
        it.coordinates = self.coordinates(prim, "inputs:st")?;
        Ok(it)
    }

    /// Returns the image if it is to be loaded, or else why it could not be.
    fn image(&mut self, file: ResolvedAsset) -> Result<Option<AssetId>, String> {
        let known = self.images.entry(file).or_insert_with_key(|file| {
            if !self.files.exists(file) {
                Err(format!("its image is not found at {file}"))
            } else if self.loads_images {
                let bytes =
                    self.files.read(file).map_err(|it| format!("its image is unread: {it}"));
                bytes.map(|bytes| Some(self.assets.add(Image(bytes))))
            } else {
                Ok(None)
            }
        });
        known.clone()
    }

    /// Returns the transform or reader that feeds `name`, unless a chain of transforms never ends.
    fn coordinates(&mut self, prim: Prim<'a>, name: &str) -> Result<Entity, UsdError> {
        let first = self.feed(prim, name)?.shader.map(|it| it.0);
        let mut last = first;
        for _ in 0..MOST_CONNECTIONS {
            match last.map(|shader| (shader, id_of(shader))) {
                Some((shader, TRANSFORM)) => {
                    last = self.feed(shader, "inputs:in")?.shader.map(|it| it.0);
                }
                Some((_, id)) if reader_width(id).is_none() => {
                    self.note(prim, &format!("{name} is fed by a kind of shader that is not held"));
                    return Ok(Entity::NULL);
                }
                _ => return Ok(placeholder(first)),
            }
        }
        self.note(prim, LOOP);
        Ok(Entity::NULL)
    }

    /// Leaves `floats` as they are unless the input has as many.
    fn floats(&mut self, prim: Prim<'a>, name: &str, floats: &mut [f32]) -> Result<(), UsdError> {
        let Some(value) = self.input(prim, name)? else { return Ok(()) };
        let single = value.as_f64();
        let numbers = match &value {
            usd_stage::Value::Numbers(numbers) => numbers.as_slice(),
            _ => single.as_slice(),
        };
        if self.usable(prim, name, (numbers.len() == floats.len()).then_some(())).is_some() {
            floats.iter_mut().zip(numbers).for_each(|(float, &number)| *float = number as f32);
        }
        Ok(())
    }

    pub(super) fn input(
        &mut self,
        prim: Prim<'a>,
        name: &str,
    ) -> Result<Option<usd_stage::Value>, UsdError> {
        self.feed(prim, name)?.value.map_or(Ok(None), |attribute| self.get(attribute))
    }

    /// Follows the connections from an input or output of `start`.
    fn feed(&mut self, start: Prim<'a>, name: &str) -> Result<Feed<'a>, UsdError> {
        let (mut feed, mut next) = (Feed::default(), start.attribute(name).map(|it| (start, it)));
        for _ in 0..MOST_CONNECTIONS {
            let Some((prim, attribute)) = next.take() else { return Ok(feed) };
            if attribute.name().starts_with("inputs:") && attribute.get(self.time)?.is_some() {
                feed.value = Some(attribute);
            }
            let source = prim.targets(attribute.name()).into_iter().find_map(|target| {
                let prim = self.stage.prim(target.prim().as_str())?;
                Some((prim, prim.attribute(target.property_name()?)?))
            });
            match source {
                Some((prim, _)) if matches!(prim.type_name(), "Material" | "NodeGraph") => {
                    next = source;
                }
                Some((shader, output)) if output.name().starts_with("outputs:") => {
                    feed.shader = Some((shader, output.name()));
                }
                _ => {}
            }
        }
        self.note(start, LOOP);
        Ok(feed)
    }
}

fn id_of(shader: Prim<'_>) -> &str {
    let text = |name| shader.attribute(name)?.default_value()?.as_str();
    let is_by_id = !matches!(text("info:implementationSource"), Some("sourceAsset" | "sourceCode"));
    text("info:id").filter(|_| is_by_id && shader.type_name() == "Shader").unwrap_or_default()
}

fn reader_width(id: &str) -> Option<usize> {
    let place = READERS.iter().position(|reader| reader.0 == id);
    place.map(|place| place + 1).or(OTHER_READERS.contains(&id).then_some(3))
}
