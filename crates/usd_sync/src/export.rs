//! From entities to one flat layer.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::iter::successors;
use std::path::Path;

use hierarchy::{
    DefaultPrim, DoublePrecision, GeometryTable, Transform, Transient, TypeName, parent_loops,
    parent_of,
};
use renew_ecs::{Descriptor, Entity, World};
use renew_visual::Abstract;
use replicate::SchemaRegistry;
use usd_stage::Limits;
use usd_stage::layer::is_identifier;
use usd_stage::write::{Literal, UsdaWriter, package};

use crate::attribute::{Attribute, add_unless_named, difference};
use crate::content::{Content, api_schemas};
use crate::custom::Schemas;
use crate::file::{is_stream, write_file, write_layer};
use crate::look::{Images, Look, Part, is_group, lift_nested_shaders};
use crate::names::{REAL_NAME, name_of};
use crate::node::{DEFAULT_PRIM, KIND, VISIBILITY, is_shown, kind_of};
use crate::outline::outline_with_abstract;
use crate::pose::pose_of;
use crate::schema::Class;
use crate::xform::write_pose;
use crate::{ExportError, OutlineEntry, Report, Units, WriteError};

/// How much text is gathered before it goes to the writer.
const CHUNK: usize = 1 << 16;

/// How to export a world.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// The application's own components to write, such as `World::descriptors` lists them. Each field is
    /// the attribute that its `#[hint(usd = "..")]` names, or else custom ones. Default: none.
    pub components: Vec<Descriptor>,
    /// More of them, such as `SceneReplicator::registry` has them. Default: none.
    pub schemas: Option<SchemaRegistry>,
    /// The units and up axis to write in, such as an [`ImportedStage`](crate::ImportedStage)'s own.
    /// Default: metres with Y up.
    pub units: Units,
}

/// Returns the world as USDA text, in metres with Y up.
///
/// Each entity of the world's [`outline`](crate::outline) becomes a prim, and so does each that is
/// abstract. Importing the text and exporting again gives the same bytes.
/// [`export_world_to_writer`] takes options, and says what it left out.
///
/// # Errors
/// The world has a loop of `Parent` links.
pub fn export_world_to_usd(world: &World) -> Result<String, ExportError> {
    let (writer, _) = export(world, &ExportOptions::default(), &mut Images::Anywhere, |_| Ok(()))?;
    Ok(writer.finish())
}

/// As [`export_world_to_usd`], in pieces to `sink`, which need not be buffered.
///
/// Returns what could not be written. Costs time linear in the entities and their geometry.
///
/// # Errors
/// The world has a loop of `Parent` links or one of the options' `components` cannot be attributes,
/// and then nothing is written; or `sink` fails.
pub fn export_world_to_writer(
    world: &World,
    sink: impl io::Write,
    options: &ExportOptions,
) -> Result<Report, ExportError> {
    write_text(world, sink, options, &mut Images::Anywhere)
}

fn write_text(
    world: &World,
    mut sink: impl io::Write,
    options: &ExportOptions,
    images: &mut Images,
) -> Result<Report, ExportError> {
    let drain = |writer: &mut UsdaWriter| writer.drain(&mut sink);
    let (mut writer, report) = export(world, options, images, drain)?;
    writer.drain(&mut sink)?;
    sink.flush()?;
    Ok(report)
}

