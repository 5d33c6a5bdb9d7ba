//! Stages that are imported in double precision.

use hierarchy::glam::{DVec3, dvec3};
use hierarchy::{
    DoublePrecision, Keep, World, name_of, reparent, set_world_position_f64, world_position_f64,
};
use usd_sync::{Editor, ExportOptions, ImportOptions, Precision, export_world_to_file, outline};

use crate::precision::origin;
use crate::support::{Session, import_with, layer};

const PLANT: &str = r#"
def Xform "Planet" {; double3 xformOp:rotateXYZ = (23.4392811, 100.123456789, 7)
  token[] xformOpOrder = ["xformOp:rotateXYZ"]
  def Scope "Sites" {; def Xform "Site" {; double3 xformOp:translate = (10000000.37, 0.1, 0)
    token[] xformOpOrder = ["xformOp:translate"]
    def Xform "Pump" {; double3 xformOp:translate = (0.277, 0, 0); float3 xformOp:rotateXYZ = (1, 20, 33)
      token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ"]; }; }; }
  def Xform "Ship" {; double3 xformOp:translate.timeSamples = {0: (0, 0, 0), 10: (0, 9000000.37, 0)}
    token[] xformOpOrder = ["xformOp:translate"]; }; }
def Xform "Desk" {; double3 xformOp:rotateXYZ = (10.1, 20.2, 30.3)
  token[] xformOpOrder = ["xformOp:rotateXYZ"]; }"#;

fn options(precision: Precision) -> ImportOptions {
    let mut options = ImportOptions::default();
    options.precision = precision;
    options
}

fn doubles(world: &World) -> Vec<&str> {
    Vec::from_iter(world.query::<&DoublePrecision>().map(|(entity, _)| name_of(world, entity)))
}

fn positions(world: &World) -> Vec<DVec3> {
    outline(world).map(|it| world_position_f64(world, it.entity)).collect()
}

#[track_caller]
fn assert_same_places(got: &[DVec3], wanted: &[DVec3]) {
    let is_near = |(a, b): (&DVec3, &DVec3)| a.distance(*b) < 1e-4;
    assert!(
        got.len() == wanted.len() && got.iter().zip(wanted).all(is_near),
        "{got:?}\n{wanted:?}"
    );
}

#[test]
fn only_far_and_animated_prims_and_those_above_them_are_chosen() {
    let (world, plain) = import_with(&layer(PLANT), &options(Precision::Single));
    let (path, loss) = plain.rounding_loss().unwrap();
    assert!(doubles(&world).is_empty() && path.contains("/Site") && loss > 0.1, "{path} {loss}");

    let (mut world, mut imported) = import_with(&layer(PLANT), &options(Precision::AsNeeded));
    assert_eq!(doubles(&world), ["Planet", "Site", "Ship"]);
    assert!(imported.rounding_loss().is_none() && imported.left_out().is_empty());
    imported.set_time(&mut world, 7.0).unwrap();
    let paths = ["/Planet/Sites/Site/Pump", "/Planet/Ship"];
    assert_same_places(
        &paths.map(|it| world_position_f64(&world, imported.entity(it).unwrap())),
        &paths.map(|it| origin(imported.stage(), it, 7.0)),
    );

    let near = layer(&PLANT.replace("10000000.37", "1000.37"));
    assert!(doubles(&import_with(&near, &options(Precision::AsNeeded)).0).is_empty());
}

#[test]
fn an_export_keeps_the_doubles_in_any_units() {
    let text = layer(PLANT).replace("metersPerUnit = 1", "metersPerUnit = 0.3048\nupAxis = 'Z'");
    let (mut world, imported) = import_with(&text, &options(Precision::Double));
    let [desk, ship] = ["/Desk", "/Planet/Ship"].map(|it| imported.entity(it).unwrap());
    reparent(&mut world, ship, Some(desk), Keep::World).unwrap();
    set_world_position_f64(&mut world, ship, DVec3::splat(7_000_000.37)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for units in [Default::default(), imported.units()] {
        let (file, mut how) = (folder.path().join("out.usda"), ExportOptions::default());
        how.units = units;
        export_world_to_file(&world, &file, &how).unwrap();
        let text = std::fs::read_to_string(file).unwrap();
        let read = import_with(&text, &options(Precision::Double)).0;
        assert_same_places(&positions(&read), &positions(&world));
    }
}

#[test]
fn a_layer_has_every_prim_where_the_world_has_it() {
    for seed in 0..60 {
        let mut s = Session::with(&[("root.usda", &layer(PLANT))], options(Precision::Double));
        let mut rng = fastrand::Rng::with_seed(seed);
        let nodes =
            Vec::from_iter(outline(&s.world).filter(|it| it.name != "Sites").map(|it| it.entity));
        for _ in 0..6 {
            let (entity, other) =
                (nodes[rng.usize(..nodes.len())], nodes.get(rng.usize(..=nodes.len())));
            let by = dvec3(rng.f64(), rng.f64(), rng.f64()) * [0.1, 1e7][rng.usize(..2)];
            let to = world_position_f64(&s.world, entity) + by;
            match rng.u8(..5) {
                0 | 1 => _ = reparent(&mut s.world, entity, other.copied(), Keep::WorldWithShear),
                2 | 3 => set_world_position_f64(&mut s.world, entity, to).unwrap(),
                _ => s.sync.set_time(&mut s.world, rng.f64() * 10.0).map(drop).unwrap(),
            }
            s.sync.sync_world_to_stage(&s.world).unwrap();
        }
        let read = s.round_trip().0;
        assert_same_places(&positions(&read), &positions(&s.world));
    }
}

#[test]
fn a_nudge_of_an_animated_prim_plays_on_and_is_undone_and_redone() {
    let mut s = Session::with(&[("root.usda", &layer(PLANT))], options(Precision::Double));
    let (ship, nudge) = (s.at("/Planet/Ship"), dvec3(0.01, 0.02, 0.0));
    let wanted = [5.0, 8.0].map(|time| origin(s.sync.source().stage(), "/Planet/Ship", time));
    let world = &mut s.world;
    let mut editor = Editor::new(world, s.sync);
    editor.set_time(world, 5.0).unwrap();
    set_world_position_f64(world, ship, wanted[0] + nudge).unwrap();
    editor.commit(world, "Nudge", None).unwrap();
    editor.set_time(world, 8.0).unwrap();
    let mut places = vec![world_position_f64(world, ship)];
    editor.undo(world).unwrap();
    places.push(world_position_f64(world, ship));
    editor.redo(world).unwrap();
    places.push(world_position_f64(world, ship));
    assert_same_places(&places, &[wanted[1] + nudge, wanted[1], wanted[1] + nudge]);
}
