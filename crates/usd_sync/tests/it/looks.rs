//! Materials, purposes, instancers and skins: imported, played, exported and overridden.

use std::fs;

use hierarchy::glam::{Vec2, Vec3};
use hierarchy::{
    Camera, GeometryTable, Light, Transform, children_all, clone_subtree, despawn_recursive,
    geometry_of, name_of, update_globals,
};
use renew_ecs::{Assets, Entity, History, World};
use renew_visual::{
    Channel, DrawList, Image, ImageFolder, Input, Instance, Instancer, Instances, Joints,
    MaterialBinding, PreviewSurface, Purpose, SkeletonPose, Texture, UvSets, UvTransform, Wrap,
    asset, material_of, posed_points, purpose_of, spawn_material, surface_of, uv_mapping,
};
use usd_sync::{
    ExportOptions, ImportOptions, ImportedStage, export_world_to_file, export_world_to_usd,
    export_world_to_writer, import_usd_into_world,
};

use crate::support::{Session, assert_near, causes, import, import_with, layer};

const WOOD: &str = r#"
def Material "Wood" {
    float inputs:rough = 0.25; asset inputs:file = @./wood.png@
    token outputs:surface.connect = </Wood/Surface.outputs:surface>
    def Shader "Surface" {
        uniform token info:id = "UsdPreviewSurface"; token outputs:surface
        float inputs:roughness = 0.9; float inputs:roughness.connect = </Wood.inputs:rough>
        float inputs:opacity.connect = </Wood/Graph.outputs:alpha>
    }
    def NodeGraph "Graph" {
        float outputs:alpha.connect = </Wood/Graph/Grain.outputs:a>
        def Shader "Grain" {
            uniform token info:id = "UsdUVTexture"; float outputs:a; token inputs:wrapS = "mirror"
            asset inputs:file.connect = </Wood.inputs:file>
            float2 inputs:st.connect = </Wood/Graph/Place.outputs:result>
        }
        def Shader "Place" {
            uniform token info:id = "UsdTransform2d"; float2 outputs:result
            float inputs:rotation = 90; float2 inputs:scale = (2, 1); float2 inputs:translation = (5, 0)
            float2 inputs:in.connect = </Wood/Graph/Uv.outputs:result>
        }
        def Shader "Uv" {
            uniform token info:id = "UsdPrimvarReader_float2"; float2 outputs:result
            string inputs:varname = "grain"
        }
    }
}
def Mesh "Plank" { rel material:binding = </Wood>; float2[] primvars:grain = [(1, 0)]; }
"#;

const ARM: &str = r#"
def SkelRoot "Arm" (apiSchemas = ["SkelBindingAPI"]) {
    rel skel:skeleton = </Arm/Bones>; rel skel:animationSource = </Arm/Move>
    def Skeleton "Bones" {
        uniform token[] joints = ["A", "A/B"]
        uniform matrix4d[] bindTransforms = [
            ((1,0,0,0),(0,1,0,0),(0,0,1,0),(0,0,0,1)), ((1,0,0,0),(0,1,0,0),(0,0,1,0),(0,1,0,1))]
    }
    def SkelAnimation "Move" {
        uniform token[] joints = ["A/B"]; quatf[] rotations = [(1, 0, 0, 0)]; half3[] scales = [(1, 1, 1)]
        float3[] translations.timeSamples = {0: [(0, 1, 0)], 4: [(4, 1, 0)]}
        uniform token[] blendShapes = ["flex"]; float[] blendShapeWeights = [0.5]
    }
    def Mesh "Skin" (apiSchemas = ["SkelBindingAPI"]) {
        point3f[] points = [(0, 2, 0)]; uniform token[] skel:joints = ["A/B"]
        int[] primvars:skel:jointIndices = [0]; float[] primvars:skel:jointWeights = [1]
        uniform token[] skel:blendShapes = ["flex"]; rel skel:blendShapeTargets = </Arm/Skin/Flex>
        def BlendShape "Flex" {
            uniform vector3f[] offsets = [(0, 0, 1)]
            uniform vector3f[] inbetweens:half = [(0, 0, 3)] (weight = 0.5)
        }
    }
}"#;

fn at(imported: &ImportedStage, path: &str) -> Entity {
    imported.entity(path).unwrap()
}

