//! What USD says and no component holds is kept, or reported, or the edit is refused.

use std::fs;

use hierarchy::glam::Vec3;
use hierarchy::{
    Keep, Light, Transform, Visibility, add_geometry, geometry_of, reparent, world_position,
};
use usd_sync::export_world_to_usd;
use usd_sync::usd_stage::Value;

use crate::support::{Session, assert_near, assert_refused, assert_same_scene, causes, import};

#[test]
fn an_export_keeps_the_default_prim_and_the_kinds() {
    let text = "#usda 1.0\n(\ndefaultPrim = \"Desk\"\n)\ndef Scope \"Looks\" {}\n\
        def Xform \"Desk\" (kind = \"assembly\") {\ndef Xform \"Lid\" (kind = \"component\") {}\n}";
    let (mut world, imported) = import(text);
    assert!(imported.left_out().is_empty());
    let (_, read) = import(&export_world_to_usd(&world).unwrap());
    let kind = |path| read.stage().prim(path).unwrap().metadata("kind");
    assert_eq!(read.stage().metadata().get("defaultPrim").unwrap().as_str(), Some("Desk"));
    assert_eq!((kind("/Desk/Lid"), kind("/Looks")), (Some(Value::Token("component".into())), None));

    let [desk, looks] = ["/Desk", "/Looks"].map(|path| imported.entity(path).unwrap());
    reparent(&mut world, desk, Some(looks), Keep::World).unwrap();
    hierarchy::register_components(&mut world).unwrap();
    let text = export_world_to_usd(&world.try_clone().unwrap()).unwrap();
    assert!(text.contains(r#"defaultPrim = "/Looks/Desk""#), "{text}");
    assert_eq!(export_world_to_usd(&import(&text).0).unwrap(), text);
}

#[test]
fn metadata_that_an_export_drops_is_reported() {
    let (_, imported) = import(
        r#"#usda 1.0
        (defaultPrim = "Gone"; kilogramsPerUnit = 2; metersPerUnit = 1)
        def Mesh "M" (apiSchemas = ["PhysicsMassAPI"]; displayName = "Mill") {
            point3f[] points = edit [append (1, 2, 3)]
            color3f[] primvars:displayColor = [(1, 0, 0)] (colorSpace = "srgb"; interpolation = "uniform")
            double3 xformOp:translate = (10000000.37, 0, 0)
            token[] xformOpOrder = ["xformOp:translate"]
        }
        def DiskLight "L" (apiSchemas = ["ShadowAPI"]) {
            float inputs:exposure.connect = </M.glow>
        }"#,
    );
    let want = [
        "the array edit of points",
        "the double precision of the translation",
        "the connection of inputs:exposure",
        "the metadata defaultPrim",
        "the metadata kilogramsPerUnit",
        "the metadata displayName",
        "the applied schema PhysicsMassAPI",
        "the metadata colorSpace of primvars:displayColor",
    ];
    assert_eq!(causes(&imported.left_out()), want);
}

#[test]
fn an_override_layer_repeats_all_stage_metadata() {
    let root = r#"#usda 1.0
        (
            "A \"comment\""
            doc = "Notes"
            owner = "me"
            studioPipeline = (1, "two")
            colorConfiguration = @./aces.ocio@
            customLayerData = { asset[] maps = [@../m.png@, @/m.png@, @ocio://default@] }
        )"#;
    let mut s = Session::with(&[("root.usda", root)], Default::default());
    assert_eq!(s.round_trip().1.stage().metadata(), s.sync.source().stage().metadata());

    fs::create_dir(s.file("sub")).unwrap();
    s.sync.save(s.file("sub/edits.usda")).unwrap();
    let text = fs::read_to_string(s.file("sub/edits.usda")).unwrap();
    assert!(text.contains("colorConfiguration = @../aces.ocio@"), "{text}");
    assert!(text.contains("[@../../m.png@, @/m.png@, @ocio://default@]"), "{text}");
}

#[test]
fn an_edit_that_would_drop_an_array_edit_is_refused() {
    let mut s = Session::new(
        r#"class "Base" {; point3f[] points = [(0, 0, 0)]; token[] xformOpOrder = [];}
        def Mesh "M" (inherits = </Base>) {; point3f[] points = edit [append (1, 2, 3)];}
        def Xform "X" (inherits = </Base>) {; token[] xformOpOrder = edit [append "xformOp:scale"];}"#,
    );
    let (mesh, xform) = (s.at("/M"), s.at("/X"));
    s.world.insert(mesh, Transform::from_xyz(1.0, 0.0, 0.0)).unwrap();
    s.world.insert(xform, Transform::from_xyz(1.0, 0.0, 0.0)).unwrap();
    assert_refused(&mut s, "/X");

    s.world.insert(xform, Transform::IDENTITY).unwrap();
    assert!(s.text().contains("xformOp:translate"));
    let mut geometry = (**geometry_of(&s.world, mesh).unwrap()).clone();
    geometry.points[0].x = 1.0;
    let geometry = add_geometry(&mut s.world, geometry);
    s.world.insert(mesh, geometry).unwrap();
    assert_refused(&mut s, "/M");
}

#[test]
fn an_op_that_cannot_be_read_is_kept_or_the_edit_is_refused() {
    let prim = |name, scale| {
        format!(
            r#"def Xform "{name}" {{; float xformOp:twist = 2; float3 xformOp:scale = (1, 1, {scale})
            token[] xformOpOrder = ["xformOp:twist", "xformOp:scale"];}};"#
        )
    };
    let mut s = Session::new(&(prim("A", 1) + &prim("Flat", 0)));
    let (a, flat) = (s.at("/A"), s.at("/Flat"));
    s.world.insert(a, Transform::from_xyz(1.0, 2.0, 3.0).with_rotation(Vec3::splat(9.0))).unwrap();
    let (world, read) = s.round_trip();
    assert_near(world_position(&world, read.entity("/A").unwrap()), [1.0, 2.0, 3.0]);
    assert_eq!(read.report().notes()[0].count, 2, "{}", s.text());

    fs::remove_file(s.file("edits.usda")).unwrap();
    s.world.insert(flat, Transform::IDENTITY).unwrap();
    assert_refused(&mut s, "/Flat");
}

#[test]
fn an_edit_that_replaces_an_animation_says_so_once() {
    let mut s = Session::new(
        r#"def SphereLight "L" {; float inputs:intensity.spline = { 0: 1, 4: 5 }
        token visibility.timeSamples = { 0: "inherited", 4: "invisible" };}"#,
    );
    let light = s.at("/L");
    s.world.get_mut::<Light>(light).unwrap().intensity = 9.0;
    s.world.insert(light, Visibility::HIDDEN).unwrap();
    let want = ["inputs:intensity", "visibility"];
    let want = want.map(|name| format!("the edit replaces the animation of {name}"));
    assert_eq!(causes(&s.sync.sync_world_to_stage(&s.world).unwrap().report), want);
    s.world.get_mut::<Light>(light).unwrap().intensity = 8.0;
    assert!(s.sync.sync_world_to_stage(&s.world).unwrap().report.is_empty());
}

#[test]
fn shaping_api_alone_gives_a_cone_that_an_edit_can_take_away() {
    let mut s = Session::new(
        r#"def SphereLight "Spot" (apiSchemas = ["ShapingAPI"]) {;}; def SphereLight "Bulb" {;}
        def "OfSpot" (references = </Spot>) {;}; def "OfBulb" (references = </Bulb>) {;}"#,
    );
    let (spot, bulb) = (s.at("/Spot"), s.at("/Bulb"));
    let cone = |it: &Light| (it.spot.get(), it.cone_angle);
    assert_eq!(s.world.get(spot).map(cone), Some((true, 90.0)));
    assert_eq!(s.world.get(bulb).map(cone), Some((false, 90.0)));

    s.world.get_mut::<Light>(spot).unwrap().spot = false.into();
    s.world.get_mut::<Light>(spot).unwrap().cone_softness = 0.5;
    s.world.get_mut::<Light>(bulb).unwrap().spot = true.into();
    s.round_trip();
    let (read, _) = import(&export_world_to_usd(&s.world).unwrap());
    assert_same_scene(&s.world, &read);
}

#[test]
fn a_cone_that_a_released_layer_blocked_stays_away() {
    let s = Session::new(
        r#"def SphereLight "Spot" (apiSchemas = ["ShapingAPI"]) {; float inputs:shaping:cone:angle = 20;}
        def "Flood" (references = </Spot>) {; float inputs:shaping:cone:angle = None;}"#,
    );
    let is_spot = |path| s.world.get::<Light>(s.at(path)).unwrap().spot.get();
    assert!(is_spot("/Spot") && !is_spot("/Flood"));
}
