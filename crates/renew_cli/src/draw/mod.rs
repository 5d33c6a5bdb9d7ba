//! `renew draw`: a shaded picture of a scene, made on the CPU.
//!
//! [`scene`] gathers the triangles, [`raster`] finds the nearest at each sample of a [`view`], and
//! [`picture`] shades them in the light of the [`studio`].

mod bitmap;
mod model;
mod overlay;
mod paint;
mod picture;
mod raster;
mod scene;
mod size;
mod studio;
mod surface;
mod view;

use std::iter::once;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use hierarchy::{Camera, World, iter_ancestors};
use renew_visual::DrawList;
use tiny_skia::{IntSize, Pixmap};
use usd_sync::usd_stage::Escaped;
use usd_sync::{ImportedStage, is_stream, write_file};

use crate::load::{Source, spare_sources};
use crate::messages;
use crate::origin::Origin;
use scene::Scene;
use size::Size;
use view::View;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    source: Source,
    /// The picture to write.
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Look through the camera with this path or name [default: frame the whole scene].
    #[arg(long, value_name = "PATH")]
    camera: Option<String>,
    /// Mark each node, and join it to its parent.
    #[arg(long)]
    hierarchy: bool,
    /// The size of the picture, in pixels.
    #[arg(long, value_name = "WxH", default_value = "1280x800")]
    size: Size,
    #[command(flatten)]
    origin: Origin,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let (file, output) = (args.source.file.display(), args.output.display());
    let is_png = args.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"));
    ensure!(
        is_png || is_stream(&args.output),
        "{output}: the picture is a PNG, so its name must end in .png"
    );
    // A picture, unlike a listing, holds the instances of point instancers.
    let (world, imported) = args
        .origin
        .load(&args.source, |options| (options.point_instances, options.images) = (true, true))?;
    spare_sources(&imported, &args.output)?;

    // An instance of a point instancer has no path of its own.
    let path_of = |entity| {
        let mut lineage = once(entity).chain(iter_ancestors(&world, entity));
        lineage.find_map(|it| imported.path(it)).unwrap_or_default()
    };
    let mut list = DrawList::new();
    list.update(&world);
    let scene = Scene::of(&world, &list, args.hierarchy, args.size).map_err(|entity| {
        anyhow!("{file}: {}: there is not the memory to draw its mesh", path_of(entity))
    })?;
    let broken = scene.paints.faults.iter().map(|(texture, fault)| {
        Escaped(format!("{}: its image cannot be decoded: {fault}", path_of(*texture)))
    });
    messages::list("warning", &Vec::from_iter(broken));
    let view = match &args.camera {
        Some(name) => through(&world, &imported, name, args.size).context(file.to_string())?,
        None => View::framing(scene.points(), scene.ball(), args.size),
    };
    if scene.instances.is_empty() && scene.nodes.is_empty() {
        messages::say(format_args!(
            "warning: {file} has no visible mesh or shape; --hierarchy shows its nodes"
        ));
    }
    let fits = picture::fits_memory(&scene, &view);
    ensure!(fits, "{output}: there is not the memory to draw it; a smaller --size takes less");
    let png = messages::while_showing(format!("drawing {output}"), || draw(&scene, &view))?;
    Ok(write_file(&args.output, |file| file.write_all(&png))?)
}

fn draw(scene: &Scene, view: &View) -> anyhow::Result<Vec<u8>> {
    let mut pixmap = IntSize::from_wh(view.size.width, view.size.height)
        .and_then(|size| Pixmap::from_vec(picture::render(scene, view), size))
        .context("the picture has no pixels")?;
    overlay::draw(&mut pixmap, &scene.nodes, view);
    Ok(pixmap.encode_png()?)
}

/// Returns the view of the one camera whose path is `name`, or ends in it.
fn through(
    world: &World,
    imported: &ImportedStage,
    name: &str,
    size: Size,
) -> anyhow::Result<View> {
    let cameras: Vec<_> = (world.query::<&Camera>())
        .filter_map(|(entity, camera)| Some((imported.path(entity)?.to_string(), entity, camera)))
        .collect();
    let tail = format!("/{name}");
    let named: Vec<_> =
        cameras.iter().filter(|(path, ..)| path == name || path.ends_with(&tail)).collect();
    let [(path, entity, camera)] = named[..] else {
        ensure!(!cameras.is_empty(), "it has no camera");
        messages::list("camera", &cameras.iter().map(|(path, ..)| path).collect::<Vec<_>>());
        bail!("{} camera is called {name}", if named.is_empty() { "no" } else { "more than one" });
    };
    scene::placement(world, *entity)
        .and_then(|to_world| View::through(camera, to_world, size))
        .with_context(|| format!("{path} sees nothing: check its scale, lens and clipping range"))
}