/// As [`export_world_to_writer`], to a `.usda`, `.usd` or `.usdz` file, by [`write_file`].
///
/// A package holds the textures whose [`images`](crate::ImportOptions::images) are loaded, and is
/// made in memory. A layer names their files, from its own folder if they are in that.
///
/// A world does not know where it came from. To spare the files of an imported scene, first ask
/// [`is_source`](crate::ImportedStage::is_source).
///
/// # Errors
/// As `export_world_to_writer`, or the file cannot be written. It is left as it was.
pub fn export_world_to_file(
    world: &World,
    path: impl AsRef<Path>,
    options: &ExportOptions,
) -> Result<Report, ExportError> {
    let path = path.as_ref();
    let as_io = |error| match error {
        ExportError::Io(cause) => cause,
        refusal => io::Error::other(refusal),
    };
    let written = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("usdz")) {
        write_file(path, |file| write_package(world, file, options).map_err(as_io))
    } else {
        // A link may be opened from elsewhere, and a stream has no folder.
        let whole = std::path::absolute(path).ok().filter(|it| !it.is_symlink() && !is_stream(it));
        let folder = whole.as_deref().and_then(Path::parent).map(Path::to_owned);
        let mut images = folder.map_or(Images::Anywhere, Images::Beside);
        write_layer(path, |file| write_text(world, file, options, &mut images).map_err(as_io))
    };
    written.map_err(|WriteError { path, cause }| {
        cause.downcast().unwrap_or_else(|cause| WriteError { path, cause }.into())
    })
}

fn write_package(
    world: &World,
    sink: &mut dyn io::Write,
    options: &ExportOptions,
) -> Result<Report, ExportError> {
    let (mut text, mut images) = (Vec::new(), Images::Packed(Default::default()));
    let report = write_text(world, &mut text, options, &mut images)?;
    sink.write_all(&package([("scene.usda", &text[..])].into_iter().chain(images.packed()))?)?;
    Ok(report)
}

fn export(
    world: &World,
    options: &ExportOptions,
    images: &mut Images,
    mut drain: impl FnMut(&mut UsdaWriter) -> io::Result<()>,
) -> Result<(UsdaWriter, Report), ExportError> {
    let mut entries: Vec<_> = outline_with_abstract(world).collect();
    if entries.len() < world.entities().len()
        && let Some(entity) = in_loop(world)
    {
        return Err(ExportError::Loop(entity));
    }
    if matches!(images, Images::Packed(_)) {
        lift_nested_shaders(world, &mut entries);
    }
    let mut writer = header(default_prim(world, &entries).as_deref(), options.units);
    let mut report = Report::default();
    let schemas = Schemas::new(&options.components, options.schemas.as_ref())?;
    let places = LazyCell::new(|| places(&entries));
    let path_of = |entity| {
        let lineage = successors(Some(places.get(&entity)?), |(parent, _)| places.get(parent));
        let mut names = Vec::from_iter(lineage.map(|&(_, name)| name));
        names.reverse();
        Some(format!("/{}", names.join("/")))
    };
    let styled = Part::owners(world);
    let mut prims = PrimWriter {
        world,
        images,
        units: options.units,
        styled,
        path_of: &path_of,
        material_at: None,
    };
    let precise = on_or_above_doubles(world);
    let nesting = Limits::default().prim_nesting;
    let mut open: Vec<&str> = Vec::new();
    // The depth of the open prim that the units are folded into.
    let mut folded_at = None;
    for entry in &entries {
        open.drain(entry.depth..).for_each(|_| writer.close());
        open.push(&entry.name);
        let mut note = |cause: &str| report.add(cause, || format!("/{}", open.join("/")));
        if entry.depth == nesting {
            note("nests deeper than the default `prim_nesting` limit lets it be read back");
        }
        let mut attributes = Vec::new();
        attributes.extend(schemas.iter().flat_map(|it| it.attributes_of(world, entry.entity)));
        let class = prims.open(&mut writer, entry, &mut attributes, note);
        folded_at = folded_at.filter(|&depth| depth < entry.depth);
        // What is abstract is placed only by an instancer, which has the units already.
        if world.get::<Abstract>(entry.entity).is_some() {
            folded_at.get_or_insert(entry.depth);
        }
        if class == Class::Xformable {
            let pose = pose_of(world, entry.entity).unwrap_or_default();
            let pose = if precise.contains(&entry.entity) { pose.to_double() } else { pose };
            let units = options.units.when(folded_at.is_none() || pose.ignores_parent);
            write_pose(&mut writer, &units.unfold(pose));
            folded_at.get_or_insert(entry.depth);
        }
        attributes.iter().for_each(|attribute| attribute.write(&mut writer, &path_of));
        if writer.buffered() >= CHUNK {
            drain(&mut writer)?;
        }
    }
    open.iter().for_each(|_| writer.close());
    Ok((writer, report))
}