/// Returns what an export of `world` reads back as, having checked that it exports the same.
fn exported(world: &World) -> (World, ImportedStage) {
    let text = export_world_to_usd(world).unwrap();
    let read = import(&text);
    assert_eq!(export_world_to_usd(&read.0).unwrap(), text);
    read
}

fn wood() -> Session {
    let mut options = ImportOptions::default();
    options.images = true;
    Session::with(&[("root.usda", &layer(WOOD)), ("wood.png", "oak")], options)
}

#[test]
fn a_textured_material_is_seen_through_its_graph_and_survives_a_layer_and_a_package() {
    let session = wood();
    assert_eq!(causes(session.sync.source().report()), [""; 0]);
    let elsewhere = tempfile::tempdir().unwrap();
    for out in [session.file("a.usda"), elsewhere.path().join("b.usda"), session.file("c.usdz")] {
        assert!(
            export_world_to_file(&session.world, &out, &ExportOptions::default())
                .unwrap()
                .is_empty()
        );
        if out.ends_with("c.usdz") {
            fs::remove_file(session.file("wood.png")).unwrap();
        }
        let (mut world, mut options) = (World::new(), ImportOptions::default());
        options.images = true;
        let plank = at(&import_usd_into_world(&mut world, &out, &options).unwrap(), "/Plank");
        let surface = surface_of(&world, material_of(&world, plank).unwrap()).unwrap();
        let opacity = surface.connection(Input::Opacity).unwrap();
        let texture: &Texture = world.get(opacity.shader).unwrap();
        assert_eq!(
            (surface.roughness, opacity.channel, texture.wrap_s),
            (0.25, Channel::A, Wrap::Mirror)
        );
        assert_eq!(asset::<Image>(&world, texture.image.unwrap()).unwrap().0, b"oak");
        let (set, matrix) = uv_mapping(&world, texture);
        assert!(world.get::<UvSets>(plank).unwrap().sets.contains_key(set));
        assert!(matrix.transform_point2(Vec2::X.as_dvec2()).abs_diff_eq([5.0, 2.0].into(), 1e-9));
    }
    assert!(fs::read_to_string(session.file("a.usda")).unwrap().contains("@./wood.png@"));
    exported(&session.world);
}

#[test]
fn a_package_holds_shaders_only_in_node_graphs() {
    let nested = WOOD
        .replace("def NodeGraph", "def Scope")
        .replace("float outputs:alpha.connect = </Wood/Graph/Grain.outputs:a>", "")
        .replace("</Wood/Graph.outputs:alpha>", "</Wood/Graph/Grain.outputs:a>")
        .replace("Graph/Uv.outputs:result>\n        }", "Graph/Place/Uv.outputs:result>")
        .replace("\"grain\"\n        }", "\"grain\";};}; def Shader \"Uv_1\" {;}");
    let s = Session::new(&format!("{nested} def Scope \"Props\" {{;}}"));
    assert!(export_world_to_usd(&s.world).unwrap().contains("/Wood/Graph/Place/Uv."));
    export_world_to_file(&s.world, s.file("a.usdz"), &ExportOptions::default()).unwrap();

    let mut world = World::new();
    let read = import_usd_into_world(&mut world, s.file("a.usdz"), &s.options).unwrap();
    let types = ["/Wood/Graph", "/Props"].map(|it| read.stage().prim(it).unwrap().type_name());
    assert_eq!(types, ["NodeGraph", "Scope"]);
    let place = world.get::<UvTransform>(at(&read, "/Wood/Graph/Place")).unwrap();
    assert_eq!(place.coordinates, at(&read, "/Wood/Graph/Uv_2"));
    assert_eq!(name_of(&world, place.coordinates), "Uv");
}

