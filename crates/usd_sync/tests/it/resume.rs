use std::fs;

use hierarchy::glam::Vec3;
use hierarchy::{Keep, Name, Shape, Transform, Visibility, World, reparent};
use usd_sync::{SyncError, UsdSyncService};

use crate::random_edit::{edit_in_a_round, random_choice, random_edit};
use crate::support::{Session, names, seeds};

/// Goes on with `text` as the override layer.
fn resume(s: &mut Session, text: &str) {
    fs::write(s.file("edits.usda"), text).unwrap();
    s.world = World::new();
    let file = s.file("edits.usda");
    s.sync = UsdSyncService::resume(&mut s.world, file, &s.options).unwrap();
}

#[test]
fn two_hundred_sittings_leave_one_layer_of_steady_size() {
    let (mut s, mut sizes) = (Session::showroom(), Vec::new());
    for sitting in 0..200 {
        edit_in_a_round(&mut s.world, &s.sync, sitting);
        let text = s.sit_again();
        assert_eq!(s.sync.source().stage().files().len(), 2);
        sizes.push(text.lines().count());
    }
    assert!(sizes[100..].iter().max() <= sizes[..20].iter().max(), "{sizes:?}");
}

#[test]
fn any_edits_survive_any_number_of_sittings() {
    let mut saves = 0;
    for seed in seeds(24) {
        let mut s = if seed % 2 == 0 { Session::showroom() } else { Session::workshop() };
        let (mut rng, table) = (fastrand::Rng::with_seed(seed), s.file("table.usda"));
        for sitting in 0..6 {
            for _ in 0..5 {
                match rng.u8(..3) {
                    0 => random_choice(&mut s.world, &mut s.sync, &table, &mut rng),
                    _ => random_edit(&mut s.world, &mut rng),
                }
            }
            s.sync.sync_world_to_stage(&s.world).unwrap();
            if let Err(error) = s.sync.override_layer(s.file("edits.usda")) {
                assert!(matches!(error, SyncError::Refused { .. }), "{seed}: {error}");
                break;
            }
            println!("seed {seed}, sitting {sitting}");
            s.sit_again();
            saves += 1;
        }
    }
    assert!(saves > 100, "only {saves} were not refused");
}

#[test]
fn what_another_tool_added_survives_as_it_is_spelt() {
    let foreign = [
        "# Checked by Ada.",
        "customLayerData = {string tool = \"other\"}",
        "customData = {int rank = 3}",
        "custom float wear.timeSamples = {1: 0.5, 2: 0.25}",
        "doc = \"In metres <not a path> @nor an asset@\"",
        "variantSet \"paint\" = { \"red\" { custom int coats = 2 } }",
        "custom int[] marks = edit [append 3]",
    ];
    let [comment, layer_data, data, samples, doc, variants, edit] = foreign;
    let text = format!(
        "#usda 1.2\n(\n{layer_data}\nsubLayers = [@./root.usda@]\n)\n{comment}\nover \"Room\" {{\n\
         over \"Ball\" ({data}) {{\n double radius = 3 ({doc})\n rel friend = <../Note>\n }}\n\
         def Xform \"Note\" (variantSets = \"paint\") {{\n{samples}\n{variants}\n{edit}\n}}\n\
         def \"Off\" (active = false) {{}}\n}}\nclass \"Spare\" {{}}\n"
    );
    let mut s = Session::showroom();
    resume(&mut s, &text);
    let (ball, note) = (s.at("/Room/Ball"), s.at("/Room/Note"));
    let shape = s.world.get_mut::<Shape>(ball).unwrap();
    (shape.radius, shape.radius_top) = (5.0, 5.0);
    reparent(&mut s.world, note, None, Keep::WorldWithShear).unwrap();
    s.sync.sync_world_to_stage(&s.world).unwrap();
    s.sync.save(s.file("edits.usda")).unwrap();
    let saved = fs::read_to_string(s.file("edits.usda")).unwrap();
    let kept =
        ["#usda 1.2", "radius = 5", "rel friend = </Note>", "def \"Off\"", "class \"Spare\""];
    for part in foreign.into_iter().chain(kept) {
        assert_eq!(saved.matches(part).count(), 1, "{part} in {saved}");
    }
}

#[test]
fn a_layer_that_changed_since_it_was_resumed_is_not_saved_over() {
    let mut s = Session::showroom();
    let theirs = s.sit_again() + "def \"Theirs\" {}\n";
    s.sync.save(s.file("edits.usda")).unwrap();
    fs::write(s.file("edits.usda"), &theirs).unwrap();
    let error = s.sync.save(s.file("edits.usda")).unwrap_err().to_string();
    assert!(error.contains("edits.usda: it has changed"), "{error}");
    assert_eq!(fs::read_to_string(s.file("edits.usda")).unwrap(), theirs);

    assert!(s.sync.save(s.file("root.usda")).is_err());
    let error = UsdSyncService::resume(&mut World::new(), s.file("root.usda"), &s.options);
    assert!(error.unwrap_err().to_string().contains("not an override layer"));
}

#[test]
fn an_editor_spares_what_another_tool_added_to_any_layer_that_it_saved() {
    for is_resumed in [false, true] {
        let mut s = Session::showroom();
        if is_resumed {
            s.sit_again();
        }
        let file = s.file("other.usda");
        let editor = usd_sync::Editor::new(&mut s.world, s.sync);
        (0..2).for_each(|_| editor.sync().save(&file).unwrap());
        let theirs = fs::read_to_string(&file).unwrap() + "def \"Theirs\" {}\n";
        fs::write(&file, &theirs).unwrap();
        let error = editor.sync().save(&file).unwrap_err().to_string();
        assert!(error.contains("other.usda: it has changed"), "{error}");
        assert_eq!(fs::read_to_string(&file).unwrap(), theirs);
    }
}

#[test]
fn a_resumed_layer_saved_in_another_folder_finds_its_files() {
    let mut s = Session::showroom();
    let (ball, table) = (s.at("/Room/Ball"), s.file("table.usda"));
    s.sync.add_reference(&mut s.world, ball, table, None).unwrap();
    s.sit_again();
    fs::create_dir(s.file("sub")).unwrap();
    s.sync.save(s.file("sub/copy.usda")).unwrap();
    let mut world = World::new();
    let sync = UsdSyncService::resume(&mut world, s.file("sub/copy.usda"), &s.options).unwrap();
    assert_eq!((sync.source().stage().warnings(), names(&world)), (&[][..], names(&s.world)));
}

#[test]
fn a_layer_of_version_1_is_resumed() {
    let source = ("orrery.usda", include_str!("../fixtures/v1/orrery.usda"));
    let mut s = Session::with(&[source], Default::default());
    resume(&mut s, include_str!("../fixtures/v1/edits.usda"));
    s.sit_again();
    let (planet, key) = (s.at("/Orrery/InnerArm/Red_planet"), s.at("/Key"));
    s.world.insert(planet, Name::new("Planet")).unwrap();
    s.world.insert(key, Visibility::HIDDEN).unwrap();
    let moon = s.at("/Orrery/OuterArm/Planet/MoonArm");
    s.world.get_mut::<Transform>(moon).unwrap().translation += Vec3::Y;
    s.sync.set_time(&mut s.world, 30.0).unwrap();
    let text = s.sit_again();
    assert!(s.sync.source().entity("/Orrery/InnerArm/Planet/Flag").is_some());
    assert!(!text.contains("Red_planet"), "{text}");
}
