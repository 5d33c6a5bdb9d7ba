//! A world as the lines of `renew tree --json`. It reads only components, so a replica lists the same.

use std::io::{self, Write};

use hierarchy::glam::{Mat4, Vec3};
use hierarchy::{GlobalTransform, TypeName, Visibility, origin};
use renew_ecs::{Entity, World};
use usd_stage::Escaped;

use crate::{OutlineEntry, outline};

/// One prim, with what it inherits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Line<'w> {
    /// Its place in the [`outline`].
    pub entry: OutlineEntry<'w>,
    /// Its type, or nothing.
    pub type_name: &'w str,
    /// Whether it and all its ancestors are visible.
    pub visible: bool,
    /// Its world matrix. A node without a transform has its parent's.
    pub matrix: Mat4,
}

/// Returns a line for each entry of the [`outline`] of `world`, whose globals must be up to date.
pub fn list(world: &World) -> Vec<Line<'_>> {
    let mut lines = Vec::with_capacity(world.entities().len());
    let mut ancestors = Vec::new();
    let top = Mat4::from_translation(Vec3::ZERO - origin(world).as_vec3());
    for entry in outline(world) {
        ancestors.truncate(entry.depth);
        let (visible, matrix) = ancestors.last().copied().unwrap_or((true, top));
        let entity = entry.entity;
        let visible = visible && world.get(entity).is_none_or(|own: &Visibility| own.is_visible());
        let matrix = world.get(entity).map_or(matrix, GlobalTransform::matrix);
        ancestors.push((visible, matrix));
        let type_name = world.get(entity).map_or("", TypeName::as_str);
        lines.push(Line { entry, type_name, visible, matrix });
    }
    lines
}

/// Writes one JSON object for each of `lines`. `path` has the names above the first, and `more` may
/// add keys to each, with a comma before them.
///
/// # Errors
/// If writing fails.
pub fn write_json<'a, W: Write>(
    out: &mut W,
    mut path: Vec<&'a str>,
    lines: impl Iterator<Item = &'a Line<'a>>,
    mut more: impl FnMut(&mut W, Entity) -> io::Result<()>,
) -> io::Result<()> {
    for line in lines {
        path.truncate(line.entry.depth);
        path.push(&line.entry.name);
        write!(out, r#"{{"path":"/{}","type":"#, path.join("/"))?;
        write_json_string(out, line.type_name)?;
        write!(out, r#","visible":{},"world":"#, line.visible)?;
        serde_json::to_writer(&mut *out, &line.matrix.to_cols_array())?;
        more(out, line.entry.entity)?;
        out.write_all(b"}\n")?;
    }
    Ok(())
}

/// Writes a JSON string. JSON lets through much that a terminal obeys, such as bidi overrides, so that
/// is escaped too.
///
/// # Errors
/// If writing fails.
pub fn write_json_string(out: &mut impl Write, text: &str) -> io::Result<()> {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(serde_json::to_writer(out, text)?);
    }
    for c in serde_json::to_string(text)?.chars() {
        if Escaped(c).to_string().starts_with(c) {
            write!(out, "{c}")?;
        } else {
            c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(out, r"\u{unit:04x}"))?;
        }
    }
    Ok(())
}