#[test]
fn bindings_go_by_strength_purpose_and_collection() {
    let (world, imported) = import(&layer(
        r#"def Material "A" {}; def Material "B" {}
        def Xform "Plain" { rel material:binding = </A>; uniform token purpose = "guide"
            def Cube "Inherits" {}
            def Cube "Own" { rel material:binding = </B>; }
            def Cube "Lost" { rel material:binding = </Nowhere>; }
            def Cube "Final" { rel material:binding:full = </B>; }
        }
        def Xform "Strong" { rel material:binding = </A> (bindMaterialAs = "strongerThanDescendants")
            def Cube "Own" { rel material:binding = </B>; }
            def Cube "Preview" { rel material:binding:preview = </B>; }
        }
        def Xform "Set" (apiSchemas = ["CollectionAPI:some"]) { rel material:binding = </A>
            rel material:binding:collection:some = [</Set.collection:some>, </B>]
            rel collection:some:includes = </Set>; rel collection:some:excludes = </Set/Out>
            def Cube "In" {}; def Cube "Out" {}
        }"#,
    ));
    let paths =
        "Plain/Inherits Plain/Own Plain/Lost Plain/Final Strong/Own Strong/Preview Set/In Set/Out";
    let again = exported(&world);
    for (world, imported) in [(world, imported), again] {
        let bound = |path| material_of(&world, at(&imported, &format!("/{path}")));
        let names = paths.split(' ').map(|it| bound(it).map_or("-", |it| name_of(&world, it)));
        assert_eq!(String::from_iter(names), "AB-AABBA");
        assert_eq!(purpose_of(&world, at(&imported, "/Plain/Own")), Purpose::Guide);
    }
}

#[test]
fn what_is_broken_is_noted_by_its_prim_and_the_rest_loads() {
    let looped = WOOD.replace("</Wood/Graph/Uv.outputs", "</Wood/Graph/Place.outputs");
    let (world, imported) =
        import(&layer(&(looped + &ARM.replace("Indices = [0]", "Indices = [7]"))));
    let notes = Vec::from_iter(imported.report().notes().iter().map(ToString::to_string));
    let wanted = [
        "/Wood/Graph/Grain: its image is not found",
        "/Wood/Graph/Grain (and 1 more): its shader graph has a loop",
        "/Arm/Skin: a joint index is out of range",
    ];
    assert!(
        notes.len() == 3 && notes.iter().zip(wanted).all(|(a, b)| a.starts_with(b)),
        "{notes:?}"
    );
    assert_eq!(surface_of(&world, at(&imported, "/Wood")).unwrap().roughness, 0.25);
}

#[test]
fn a_blend_shape_that_does_not_fit_its_mesh_is_noted() {
    for misfit in
        ["offsets = [(0, 0, 1), (0, 0, 1)]", "offsets = [(0, 0, 1)]; int[] pointIndices = [1]"]
    {
        let (_, imported) = import(&layer(&ARM.replace("offsets = [(0, 0, 1)]", misfit)));
        let [note] = imported.report().notes() else { panic!("{misfit}") };
        assert!(note.to_string().starts_with("/Arm/Skin/Flex: does not fit"), "{note}");
    }
}

#[test]
fn a_skin_is_posed_by_time_with_or_without_joints_and_exports_posed() {
    for joints in [false, true] {
        let mut options = ImportOptions::default();
        options.joints = joints;
        let (mut world, mut imported) = import_with(&layer(ARM), &options);
        imported.set_time(&mut world, 1.0).unwrap();
        let elbow = world.get(at(&imported, "/Arm/Bones")).map(|it: &Joints| it.entities[1]);
        let place = elbow.and_then(|it| world.get(it)).map(|it: &Transform| it.translation);
        assert_eq!(place, joints.then_some(Vec3::new(1.0, 1.0, 0.0)));
        let again = exported(&world);
        for (world, imported) in [(world, imported), again] {
            assert_near(
                posed_points(&world, at(&imported, "/Arm/Skin")).unwrap().0[0],
                [1.0, 2.0, 3.0],
            );
        }
    }
}

const MOVING: &str = r#"
def Mesh "Wave" { point3f[] points.timeSamples = {0: [(0, 0, 0)], 8: [(8, 0, 0)]}; }
def Camera "Zoom" { float focalLength.timeSamples = {0: 10, 8: 18}; }
def SphereLight "Lamp" { float inputs:intensity.timeSamples = {0: 0, 8: 8}; }
def PointInstancer "Crowd" {
    rel prototypes = </Crowd/One>; int[] protoIndices.timeSamples = {0: [0], 2: [0, 0, 0], 4: [0, 0]}
    def Cube "One" {}
}"#;