/// Returns the parent and the name of each entry's prim. A root's parent is null.
fn places<'a>(entries: &'a [OutlineEntry<'_>]) -> HashMap<Entity, (Entity, &'a str)> {
    let mut lineage = vec![Entity::NULL];
    let place = |entry: &'a OutlineEntry<'_>| {
        lineage.truncate(entry.depth + 1);
        lineage.push(entry.entity);
        (entry.entity, (lineage[entry.depth], &*entry.name))
    };
    entries.iter().map(place).collect()
}

/// Returns the entities whose every digit counts, since a far node may lie below.
fn on_or_above_doubles(world: &World) -> BTreeSet<Entity> {
    let mut found = BTreeSet::new();
    for (entity, _) in world.query::<&DoublePrecision>() {
        let lineage = successors(Some(entity), |&entity| parent_of(world, entity));
        lineage.take_while(|&entity| found.insert(entity)).for_each(drop);
    }
    found
}

fn header(default_prim: Option<&str>, units: Units) -> UsdaWriter {
    let metadata = [
        default_prim.map(|path| (DEFAULT_PRIM, Literal::Text(default_prim_text(path)))),
        Some(("metersPerUnit", Literal::Double(units.metres_per_unit))),
        Some(("upAxis", Literal::Text(if units.z_up { "Z" } else { "Y" }))),
    ];
    UsdaWriter::new(&Vec::from_iter(metadata.into_iter().flatten()))
}

/// Returns the path of the first entity that is marked, or else of the first root.
fn default_prim(world: &World, entries: &[OutlineEntry<'_>]) -> Option<String> {
    let is_marked = |entry: &OutlineEntry<'_>| world.get::<DefaultPrim>(entry.entity).is_some();
    let marked = world.store::<DefaultPrim>().and_then(|_| entries.iter().position(is_marked));
    let is_root =
        |it: &OutlineEntry<'_>| it.depth == 0 && world.get::<Abstract>(it.entity).is_none();
    let mut names = Vec::new();
    for entry in &entries[..=marked.or_else(|| entries.iter().position(is_root))?] {
        names.truncate(entry.depth);
        names.push(&*entry.name);
    }
    Some(format!("/{}", names.join("/")))
}

/// A root prim goes by its name, which is all that older readers take.
pub(crate) fn default_prim_text(path: &str) -> &str {
    path.strip_prefix('/').filter(|name| !name.contains('/')).unwrap_or(path)
}

/// Returns a member of a loop that is not left out anyway, as one with a transient member is.
fn in_loop(world: &World) -> Option<Entity> {
    let is_shared =
        |members: &Vec<_>| members.iter().all(|&it| world.get::<Transient>(it).is_none());
    parent_loops(world).into_iter().find(is_shared)?.first().copied()
}

struct PrimWriter<'a> {
    world: &'a World,
    images: &'a mut Images,
    units: Units,
    /// The entities that have a look.
    styled: BTreeSet<Entity>,
    path_of: &'a dyn Fn(Entity) -> Option<String>,
    /// The depth of the open material.
    material_at: Option<usize>,
}

