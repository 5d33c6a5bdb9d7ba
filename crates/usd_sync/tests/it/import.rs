use hierarchy::glam::{DMat4, DVec3, Vec3};
use hierarchy::{
    Camera, Cursor, GeometryTable, Light, Mesh, Parent, Shape, SiblingOrder, Transform, Transient,
    World, children_all, find_by_path, global_matrix, is_visible, set_sibling_index,
    world_position,
};
use usd_sync::usd_stage::Stage;
use usd_sync::{ImportOptions, import_stage_into_world, import_usd_into_world};

use crate::support::{WORKSHOP, assert_near, import, import_with, layer, names};

/// Returns where the prim `/A` takes `point`.
fn carry(text: &str, point: [f32; 3]) -> Vec3 {
    let (world, imported) = import(text);
    global_matrix(&world, imported.entity("/A").unwrap()).transform_point3(point.into())
}

#[test]
fn the_last_op_applies_first() {
    let text = layer(
        r#"def Xform "A" {; double3 xformOp:translate = (10, 0, 0); float xformOp:rotateZ = 90
        token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZ"]; }"#,
    );
    assert_eq!(carry(&text, [1.0, 0.0, 0.0]), Vec3::new(10.0, 1.0, 0.0));
}

#[test]
fn orient_has_its_real_part_first() {
    let text = layer(
        r#"def Xform "A" {; quatf xformOp:orient = (0.7071, 0, 0, 0.7071)
        token[] xformOpOrder = ["xformOp:orient"]; }"#,
    );
    assert_near(carry(&text, [1.0, 0.0, 0.0]), [0.0, 1.0, 0.0]);
}

#[test]
fn z_up_centimetres_become_y_up_metres() {
    let text = "#usda 1.0\n(\nupAxis = \"Z\"\nmetersPerUnit = 0.01\n)\ndef Xform \"A\" {\n}\n";
    assert_near(carry(text, [100.0, 200.0, 300.0]), [1.0, 3.0, -2.0]);
}

#[test]
fn any_stack_of_ops_is_the_product_of_their_matrices() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let (mut text, mut order, mut want) = (String::new(), Vec::new(), DMat4::IDENTITY);
        for op in 0..rng.usize(1..7) {
            let v = DVec3::from_array([(); 3].map(|()| f64::from(rng.i8(-2..3)) * 0.75));
            let about = |axis: usize| {
                DMat4::from_axis_angle(DVec3::AXES[axis], (v[axis] * 50.0).to_radians())
            };
            let scale = if rng.bool() { v + 0.25 } else { DVec3::splat(v.x + 0.25) };
            let (kind, value, matrix) = match rng.u8(..5) {
                0 => ("translate", v, DMat4::from_translation(v)),
                1 => ("scale", scale, DMat4::from_scale(scale)),
                2 => ("rotateXYZ", v * 50.0, about(2) * about(1) * about(0)),
                3 => ("rotateZXY", v * 50.0, about(1) * about(0) * about(2)),
                _ => ("rotateYZX", v * 50.0, about(0) * about(2) * about(1)),
            };
            let invert = rng.u8(..4) == 0;
            want *= if invert { matrix.inverse() } else { matrix };
            text += &format!("double3 xformOp:{kind}:n{op} = {:?};", <(_, _, _)>::from(value));
            order.push(format!("{}xformOp:{kind}:n{op}", if invert { "!invert!" } else { "" }));
        }
        let text = layer(&format!("def Xform \"A\" {{;{text} token[] xformOpOrder = {order:?};}}"));
        let (world, imported) = import(&text);
        let got = global_matrix(&world, imported.entity("/A").unwrap()).as_dmat4();
        let size = want.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
        assert!(got.abs_diff_eq(want, 1e-5 * size), "{text}\n{got} is not {want}");
    }
}

#[test]
fn an_unusable_op_is_reported_with_its_prim() {
    let (_, imported) = import(&layer(
        r#"def Xform "A" {; float xformOp:scale = 2
        token[] xformOpOrder = ["xformOp:scale", "xformOp:translate"]; }"#,
    ));
    let notes: Vec<_> = imported.report().notes().iter().map(ToString::to_string).collect();
    let mistyped = "/A: xformOp:scale has the wrong type, and is ignored";
    assert_eq!(notes, [mistyped, "/A: xformOpOrder names the missing op xformOp:translate"]);
}