#[test]
fn time_moves_points_lenses_lights_and_instance_counts_and_keeps_no_past_frame() {
    let mut options = ImportOptions::default();
    options.point_instances = true;
    let (mut world, mut imported) = import_with(&layer(MOVING), &options);
    let [wave, zoom, lamp, crowd, one] =
        ["/Wave", "/Zoom", "/Lamp", "/Crowd", "/Crowd/One"].map(|path| at(&imported, path));
    for (time, count) in [(1.0, 1), (2.0, 3), (4.0, 2)] {
        imported.set_time(&mut world, time.into()).unwrap();
        assert_eq!(geometry_of(&world, wave).unwrap().points, [Vec3::X * time]);
        assert_eq!(world.get::<Camera>(zoom).unwrap().focal_length, 10.0 + time);
        assert_eq!(world.get::<Light>(lamp).unwrap().intensity, time);
        let instances =
            children_all(&world, crowd).into_iter().filter_map(|it| world.get::<Instance>(it));
        assert!(instances.eq(&vec![Instance { prototype: one }; count]));
        assert_eq!(world.resource::<GeometryTable>().unwrap().len(), 1);
        assert_eq!(world.resource::<Assets<Instances>>().unwrap().len(), 1);
    }
    assert!(export_world_to_usd(&exported(&world).0).unwrap().contains("protoIndices = [0, 0]"));
}

#[test]
fn playing_is_no_edit_and_an_edit_outlasts_it() {
    let mut session = Session::new(&format!("{MOVING}{ARM}"));
    let untouched = session.text();
    session.sync.set_time(&mut session.world, 2.0).unwrap();
    assert_eq!(session.text(), untouched);

    let (lamp, pose) = (session.at("/Lamp"), session.at("/Arm/Move"));
    session.world.get_mut::<Light>(lamp).unwrap().intensity = 3.0;
    session.world.get_mut::<SkeletonPose>(pose).unwrap().translations[0].x = 9.0;
    for time in [3.0, 4.0] {
        session.sync.set_time(&mut session.world, time).unwrap();
    }
    assert_eq!(session.world.get::<Light>(lamp).unwrap().intensity, 3.0);
    let (world, imported) = session.round_trip();
    assert_near(posed_points(&world, at(&imported, "/Arm/Skin")).unwrap().0[0], [9.0, 2.0, 3.0]);
}

#[test]
fn edits_to_a_look_reach_the_override_layer_and_outlast_a_reload() {
    let mut session = wood();
    let (shader, plank) = (session.at("/Wood/Surface"), session.at("/Plank"));
    let surface = session.world.get_mut::<PreviewSurface>(shader).unwrap();
    (surface.roughness, surface.connections) = (0.75, Vec::new());
    let mut red = PreviewSurface::default();
    red.diffuse_color = Vec3::X;
    let material = spawn_material(&mut session.world, "Red", red.clone());
    session.world.insert(plank, MaterialBinding { material }).unwrap();
    session.world.insert(plank, Purpose::Proxy).unwrap();

    session.rewrite(&WOOD.replace("mirror", "clamp"));
    assert!(session.sync.sync_stage_to_world(&mut session.world).unwrap().report.is_empty());
    assert_eq!(
        session.world.get::<Texture>(session.at("/Wood/Graph/Grain")).unwrap().wrap_s,
        Wrap::Clamp
    );
    assert!(!session.text().contains("Grain"));

    let (world, imported) = session.round_trip();
    let (plank, wood) = (at(&imported, "/Plank"), at(&imported, "/Wood"));
    assert_eq!(surface_of(&world, material_of(&world, plank).unwrap()), Some(&red));
    assert_eq!(surface_of(&world, wood), session.world.get(shader));
    assert_eq!(purpose_of(&world, plank), Purpose::Proxy);
}

/// Returns the centre of each draw.
fn centres(world: &mut World) -> Vec<Vec3> {
    let mut list = DrawList::new();
    update_globals(world);
    list.update(world);
    list.iter().map(|(_, it)| (it.bounds.min + it.bounds.max) / 2.0).collect()
}

fn with_abstract() -> ImportOptions {
    let mut options = ImportOptions::default();
    options.abstract_prims = true;
    options
}