impl PrimWriter<'_> {
    /// Opens the entity's prim, and writes all but its pose and the `custom` attributes, of which it
    /// drops any that a built-in component has written. Returns the class of its type.
    fn open(
        &mut self,
        writer: &mut UsdaWriter,
        &OutlineEntry { entity, depth, ref name }: &OutlineEntry<'_>,
        custom: &mut Vec<Attribute>,
        mut note: impl FnMut(&str),
    ) -> Class {
        let Self { world, ref mut images, units, ref styled, path_of, ref mut material_at } = *self;
        material_at.take_if(|it| *it >= depth);
        let Description { type_name, mut attributes } = Description::of(world, entity, &mut note);
        let look = match styled.contains(&entity) {
            true => Look::of(world, entity, &mut note).for_new_prim(world, &mut note),
            false => Look::bare(entity),
        };
        add_unless_named(&mut attributes, look.attributes(world, (images, units), &mut note));
        for twin in custom.extract_if(.., |it| attributes.iter().any(|own| own.name == it.name)) {
            note(&format!(
                "two of its components are {}, and the built-in one is written",
                twin.name
            ));
        }
        // A package is held to Pixar's validators, which refuse a shader with no id, or such a group.
        let is_graph = matches!(images, Images::Packed(_))
            && (type_name == "Shader"
                || material_at.is_some() && is_group(world, entity, type_name));
        let type_name = look.type_name().unwrap_or(if is_graph { "NodeGraph" } else { type_name });
        if type_name == "Material" {
            material_at.get_or_insert(depth);
        }
        let mut schemas = Vec::from_iter(api_schemas(&attributes).map(|(schema, _)| schema));
        schemas.sort_unstable();
        schemas.dedup();
        let kind = kind_of(world, entity);
        let metadata = [
            (!schemas.is_empty()).then_some(("prepend apiSchemas", Literal::Texts(&schemas))),
            kind.as_ref().map(|kind| (KIND, Literal::Text(kind.as_str()))),
        ];
        let open = match world.get(entity) {
            Some(Abstract::Over) => UsdaWriter::over,
            Some(Abstract::Class) => UsdaWriter::class,
            None => UsdaWriter::def,
        };
        open(writer, type_name, name, &Vec::from_iter(metadata.into_iter().flatten()));
        if name_of(world, entity) != name {
            write_real_name(writer, name_of(world, entity));
        }
        attributes.iter().for_each(|attribute| attribute.write(writer, path_of));
        if !is_shown(world, entity) {
            write_visibility(writer, false);
        }
        Class::of(type_name)
    }
}

/// The type of a new prim for an entity, and the attributes that differ from that type's fallbacks.
pub(crate) struct Description<'w> {
    pub(crate) type_name: &'w str,
    pub(crate) attributes: Vec<Attribute>,
}

impl<'w> Description<'w> {
    /// Keeps the entity's own `TypeName` if a prim of that type can hold its components.
    pub(crate) fn of(world: &'w World, entity: Entity, note: &mut dyn FnMut(&str)) -> Self {
        let own = world.get(entity).map(TypeName::as_str);
        if let Some(content) = Content::of(world, entity, None, note)
            && let Some(type_name) = content.type_name(own.unwrap_or_default())
            && let Some(fallback) = Content::fallback(type_name)
        {
            let all = content.attributes(type_name, world.resource::<GeometryTable>());
            let attributes = difference(all, &fallback.attributes(type_name, None));
            return Self { type_name, attributes };
        }
        let needed = needed_class(world, entity);
        let plain = if needed == Class::Xformable { "Xform" } else { "Scope" };
        let fits = |name: &&str| {
            Class::of(name) >= needed
                && Content::fallback(name).is_none()
                && (name.is_empty() || is_identifier(name))
        };
        Self { type_name: own.filter(fits).unwrap_or(plain), attributes: Vec::new() }
    }
}

/// Returns the least class of prim that can hold the entity's transform and visibility.
pub(crate) fn needed_class(world: &World, entity: Entity) -> Class {
    match world.get::<Transform>(entity) {
        Some(_) => Class::Xformable,
        None if is_shown(world, entity) => Class::Inert,
        None => Class::Imageable,
    }
}

pub(crate) fn write_real_name(writer: &mut UsdaWriter, name: &str) {
    writer.property("custom string", REAL_NAME, Literal::Text(name));
}

pub(crate) fn write_visibility(writer: &mut UsdaWriter, visible: bool) {
    let token = if visible { "inherited" } else { "invisible" };
    writer.property("token", VISIBILITY, Literal::Text(token));
}
