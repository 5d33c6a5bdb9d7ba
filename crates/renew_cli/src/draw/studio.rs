//! The lighting: a sun over the viewer's shoulder, an even sky, and a floor that shows only shadows.
//!
//! A scene's own lights are left out, since their units mean something only to the renderer for
//! which they were set.

use std::f64::consts::PI;

use hierarchy::glam::{DVec3, Vec3};

use super::raster::rasterise;
use super::scene::Scene;
use super::surface::{Ray, Surface};
use super::view::View;

const SUN: Vec3 = Vec3::new(0.78, 0.73, 0.64);
const SKY: Vec3 = Vec3::new(0.40, 0.43, 0.49);
/// Light that reaches everywhere, so that the inside of a room is not black.
const BOUNCE: Vec3 = Vec3::new(0.21, 0.20, 0.19);
/// The backdrop, at the top and at the bottom of the picture.
const BACKDROP: [Vec3; 2] = [Vec3::new(0.70, 0.75, 0.82), Vec3::new(0.90, 0.89, 0.87)];
/// The sky is this many lamps.
const SKY_LAMPS: usize = 48;
/// Above this many triangles the sky casts no shadows, since each lamp draws them all.
const SKY_TRIANGLES: usize = 4_000_000;

pub(super) struct Studio {
    sun: Lamp,
    sky: Vec<Lamp>,
    ball: (DVec3, f64),
    floor: f64,
}

impl Studio {
    pub(super) fn new(scene: &Scene, view: &View) -> Self {
        let side = view.size.longest().clamp(64, 2048);
        let back = view.to_world.matrix3.z_axis.with_y(0.0).normalize_or(DVec3::Z);
        let sun = (0.5 * back - 0.55 * DVec3::Y.cross(back) + 0.9 * DVec3::Y).normalize();
        let lamps = if scene.triangle_count() <= SKY_TRIANGLES { SKY_LAMPS } else { 0 };
        // A sunflower's spiral spreads them evenly over the dome.
        let sky = (0..lamps).map(|lamp| {
            let height = (lamp as f64 + 0.5) / lamps as f64;
            let (sin, cos) = (lamp as f64 * PI * (3.0 - 5f64.sqrt())).sin_cos();
            let reach = (1.0 - height * height).sqrt();
            Lamp::new(scene, DVec3::new(reach * cos, height, reach * sin), side / 4, 1)
        });
        Self {
            sun: Lamp::new(scene, sun, side * 3 / 2, 3),
            sky: sky.collect(),
            ball: scene.ball(),
            floor: scene.floor(),
        }
    }

    /// Returns the light that leaves `surface` back along `ray`, in linear RGB.
    pub(super) fn shade(&self, surface: &Surface, ray: Ray) -> Vec3 {
        let &Surface { position, normal, flat, color, emission, metallic, roughness, occlusion } =
            surface;
        let eye = -ray.1.normalize();
        let sun = self.sun.falling_on(position, normal, flat);
        let sky = self.sky_share(position, normal, flat) * (0.6 + 0.4 * normal.y as f32);
        let bounce = 0.55 + 0.45 * normal.dot(eye).max(0.0) as f32;
        let matte = color * (SUN * sun + (SKY * sky + BOUNCE * bounce) * occlusion);

        // A rougher surface spreads the same light over a wider highlight.
        let sharpness = 2.0 / roughness.max(0.15).powi(4) - 2.0;
        let facing = normal.dot((eye + self.sun.direction).normalize_or_zero()).max(0.0) as f32;
        let highlight = SUN * (sun * facing.powf(sharpness) * (sharpness + 2.0) / 11.0);
        // A metal mirrors a room that is bright above and dark below.
        let upward = (-eye).reflect(normal).y as f32 * (1.0 - roughness);
        let room = SKY * (1.1 + (3.0 * upward).tanh() * 0.9) * occlusion;
        let metal = color * (room + highlight).lerp(SUN * sun + SKY * sky, 0.25);
        (matte + 0.04 * highlight).lerp(metal, metallic) + emission
    }

    /// Returns what a ray that meets nothing sees, `down` of the way from the top of the picture.
    pub(super) fn backdrop(&self, (origin, direction): Ray, down: f32) -> Vec3 {
        let color = BACKDROP[0].lerp(BACKDROP[1], down);
        let position = origin + direction * ((self.floor - origin.y) / direction.y);
        // Shadows fade with distance, so that the floor has no edge.
        let away = (position - self.ball.0).with_y(0.0).length() / self.ball.1;
        let strength = (2.5 - away).clamp(0.0, 1.0) as f32;
        if !(direction.y < 0.0 && origin.y > self.floor && strength > 0.0) {
            return color;
        }
        let sun = self.sun.reaching(position, DVec3::Y);
        let sky = self.sky_share(position, DVec3::Y, DVec3::Y);
        color * (1.0 - strength * (0.28 * (1.0 - sun) + 0.62 * (1.0 - sky)))
    }

    /// Returns how much of the sky that a surface faces is in sight of it.
    fn sky_share(&self, position: DVec3, normal: DVec3, flat: DVec3) -> f32 {
        // Starting above zero keeps a surface that faces few lamps from flickering between them.
        let (mut lit, mut all) = (0.5, 0.5);
        for lamp in &self.sky {
            lit += lamp.falling_on(position, normal, flat);
            all += normal.dot(lamp.direction).max(0.0) as f32;
        }
        lit / all
    }
}

/// A distant light and its shadow map.
struct Lamp {
    direction: DVec3,
    view: View,
    nearest: Vec<f32>,
    /// The radius of a shadow's blur, in samples of the map.
    blur: i64,
}

impl Lamp {
    fn new(scene: &Scene, direction: DVec3, side: u32, blur: i64) -> Self {
        let view = View::of_light(direction, scene.ball(), side);
        Self { direction, nearest: rasterise(scene, &view, |_, _| ()), view, blur }
    }

    fn falling_on(&self, position: DVec3, normal: DVec3, flat: DVec3) -> f32 {
        let cosine = normal.dot(self.direction) as f32;
        if cosine > 0.0 { cosine * self.reaching(position, flat) } else { 0.0 }
    }

    /// Returns the share of the light that nothing blocks on its way to `position`.
    fn reaching(&self, position: DVec3, flat: DVec3) -> f32 {
        // Step off the surface by the width of the blur, or it would shadow itself.
        let lifted = position + flat * (1.3 * self.blur as f64 * self.view.sample_width());
        let at = self.view.project(self.view.to_view.transform_point3(lifted));
        let (side, blur) = (i64::from(self.view.size.width), self.blur as f64);
        let tent = |centre: f64| {
            let first = (centre - blur + 0.5).floor().clamp(-1e6, 1e6) as i64;
            (first.max(0)..(first + 2 * self.blur).min(side))
                .map(move |i| (i, (blur - (i as f64 + 0.5 - centre).abs()) / (blur * blur)))
        };
        let mut blocked = 0.0;
        for (row, row_weight) in tent(at.y) {
            for (column, weight) in tent(at.x) {
                if f64::from(self.nearest[(row * side + column) as usize]) > at.z {
                    blocked += weight * row_weight;
                }
            }
        }
        1.0 - blocked as f32
    }
}