#[test]
fn a_prototype_is_drawn_and_exported_in_its_size_wherever_it_lies() {
    for specifier in ["def", "over", "class"] {
        let text = format!(
            r#"#usda 1.0
            (metersPerUnit = 0.5; upAxis = "Z")
            def PointInstancer "Crowd" {{
                rel prototypes = </Kit/One>; int[] protoIndices = [0]
                point3f[] positions = [(8, 0, 0)]; float3[] scales = [(1, 1, 3)]
            }}
            {specifier} Scope "Kit" {{
                rel material:binding = </Kit/Red>; def Material "Red" {{}}; def Cube "Unused" {{}}
                def Cube "One" {{
                    double3 xformOp:translate = (0, 0, 2); uniform token[] xformOpOrder = ["xformOp:translate"]
                }}
            }}"#
        );
        let (world, imported) = import_with(&text.replace(';', "\n"), &with_abstract());
        let mut worlds = Vec::new();
        for units in [imported.units(), Default::default()] {
            let (mut options, mut text) = (ExportOptions::default(), Vec::new());
            options.units = units;
            assert!(export_world_to_writer(&world, &mut text, &options).unwrap().is_empty());
            let text = String::from_utf8(text).unwrap();
            assert!(text.contains(&format!("{specifier} Scope \"Kit\"")), "{text}");
            worlds.push(import_with(&text, &with_abstract()).0);
        }
        for mut world in worlds.into_iter().chain([world]) {
            let centres = centres(&mut world);
            assert_eq!(centres.len(), if specifier == "def" { 3 } else { 1 });
            assert_near(*centres.iter().find(|it| it.x > 1.0).unwrap(), [4.0, 3.0, 0.0]);
            let prototype = world.query::<&Instancer>().next().unwrap().1.prototypes[0];
            assert_eq!(name_of(&world, material_of(&world, prototype).unwrap()), "Red");
        }
    }
}

#[test]
fn a_material_in_a_class_is_noted_or_else_follows_a_reload_and_is_no_edit() {
    let source = WOOD.replace("</Wood", "</Kit/Wood").replace("def Mesh", "}; def Mesh");
    let source = format!("class \"Kit\" {{{source}");
    let notes = import(&layer(&source)).1.report().notes()[0].to_string();
    assert_eq!(notes, "/Plank: names a prim in a class or an over, which is left out");

    let mut session = Session::with(&[("root.usda", &layer(&source))], with_abstract());
    let (untouched, count) = (session.text(), session.world.entities().len());
    let wood = material_of(&session.world, session.at("/Plank")).unwrap();
    session.rewrite(&source.replace("0.25", "0.75"));
    session.sync.sync_stage_to_world(&mut session.world).unwrap();
    assert_eq!(surface_of(&session.world, wood).unwrap().roughness, 0.75);
    assert_eq!((session.text(), session.world.entities().len()), (untouched, count));
    session.rewrite(r#"def Mesh "Plank" {}"#);
    session.sync.sync_stage_to_world(&mut session.world).unwrap();
    assert_eq!(session.world.entities().len(), 1);
}

#[test]
fn udim_tiles_are_loaded_and_exported_and_no_folder_of_this_machine_is_state() {
    let mut options = ImportOptions::default();
    options.images = true;
    let text = layer(&WOOD.replace("wood.png", "wood.<UDIM>.png"));
    let files = [("root.usda", &*text), ("wood.1001.png", "oak"), ("wood.1012.png", "ash")];
    let [mut session, mut twin] = [(); 2].map(|()| Session::with(&files, options.clone()));
    for it in [&mut session, &mut twin] {
        assert!(it.sync.source().report().is_empty());
        hierarchy::register_components(&mut it.world).unwrap();
    }
    assert_eq!(session.world.digest(), twin.world.digest());

    for out in [twin.file("a.usda"), twin.file("b.usdz")] {
        let report = export_world_to_file(&session.world, &out, &ExportOptions::default());
        assert!(report.unwrap().is_empty());
        let mut world = World::new();
        world.insert_resource(ImageFolder(twin.file("further/down")));
        let imported = import_usd_into_world(&mut world, &out, &options).unwrap();
        let texture: &Texture = world.get(at(&imported, "/Wood/Graph/Grain")).unwrap();
        let tiles =
            texture.tiles.iter().map(|(&n, &id)| (n, &*asset::<Image>(&world, id).unwrap().0));
        assert!(tiles.eq([(1001, &b"oak"[..]), (1012, b"ash")]));
        assert!(texture.file.starts_with("../../"), "{}", texture.file);
        let whole =
            [session.file("wood.<UDIM>.png"), twin.file("b.usdz[textures/0_wood.<UDIM>.png]")];
        assert!(whole.contains(&texture.path(&world)));
    }
}

#[test]
fn a_collection_by_expression_binds_what_pixar_does() {
    for (expression, bound) in [
        ("/Set//A*", "A1 A2"),
        ("A1", "A1"),
        (".//A?", "A1 A2"),
        ("/Set/G", ""),
        ("/Set/*", "A1 B"),
        ("//A* - /Set/G//", "A1"),
        ("~/Set/G//", "A1 B"),
        ("/Set/A[1-2] /Set/B & /Set/B", "B"),
        ("/Set/A1 + (/Set/B & /Set/B)", "A1 B"),
        ("/Set/B + /Set/A1 - /Set/B", "A1"),
        ("//{isa:Cube}", "noted"),
    ] {
        let (world, imported) = import(&layer(&format!(
            r#"def "Set" (apiSchemas = ["CollectionAPI:c"]) {{
                uniform pathExpression collection:c:membershipExpression = "{expression}"
                rel material:binding:collection:c = [</Set.collection:c>, </Set/M>]; def Material "M" {{}}
                def Cube "A1" {{}}; def Cube "B" {{}}; def "G" {{ def Cube "A2" {{}}; def Cube "C" {{}};}}
            }}
            def "Copy" (references = </Set>) {{}}"#
        )));
        let cubes = ["A1", "B", "G/A2", "G/C"].map(|it| at(&imported, &format!("/Set/{it}")));
        let found = cubes.into_iter().filter(|&it| material_of(&world, it).is_some());
        let found = found
            .map(|it| name_of(&world, it))
            .chain((!imported.report().is_empty()).then_some("noted"));
        assert_eq!(Vec::from_iter(found).join(" "), bound, "{expression}");
        let in_copy = material_of(&world, at(&imported, "/Copy/A1"));
        assert_eq!(in_copy.is_some(), bound.contains("A1"), "{expression}");
    }
}

