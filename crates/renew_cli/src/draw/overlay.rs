//! The hierarchy, drawn over a picture: a dot at each node, and a line to its parent.

use hierarchy::glam::{DVec2, DVec3};
use tiny_skia::{FillRule, LineCap, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::scene::Node;
use super::view::View;

const INK: [u8; 3] = [214, 31, 105];
const HALO: [u8; 3] = [255, 255, 255];

pub(super) fn draw(pixmap: &mut Pixmap, nodes: &[Node], view: &View) {
    // Marks shrink as they crowd.
    let crowd = (nodes.len() as f32 / 200.0).powf(0.25).clamp(1.0, 3.0);
    let width = (view.size.longest() as f32 / 700.0 / crowd).max(0.75);
    let in_view = |point| view.to_view.transform_point3(point);
    let lines: Vec<_> = (nodes.iter())
        .filter_map(|node| segment(view, in_view(node.position), in_view(node.parent?)))
        .filter_map(|[a, b]| {
            let mut line = PathBuilder::new();
            line.move_to(a.x as f32, a.y as f32);
            line.line_to(b.x as f32, b.y as f32);
            line.finish()
        })
        .collect();
    for (color, width) in [(HALO, 2.0 * width), (INK, width)] {
        let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
        for line in &lines {
            pixmap.stroke_path(line, &paint(color), &stroke, Transform::identity(), None);
        }
    }
    for point in nodes.iter().map(|node| in_view(node.position)) {
        let Some([at, _]) = segment(view, point, point) else { continue };
        for (color, radius) in [(HALO, 2.8 * width), (INK, 2.0 * width)] {
            if let Some(dot) = PathBuilder::from_circle(at.x as f32, at.y as f32, radius) {
                let rule = FillRule::Winding;
                pixmap.fill_path(&dot, &paint(color), rule, Transform::identity(), None);
            }
        }
    }
}

/// Returns the part of a line in view space that is in the picture, in pixels.
fn segment(view: &View, a: DVec3, b: DVec3) -> Option<[DVec2; 2]> {
    let ends = match (view.is_ahead(a), view.is_ahead(b)) {
        (true, true) => [a, b],
        (true, false) => [a, view.cut(a, b)],
        (false, true) => [view.cut(b, a), b],
        (false, false) => return None,
    };
    let [a, b] = ends.map(|end| view.project(end).truncate());
    // Where the line crosses each side. An end near the eye projects too far away for an `f32`.
    let (low, high) = (-a / (b - a), (view.size.as_dvec2() - a) / (b - a));
    let enter = low.min(high).max_element().max(0.0);
    let leave = low.max(high).min_element().min(1.0);
    (enter <= leave && (a + b).is_finite()).then(|| [a.lerp(b, enter), a.lerp(b, leave)])
}

fn paint([red, green, blue]: [u8; 3]) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}
