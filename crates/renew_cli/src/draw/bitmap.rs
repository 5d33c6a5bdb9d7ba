//! A decoded image, and its colour at a point.

use std::io::Cursor;

use hierarchy::glam::{DVec2, Vec4};
use image::{ColorType, ImageReader, ImageResult, Limits, RgbaImage};
use renew_visual::{ColorSpace, Texture, Wrap};

/// The most bytes that one image may decode to.
const MOST_BYTES: u64 = 512 << 20;

pub(super) struct Bitmap {
    texels: RgbaImage,
    /// Whether it is sRGB where the texture does not say.
    is_color: bool,
}

impl Bitmap {
    /// Shrinks the image to `side` texels each way at most, since finer detail would only alias.
    pub(super) fn decode(file: &[u8], side: u32) -> ImageResult<Self> {
        let mut reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(MOST_BYTES);
        reader.limits(limits);
        let mut image = reader.decode()?;
        let is_color = matches!(image.color(), ColorType::Rgb8 | ColorType::Rgba8);
        if image.width().max(image.height()) > side {
            image = image.thumbnail_exact(image.width().min(side), image.height().min(side));
        }
        Ok(Self { texels: image.into_rgba8(), is_color })
    }

    /// Blends the four texels around `uv`, and returns them as linear light.
    pub(super) fn sample(&self, texture: &Texture, uv: DVec2) -> Vec4 {
        let (width, height) = self.texels.dimensions();
        let at = DVec2::new(uv.x * f64::from(width), (1.0 - uv.y) * f64::from(height)) - 0.5;
        let (corner, share) = (at.floor(), (at - at.floor()).as_vec2());
        let texel = |x: f64, y: f64| {
            let (x, y) = (wrap(texture.wrap_s, x, width)?, wrap(texture.wrap_t, y, height)?);
            Some(Vec4::from(self.texels.get_pixel_checked(x, y)?.0.map(f32::from)) / 255.0)
        };
        let row = |y| {
            let [left, right] = [corner.x, corner.x + 1.0].map(|x| texel(x, y).unwrap_or_default());
            left.lerp(right, share.x)
        };
        let color = row(corner.y).lerp(row(corner.y + 1.0), share.y);
        match texture.color_space {
            ColorSpace::Auto if !self.is_color => color,
            ColorSpace::Raw => color,
            _ => color.truncate().map(from_srgb).extend(color.w),
        }
    }
}

/// An image that is left to say how it wraps repeats, as in most viewers.
fn wrap(mode: Wrap, texel: f64, side: u32) -> Option<u32> {
    let side = f64::from(side);
    let inside = match mode {
        Wrap::Black => Some(texel).filter(|it| (0.0..side).contains(it))?,
        Wrap::Clamp => texel.min(side - 1.0),
        Wrap::Repeat | Wrap::UseMetadata => texel.rem_euclid(side),
        Wrap::Mirror => side - 0.5 - (texel.rem_euclid(2.0 * side) - (side - 0.5)).abs(),
    };
    Some(inside as u32)
}

fn from_srgb(value: f32) -> f32 {
    if value <= 0.040_45 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mode_wraps_in_its_own_way() {
        let row = |mode| -> String {
            let texels = (-4..5).map(|texel| wrap(mode, texel.into(), 3));
            texels.map(|it| it.map_or(".".to_owned(), |it| it.to_string())).collect()
        };
        let rows = [Wrap::Black, Wrap::Clamp, Wrap::Repeat, Wrap::Mirror].map(row);
        assert_eq!(rows, ["....012..", "000001222", "201201201", "221001221"]);
    }
}
