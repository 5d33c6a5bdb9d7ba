//! A world as lines of text or JSON. It reads only components, so a replica lists the same.

use std::io::{self, BufWriter, Write};

use anyhow::Context;
use hierarchy::glam::Vec3;
use hierarchy::{Camera, Entity, Light, Mesh, Shape, Transform, World, decompose};
use usd_sync::listing::{Line, list, write_json};
use usd_sync::usd_stage::Escaped;

use crate::full::Full;
use crate::messages::STDOUT_FAILS;

/// Deeper lines are indented no further, and longer names push the columns aside.
const MOST_INDENT: usize = 32;
const WIDEST_COLUMN: usize = 48;

/// What to list, and how.
#[derive(Default, clap::Args)]
pub(crate) struct Listing {
    /// Print one JSON object a line.
    #[arg(long)]
    pub(crate) json: bool,
    /// Add to the JSON purposes, materials, surfaces and the bounds of posed meshes.
    #[arg(long, requires = "json")]
    pub(crate) full: bool,
    /// List only this prim and those below it.
    #[arg(long, value_name = "PATH")]
    pub(crate) subtree: Option<String>,
    /// List only this many levels.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) depth: Option<u32>,
}

impl Listing {
    /// Prints `world`, whose globals must be up to date, to stdout.
    pub(crate) fn print(&self, world: &World) -> anyhow::Result<()> {
        let rows = list(world);
        let path = self.subtree.as_deref().unwrap_or("/");
        let chosen = subtree(&rows, path).with_context(|| format!("no prim at {path}"))?;
        let top = chosen.first().map_or(0, |row| row.entry.depth);
        let limit = self.depth.map_or(usize::MAX, |depth| top.saturating_add(depth as usize));
        // Each chunk is a row to print, and the rows below it that are too deep.
        let chunks = chosen.chunk_by(|_, next| next.entry.depth >= limit);

        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let written = if self.json {
            let above = names(path).take(top).collect();
            let full = self.full.then(|| Full::of(world));
            write_json(&mut out, above, chunks.map(|chunk| &chunk[0]), |out, entity| {
                full.as_ref().map_or(Ok(()), |full| full.write(out, entity))
            })
        } else {
            write_text(&mut out, chunks, top)
                .and_then(|()| write_summary(&mut out, world, chosen, top))
        };
        written.and_then(|()| out.flush()).context(STDOUT_FAILS)
    }
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

fn subtree<'a, 'w>(rows: &'a [Line<'w>], path: &str) -> Option<&'a [Line<'w>]> {
    names(path).enumerate().try_fold(rows, |rows, (depth, name)| {
        let mut subtrees = rows.chunk_by(|_, next| next.entry.depth > depth);
        subtrees.find(|rows| rows[0].entry.depth == depth && rows[0].entry.name == name)
    })
}

fn write_text<'a>(
    out: &mut impl Write,
    chunks: impl Iterator<Item = &'a [Line<'a>]> + Clone,
    top: usize,
) -> io::Result<()> {
    let indent = |row: &Line<'_>| 2 * (row.entry.depth - top).min(MOST_INDENT);
    let widest = |width: &dyn Fn(&Line<'_>) -> usize| {
        chunks.clone().map(|chunk| width(&chunk[0])).max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let names = widest(&|row| indent(row) + row.entry.name.chars().count());
    let types = widest(&|row| row.type_name.len());

    for chunk in chunks {
        let (row, below) = (&chunk[0], chunk.len() - 1);
        let name = format!("{}{}", " ".repeat(indent(row)), Escaped(&row.entry.name));
        let type_name = Escaped(row.type_name).to_string();
        let matrix = row.matrix;
        write!(out, "{name:names$}  {type_name:types$}  at {}", triple(matrix.w_axis.truncate()))?;
        if let Some((pose, shear)) = decompose(matrix.as_dmat4(), &Transform::IDENTITY) {
            for (label, value, plain) in
                [("turned", pose.rotation, "(0, 0, 0)"), ("scaled", pose.scale, "(1, 1, 1)")]
            {
                let value = triple(value);
                if value != plain {
                    write!(out, "  {label} {value}")?;
                }
            }
            if shear.is_some_and(|it| Vec3::new(it.xy, it.xz, it.yz).length() > 1e-4) {
                write!(out, "  sheared")?;
            }
        }
        if !row.visible {
            write!(out, "  hidden")?;
        }
        if below > 0 {
            write!(out, "  [{below} below]")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Rounds to about four digits of the largest component, and drops trailing zeros.
fn triple(vector: Vec3) -> String {
    let largest = vector.abs().max_element();
    let places =
        1 + [100.0, 10.0, 0.1, 0.01, 0.001].iter().filter(|&&bound| largest < bound).count();
    let places = if largest < 1e-4 { 4 } else { places };
    let [x, y, z] = vector.to_array().map(|number| {
        let text = format!("{number:.places$}");
        let text = text.trim_end_matches('0').trim_end_matches('.');
        if text == "-0" { "0" } else { text }.to_owned()
    });
    format!("({x}, {y}, {z})")
}

fn write_summary(
    out: &mut impl Write,
    world: &World,
    rows: &[Line<'_>],
    top: usize,
) -> io::Result<()> {
    fn has<T: Send + Sync + 'static>(world: &World, entity: Entity) -> bool {
        world.get::<T>(entity).is_some()
    }
    let count = |test: fn(&World, Entity) -> bool| {
        rows.iter().filter(|row| test(world, row.entry.entity)).count()
    };
    let depth = rows.iter().map(|row| row.entry.depth + 1 - top).max().unwrap_or(0);
    let plural = if rows.len() == 1 { "" } else { "s" };
    write!(out, "{} prim{plural}, {depth} deep", rows.len())?;
    for (count, one, many) in [
        (count(has::<Mesh>), "mesh", "meshes"),
        (count(has::<Shape>), "shape", "shapes"),
        (count(has::<Light>), "light", "lights"),
        (count(has::<Camera>), "camera", "cameras"),
        (rows.iter().filter(|row| !row.visible).count(), "hidden", "hidden"),
    ] {
        if count > 0 {
            write!(out, ", {count} {}", if count == 1 { one } else { many })?;
        }
    }
    writeln!(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_name_is_shown_escaped_and_keeps_its_value_in_json() {
        let (mut world, name) = (World::new(), "É\"\n\x7f\u{202e}\u{e0041}");
        let entity = hierarchy::spawn_named(&mut world, "A");
        world.insert(entity, hierarchy::TypeName::new(name)).unwrap();
        let (rows, mut text, mut json) = (list(&world), Vec::new(), Vec::new());
        write_text(&mut text, rows.chunks(1), 0).unwrap();
        write_json(&mut json, Vec::new(), rows.iter(), |_, _| Ok(())).unwrap();
        let [text, json] = [text, json].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(text.starts_with(r#"A  É"\n\u{7f}\u{202e}\u{e0041}  "#), "{text}");
        assert!(json.contains(r#""É\"\n\u007f\u202e\udb40\udc41""#), "{json}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["type"], name);
    }
}
