//! From a scene and a view to pixels.

use std::num::NonZero;
use std::sync::Mutex;
use std::{hint, thread};

use hierarchy::glam::{DVec2, DVec3, Vec3};

use super::raster::rasterise;
use super::scene::{Face, Scene};
use super::studio::Studio;
use super::surface::Surface;
use super::view::View;

/// A pixel is this many samples each way. A face is shaded once for all that it covers of them.
const GRID: u32 = 3;
const NOTHING: Face = Face { instance: u32::MAX, triangle: u32::MAX };

/// Returns whether the system grants the large buffers of [`render`], which would abort without.
pub(super) fn fits_memory(scene: &Scene, view: &View) -> bool {
    let samples = view.refined(GRID).size.area() * (size_of::<Face>() + size_of::<f32>());
    let points = scene.instances.iter().map(|instance| scene.model(instance).points().len()).max();
    let mut room = Vec::<u8>::new();
    let granted = room.try_reserve_exact(samples + points.unwrap_or(0) * size_of::<DVec3>());
    // The compiler may take an allocation that nothing uses for granted.
    hint::black_box(room);
    granted.is_ok()
}

/// Returns the picture as opaque sRGB pixels of four bytes, row by row.
pub(super) fn render(scene: &Scene, view: &View) -> Vec<u8> {
    let fine = view.refined(GRID);
    let mut faces = vec![NOTHING; fine.size.area()];
    rasterise(scene, &fine, |sample, face| faces[sample] = face);
    let painter = Painter { scene, studio: Studio::new(scene, view), view: fine, faces };

    let mut pixels = vec![u8::MAX; 4 * view.size.area()];
    let rows = Mutex::new((0..).zip(pixels.chunks_mut(4 * view.size.width as usize)));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some((y, row)) = rows.lock().ok().and_then(|mut rows| rows.next()) {
                    for (x, pixel) in (0..).zip(row.chunks_mut(4)) {
                        let color = painter.pixel(x, y);
                        pixel[..3].copy_from_slice(&color.to_array().map(to_srgb));
                    }
                }
            });
        }
    });
    pixels
}

struct Painter<'a> {
    scene: &'a Scene<'a>,
    studio: Studio,
    view: View,
    faces: Vec<Face>,
}

impl Painter<'_> {
    fn pixel(&self, x: u32, y: u32) -> Vec3 {
        let samples: [_; (GRID * GRID) as usize] = std::array::from_fn(|i| {
            let (x, y) = (x * GRID + i as u32 % GRID, y * GRID + i as u32 / GRID);
            (
                self.faces[(y * self.view.size.width + x) as usize],
                DVec2::new(x.into(), y.into()) + 0.5,
            )
        });
        let mut sum = Vec3::ZERO;
        for (index, &(face, _)) in samples.iter().enumerate() {
            if samples[..index].iter().all(|earlier| earlier.0 != face) {
                let covered = samples.iter().filter(|sample| sample.0 == face);
                let (count, total) = covered
                    .fold((0u8, DVec2::ZERO), |(n, total), sample| (n + 1, total + sample.1));
                sum += self.shade(face, total / f64::from(count)) * f32::from(count);
            }
        }
        sum / samples.len() as f32
    }

    fn shade(&self, face: Face, at: DVec2) -> Vec3 {
        let ray = self.view.ray(at);
        if face == NOTHING {
            return self.studio.backdrop(ray, at.y as f32 / self.view.size.height as f32);
        }
        let light = self.studio.shade(&Surface::at(self.scene, face, ray), ray);
        Vec3::from_array(light.to_array().map(roll_off))
    }
}

/// Bends the brightest values towards one, so that a white surface keeps its form.
fn roll_off(value: f32) -> f32 {
    const KNEE: f32 = 0.6;
    let excess = (value - KNEE).max(0.0) / (1.0 - KNEE);
    value.min(KNEE) + (1.0 - KNEE) * (1.0 - (-excess).exp())
}

fn to_srgb(linear: f32) -> u8 {
    let curved =
        if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (255.0 * curved).round() as u8
}
