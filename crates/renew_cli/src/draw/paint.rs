//! The value of a material's input at a point of a face.

use std::collections::HashMap;

use hierarchy::glam::{DAffine2, DVec2, DVec3, Vec3};
use hierarchy::renew_ecs::AssetId;
use hierarchy::{Corner, Entity, World};
use renew_visual::{
    Channel, Draw, Image, Input, PreviewSurface, PrimvarReader, Texture, UvSet, UvSets, asset,
    uv_mapping,
};

use super::bitmap::Bitmap;

/// The colour of what has no display colour, in linear RGB.
pub(super) const CLAY: Vec3 = Vec3::new(0.46, 0.44, 0.41);

/// The inputs that the picture shows.
const SHOWN: [Input; 7] = [
    Input::DiffuseColor,
    Input::EmissiveColor,
    Input::Metallic,
    Input::Roughness,
    Input::Opacity,
    Input::Normal,
    Input::Occlusion,
];

/// A world's images, decoded.
pub(super) struct Paints<'w> {
    world: &'w World,
    bitmaps: HashMap<AssetId, Result<Bitmap, String>>,
    /// The textures whose images are broken, and how.
    pub(super) faults: Vec<(Entity, String)>,
}

/// A point of a triangle.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub(super) draw: &'a Draw,
    pub(super) corners: [Corner; 3],
    pub(super) weights: DVec3,
}

impl<'w> Paints<'w> {
    /// Decodes the images of `surfaces`, to at most `side` texels each way.
    pub(super) fn new(
        world: &'w World,
        surfaces: impl Iterator<Item = &'w PreviewSurface>,
        side: u32,
    ) -> Self {
        let (mut bitmaps, mut faults) = (HashMap::new(), Vec::new());
        for connection in surfaces.flat_map(|it| SHOWN.map(|input| it.connection(input))).flatten()
        {
            let Some(texture) = world.get::<Texture>(connection.shader) else { continue };
            for &id in texture.image.iter().chain(texture.tiles.values()) {
                let Some(image) = asset::<Image>(world, id) else { continue };
                let decode = || Bitmap::decode(&image.0, side).map_err(|error| error.to_string());
                if let Err(fault) = bitmaps.entry(id).or_insert_with(decode) {
                    faults.push((connection.shader, fault.clone()));
                }
            }
        }
        faults.sort();
        faults.dedup();
        Self { world, bitmaps, faults }
    }

    /// Returns an input's value, with a single number in each part. Where a texture has no image
    /// that is the input's own, which shows a shape better than a fallback of black would.
    pub(super) fn input(&self, surface: &PreviewSurface, input: Input, spot: Spot<'_>) -> Vec3 {
        let own = match *surface.value(input) {
            [x, y, z] => Vec3::new(x, y, z),
            ref single => Vec3::splat(single[0]),
        };
        let fed = surface.connection(input).and_then(|connection| {
            if let Some(reader) = self.world.get::<PrimvarReader>(connection.shader) {
                return match &*reader.name {
                    "displayColor" => spot.display_color(),
                    "displayOpacity" => Some(Vec3::splat(spot.draw.opacity)),
                    _ => None,
                };
            }
            let texture: &Texture = self.world.get(connection.shader)?;
            let [a, b, c] = self.uvs(texture, spot);
            let uv = a * spot.weights.x + b * spot.weights.y + c * spot.weights.z;
            let (image, uv) = texture.image.map(|it| (it, uv)).or_else(|| tile_at(texture, uv))?;
            let bitmap = self.bitmaps.get(&image)?.as_ref().ok()?;
            let texel = bitmap.sample(texture, uv) * texture.scale + texture.bias;
            Some(match connection.channel {
                Channel::Rgb => texel.truncate(),
                single => Vec3::splat(texel[single as usize]),
            })
        });
        fed.filter(|it| it.is_finite()).unwrap_or(own)
    }

    /// Returns where the triangle's corners lie on the normal map, if there is one.
    pub(super) fn normal_uvs(
        &self,
        surface: &PreviewSurface,
        spot: Spot<'_>,
    ) -> Option<[DVec2; 3]> {
        Some(self.uvs(self.world.get(surface.connection(Input::Normal)?.shader)?, spot))
    }

    fn uvs(&self, texture: &Texture, spot: Spot<'_>) -> [DVec2; 3] {
        let (name, matrix): (_, DAffine2) = uv_mapping(self.world, texture);
        let named = self.world.get(spot.draw.entity).and_then(|all: &UvSets| all.sets.get(name));
        let named = named.and_then(|&id| asset::<UvSet>(self.world, id)).map(|set| &set.0);
        let set = named.or(spot.draw.model.geometry().uvs.as_ref());
        let uv = |corner| set.and_then(|set| set.at(corner)).unwrap_or_default();
        spot.corners.map(|corner| matrix.transform_point2(uv(corner).as_dvec2()))
    }
}

/// Returns the UDIM tile that `uv` falls on, and where on it.
fn tile_at(texture: &Texture, uv: DVec2) -> Option<(AssetId, DVec2)> {
    let tile = Some(uv.floor()).filter(|it| (0.0..10.0).contains(&it.x))?;
    Some((*texture.tiles.get(&((1001.0 + tile.x + 10.0 * tile.y) as u32))?, uv - tile))
}

impl Spot<'_> {
    pub(super) fn blend(&self, [a, b, c]: [Vec3; 3]) -> Vec3 {
        let weights = self.weights.as_vec3();
        a * weights.x + b * weights.y + c * weights.z
    }

    pub(super) fn display_color(&self) -> Option<Vec3> {
        let colors = self.draw.model.geometry().colors.as_ref();
        let [a, b, c] =
            self.corners.map(|it| colors.and_then(|all| all.at(it)).or(self.draw.color));
        Some(self.blend([a?, b?, c?])).filter(|color| color.is_finite())
    }
}