#[test]
fn an_unknown_type_takes_its_fallback() {
    let text = "#usda 1.0\n(\nfallbackPrimTypes = { token[] Orb = [\"Odd\", \"Sphere\"] }\n)\n\
        def Orb \"A\" {\ndouble radius = 3\n}\n";
    let (world, imported) = import(text);
    assert_eq!(world.get::<Shape>(imported.entity("/A").unwrap()).unwrap().radius, 3.0);
}

#[test]
fn a_failed_import_names_the_file_and_leaves_the_world_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (mut world, _) = import(&layer(r#"def Xform "Mine" {;}"#));
    let cut = layer(r#"def Xform "A" {;}; def Xform "B" {"#);
    for (name, text) in
        [("gone", None), ("empty", Some("")), ("odd", Some("<p>")), ("cut", Some(&cut))]
    {
        let file = folder.path().join(format!("{name}.usda"));
        text.inspect(|text| std::fs::write(&file, text).unwrap());
        let error = import_usd_into_world(&mut world, file, &ImportOptions::default()).unwrap_err();
        assert!(error.to_string().contains(&format!("{name}.usda")), "{error}");
        assert_eq!((names(&world), world.entities().slot_count()), (vec!["Mine"], 1));
    }
}

#[test]
fn a_second_stage_comes_after_the_first() {
    let (mut world, _) = import(&layer(r#"def "A" {;}; def "B" {;}"#));
    let stage = Stage::from_bytes(layer(r#"def "C" {;}"#), "c.usda", &Default::default()).unwrap();
    import_stage_into_world(&mut world, stage, &ImportOptions::default()).unwrap();
    assert_eq!(names(&world), ["A", "B", "C"]);
}

#[test]
fn moving_a_prim_among_many_siblings_rewrites_one_key() {
    let children: String = (0..10_000).map(|n| format!("def \"N{n}\" {{}};")).collect();
    let (mut world, imported) = import(&layer(&format!("def \"Row\" {{;{children}}}")));
    let (mut cursor, moved) = (Cursor::new(), imported.entity("/Row/N7").unwrap());
    _ = world.changes::<SiblingOrder>(&mut cursor);
    set_sibling_index(&mut world, moved, 5000).unwrap();
    assert_eq!(world.changes::<SiblingOrder>(&mut cursor).count(), 1);
    assert_eq!(names(&world)[5000..5003], ["N5000", "N7", "N5001"]);
}

#[test]
fn instances_share_geometry_and_prims_take_their_fallbacks() {
    let mut world = World::new();
    let imported = import_usd_into_world(&mut world, WORKSHOP, &Default::default()).unwrap();
    let at = |path| imported.entity(path).unwrap();
    assert_eq!(world.store::<Mesh>().unwrap().len(), 3);
    assert_eq!(world.resource::<GeometryTable>().unwrap().len(), 1);
    assert_eq!(world.get::<Light>(at("/Fittings/Sun")).unwrap().intensity, 50_000.0);
    assert_eq!(world.get::<Shape>(at("/Stool/Seat")).unwrap().radius, 0.5);
    assert_eq!(world.get::<Camera>(at("/Fittings/Plan")).unwrap().focal_length, 50.0);
    assert_eq!(imported.path(at("/Shop/Store/Second/Top")).unwrap(), "/Shop/Store/Second/Top");
    assert_eq!(imported.entity("/Spares/Broken"), None);

    let left_out = imported.left_out();
    let count = |cause| left_out.notes().iter().find(|it| it.cause == cause).map(|it| it.count);
    assert_eq!(count("the properties of type Shader"), Some(2));
    assert_eq!(count("the animation of inputs:intensity"), Some(1));
    assert_eq!((count("wear"), count("points")), (Some(3), None));
}

#[test]
fn setting_the_time_touches_only_what_is_animated() {
    let mut world = World::new();
    let mut imported = import_usd_into_world(&mut world, WORKSHOP, &Default::default()).unwrap();
    let mut cursors = [Cursor::new(); 2];
    _ = (world.changes::<Transform>(&mut cursors[0]), world.changes::<Light>(&mut cursors[1]));
    imported.set_time(&mut world, 11.0).unwrap();

    let moved = world.changes::<Transform>(&mut cursors[0]).map(|it| it.occupant.unwrap().0);
    let moved: Vec<_> = moved.map(|entity| hierarchy::name_of(&world, entity)).collect();
    assert_eq!(moved, ["Eye", "Fan", "Top", "Top", "Top"]);
    assert_eq!(world.changes::<Light>(&mut cursors[1]).count(), 1);
    assert!(!is_visible(&world, imported.entity("/Shop/Fan/Blade").unwrap()));
    assert!(imported.set_time(&mut world, f64::NAN).is_err());
}

const FOREST: &str = r#"def PointInstancer "Forest" {
    rel prototypes = [</Forest/Kinds/Tree>, </Forest>]
    int[] protoIndices = [0, 0, 1]
    int64[] invisibleIds = [1]
    point3f[] positions.timeSamples = { 0: [(1, 0, 0), (2, 0, 0), (3, 0, 0)], 2: [(5, 0, 0), (2, 0, 0), (3, 0, 0)] }
    quatf[] orientationsf = [(0.70710678, 0, 0, 0.70710678), (1, 0, 0, 0), (1, 0, 0, 0)]
    float3[] scales = [(2, 2, 2), (1, 1, 1), (1, 1, 1)]
    over "Kinds" {; def Xform "Tree" {; def Sphere "Crown" {
        double3 xformOp:translate = (0, 1, 0); token[] xformOpOrder = ["xformOp:translate"]
    };};};}"#;

#[test]
fn point_instances_are_transient_children_on_request() {
    assert_eq!(import(&layer(FOREST)).0.entities().len(), 1);

    let mut options = ImportOptions::default();
    options.point_instances = true;
    let (mut world, mut imported) = import_with(&layer(FOREST), &options);
    let instances = children_all(&world, imported.entity("/Forest").unwrap());
    assert!(instances.iter().all(|&it| world.get::<Transient>(it).is_some()));
    assert_eq!(
        Vec::from_iter(instances.iter().map(|&it| is_visible(&world, it))),
        [true, false, true]
    );
    assert!(imported.report().notes()[0].cause.contains("its own instancer"));

    let crown = find_by_path(&world, Some(instances[0]), "Tree/Crown").unwrap();
    assert_near(world_position(&world, crown), [-1.0, 0.0, 0.0]);
    imported.set_time(&mut world, 1.0).unwrap();
    assert_near(world_position(&world, crown), [1.0, 0.0, 0.0]);
}

#[test]
fn instances_are_spawned_even_if_their_prototype_is_in_a_loop() {
    let prims = r#"def PointInstancer "Forest" {; rel prototypes = </Tree>
        int[] protoIndices.timeSamples = { 0: [0], 1: [0, 0] };}
        def Xform "Tree" {; def Sphere "Crown" {;};}"#;
    let mut options = ImportOptions::default();
    options.point_instances = true;
    let (mut world, mut imported) = import_with(&layer(prims), &options);
    let [forest, tree, crown] =
        ["/Forest", "/Tree", "/Tree/Crown"].map(|path| imported.entity(path).unwrap());
    world.insert(tree, Parent(crown)).unwrap();
    imported.set_time(&mut world, 1.0).unwrap();
    assert_eq!(children_all(&world, forest).len(), 2);
}

#[test]
fn point_instances_count_against_the_limit() {
    let mut options = ImportOptions::default();
    (options.point_instances, options.stage.limits.prims) = (true, 8);
    let stage = Stage::from_bytes(layer(FOREST), "forest.usda", &options.stage).unwrap();
    let mut world = World::new();
    let error = import_stage_into_world(&mut world, stage, &options).unwrap_err();
    assert_eq!(error.to_string(), "/Forest: its instances are over the `prims` limit of 8");
    assert!(world.entities().is_empty());
}

#[test]
fn of_thousands_of_ops_and_primvars_only_the_unused_are_left_out() {
    let properties: String = (0..3000)
        .map(|n| format!("texCoord2f[] primvars:p{n} = []; float xformOp:rotateX:r{n} = 0;"))
        .collect();
    let order = Vec::from_iter((1..3000).map(|n| format!("xformOp:rotateX:r{n}")));
    let mesh =
        format!("def Mesh \"M\" {{;{properties} uniform token[] xformOpOrder = {order:?};}}");
    let left_out = import(&layer(&mesh)).1.left_out();
    let causes = Vec::from_iter(left_out.notes().iter().map(|note| note.cause.as_str()));
    assert_eq!(
        (causes.len(), causes[0], causes[2999]),
        (3000, "primvars:p1", "xformOp:rotateX:r0")
    );
}

#[test]
fn notes_and_errors_print_a_files_text_escaped() {
    let (world, imported) =
        import(&layer(r#"def Xform "A" {; token[] xformOpOrder = ["\x1b\n"];}"#));
    let note = &imported.report().notes()[0];
    assert!(note.cause.contains("\x1b\n") && note.to_string().contains(r"\u{1b}\n"), "{note}");
    let error = usd_sync::export_world_to_file(&world, "\x1b\n", &Default::default()).unwrap_err();
    assert!(error.to_string().starts_with(r"\u{1b}\n: "), "{error}");
}