#[test]
fn velocities_move_instances_as_in_pixar_and_are_exported() {
    let (mut world, mut imported) = import(&layer(
        r#"def PointInstancer "P" {
            rel prototypes = </P/C>; int[] protoIndices = [0]; def Cube "C" {}
            point3f[] positions.timeSamples = {2: [(0, 0, 0)], 10: [(0, 8, 0)]}
            vector3f[] velocities.timeSamples = {2: [(24, 0, 0)], 10: [(48, 0, 0)]}
            vector3f[] accelerations.timeSamples = {2: [(0, 0, 576)], 10: [(0, 0, 0)]}
            quath[] orientations.timeSamples = {2: [(0.7071, 0.7071, 0, 0)], 10: [(1, 0, 0, 0)]}
            vector3f[] angularVelocities.timeSamples = {2: [(0, 0, 1080)], 10: [(0, 0, 0)]}
        }"#,
    ));
    for (time, position, x_axis, velocity) in [
        (0.0, [-2.0, 0.0, 2.0], [0.0, -1.0, 0.0], [24.0, 0.0, -48.0]),
        (4.0, [2.0, 0.0, 2.0], [0.0, 1.0, 0.0], [24.0, 0.0, 48.0]),
        (12.0, [4.0, 8.0, 0.0], [1.0, 0.0, 0.0], [48.0, 0.0, 0.0]),
    ] {
        imported.set_time(&mut world, time).unwrap();
        let (world, imported) = exported(&world);
        let instancer: &Instancer = world.get(at(&imported, "/P")).unwrap();
        let instances = asset::<Instances>(&world, instancer.instances).unwrap();
        assert_near(instances.positions[0], position);
        assert_near(instances.matrix(0).as_mat4().x_axis.truncate(), x_axis);
        assert_near(instances.velocities[0], velocity);
    }
}

#[test]
fn a_new_binding_wins_in_the_layer_or_is_noted() {
    let mut session = Session::new(
        r#"def Material "A" {}; def Material "B" {}
        def "Strong" {
            rel material:binding = </A> (bindMaterialAs = "strongerThanDescendants")
            def Cube "Wins" {}; def Xform "Group" { def Cube "Loses" {};}
        }
        def "Stronger" {
            rel material:binding:preview = </A> (bindMaterialAs = "strongerThanDescendants")
            def Cube "Loses" {}
        }"#,
    );
    let material = session.at("/B");
    for (path, drawn) in [
        ("/Strong/Wins", "/Strong/Wins"),
        ("/Strong/Group", "/Strong/Group/Loses"),
        ("/Stronger/Loses", "/Stronger/Loses"),
    ] {
        session.world.insert(session.at(path), MaterialBinding { material }).unwrap();
        let report = session.sync.sync_world_to_stage(&session.world).unwrap().report;
        let (world, imported) = session.round_trip();
        let wins = material_of(&world, at(&imported, drawn)) == imported.entity("/B");
        assert_eq!((wins, report.is_empty()), (path.ends_with("Wins"), wins), "{path}");
    }
}

#[test]
fn a_reload_and_playing_merge_a_look_field_by_field() {
    let source = |fields: &str| {
        format!(
            r#"def Shader "S" {{
                uniform token info:id = "UsdPreviewSurface"; {fields}
                float inputs:opacity.timeSamples = {{0: 0, 8: 1}}
            }}"#
        )
    };
    let mut session = Session::new(&source(""));
    let shader = session.at("/S");
    session.world.get_mut::<PreviewSurface>(shader).unwrap().roughness = 0.125;
    session.sync.set_time(&mut session.world, 4.0).unwrap();
    for (fields, metallic, notes) in [
        ("float inputs:metallic = 1", 1.0, 0),
        ("float inputs:metallic = 0.5; float inputs:roughness = 1", 0.5, 1),
    ] {
        session.rewrite(&source(fields));
        let report = session.sync.sync_stage_to_world(&mut session.world).unwrap().report;
        let it: &PreviewSurface = session.world.get(shader).unwrap();
        assert_eq!((it.roughness, it.metallic, it.opacity), (0.125, metallic, 0.5));
        assert_eq!(report.notes().len(), notes);
        assert!(!session.text().contains("metallic") && !session.text().contains("opacity"));
    }
}

#[test]
fn an_imported_look_is_cloned_and_undone_whole() {
    let source = format!("def Xform \"All\" {{{WOOD}{ARM};}}").replace("</", "</All/");
    let mut options = ImportOptions::default();
    options.images = true;
    let mut session =
        Session::with(&[("root.usda", &layer(&source)), ("wood.png", "oak")], options);
    let (all, world) = (session.at("/All"), &mut session.world);
    hierarchy::register_components(world).unwrap();
    let text = export_world_to_usd(world).unwrap();
    let mut history = History::new(world);

    let copy = clone_subtree(world, all).unwrap();
    despawn_recursive(world, all);
    history.commit(world, "Replace").unwrap();
    // Had the copy named anything in the original, that would be missing now.
    assert_eq!(export_world_to_usd(world).unwrap(), text);
    despawn_recursive(world, copy);
    history.commit(world, "Delete").unwrap();
    assert!(world.collect_assets().unwrap() >= 5);
    for _ in 0..2 {
        history.undo(world).unwrap();
        assert_eq!(export_world_to_usd(world).unwrap(), text);
    }
    assert_eq!(world.resource::<Assets<Image>>().unwrap().len(), 1);
}

#[test]
fn a_duplicate_keeps_its_connections_when_its_original_is_rewired() {
    let mut session = wood();
    let [material, shader] = ["/Wood", "/Wood/Surface"].map(|it| session.at(it));
    clone_subtree(&mut session.world, material).unwrap();
    let surface = session.world.get_mut::<PreviewSurface>(shader).unwrap();
    (surface.connections[0].input, surface.roughness) = (Input::Metallic, 1.0);
    let (world, imported) = session.round_trip();
    for (path, input, roughness) in
        [("/Wood", Input::Metallic, 1.0), ("/Wood_1", Input::Opacity, 0.25)]
    {
        let surface = surface_of(&world, at(&imported, path)).unwrap();
        let fed = Vec::from_iter(surface.connections.iter().map(|it| (it.input, it.shader)));
        assert_eq!(fed, [(input, at(&imported, &format!("{path}/Graph/Grain")))]);
        assert_eq!(surface.roughness, roughness);
    }
}

#[test]
fn a_duplicate_keeps_its_image_in_a_layer_of_another_folder() {
    let mut session = wood();
    let [material, grain] = ["/Wood", "/Wood/Graph/Grain"].map(|it| session.at(it));
    clone_subtree(&mut session.world, material).unwrap();
    session.world.get_mut::<Texture>(grain).unwrap().file = "pine.png".into();
    fs::create_dir(session.file("out")).unwrap();
    let (file, mut world) = (session.file("out/edits.usda"), World::new());
    session.sync.sync_world_to_stage(&session.world).unwrap();
    session.sync.save(&file).unwrap();
    let imported = import_usd_into_world(&mut world, file, &session.options).unwrap();
    let texture: &Texture = world.get(at(&imported, "/Wood_1/Graph/Grain")).unwrap();
    assert_eq!(fs::read(texture.path(&world)).unwrap(), b"oak");
}
