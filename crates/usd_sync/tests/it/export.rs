use hierarchy::glam::Vec3;
use hierarchy::{Parent, Shear, Transform, Transient, World, set_parent_local, spawn_named};
use usd_sync::{
    ExportError, ExportOptions, Units, export_world_to_file, export_world_to_usd,
    export_world_to_writer,
};

use crate::random_edit::random_edit;
use crate::support::{Session, assert_same_scene, import, names};

/// Returns the world that the export reads back as, which must export as the same bytes.
#[track_caller]
fn round_trip(world: &World) -> World {
    let text = export_world_to_usd(world).unwrap();
    let (read, imported) = import(&text);
    assert!(imported.report().is_empty() && imported.left_out().is_empty(), "{text}");
    assert_eq!(export_world_to_usd(&read).unwrap(), text);
    read
}

fn export_in(world: &World, units: Units) -> String {
    let (mut options, mut text) = (ExportOptions::default(), Vec::new());
    options.units = units;
    export_world_to_writer(world, &mut text, &options).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn only_a_unit_that_can_be_divided_by_is_made_and_it_reads_back() {
    for unusable in [0.0, 1e-320, f64::INFINITY, f64::NAN] {
        assert_eq!(Units::new(unusable, false), None);
    }
    let inches = Units::new(0.0254, true).unwrap();
    assert_eq!(import(&export_in(&World::new(), inches)).1.units(), inches);
}

#[test]
fn any_names_give_legal_unique_prims_and_come_back() {
    let given = [
        "Wheel 1",
        "1st",
        "a.b",
        "\"",
        "",
        "twin",
        "twin",
        "twin_1",
        "Wheel_1",
        "",
        "立方体",
        "🚗",
        "\u{a7cb}",
        "a\\\"\n}\0\u{7f}1",
        "\u{301}a",
    ];
    let mut world = World::new();
    given.iter().for_each(|name| _ = spawn_named(&mut world, name));
    assert_eq!(names(&round_trip(&world)), given);

    let prims: Vec<_> = usd_sync::outline(&world).map(|entry| entry.name).collect();
    let first = ["Wheel_1_1", "_1st", "a_b", "_", "__1", "twin", "twin_2", "twin_1", "Wheel_1"];
    assert_eq!(prims[..first.len()], first);
}

#[test]
fn a_prim_renamed_elsewhere_keeps_its_new_name() {
    let mut world = World::new();
    spawn_named(&mut world, "Wheel 1");
    let text = export_world_to_usd(&world).unwrap().replace("Wheel_1", "Tyre");
    assert_eq!(names(&import(&text).0), ["Tyre"]);
}

#[test]
fn edited_scenes_survive_an_export() {
    for seed in 0..40 {
        let (mut world, mut rng) = (Session::workshop().world, fastrand::Rng::with_seed(seed));
        (0..seed).for_each(|_| random_edit(&mut world, &mut rng));
        assert_same_scene(&world, &round_trip(&world));
    }
}

#[test]
fn transforms_keep_their_bits() {
    let mut rng = fastrand::Rng::with_seed(3);
    let odd = [f32::NAN, f32::INFINITY, f32::MAX, 1e-45, 7.038_531e-26, 0.0, 1.0, 720.5];
    let mut vector = || {
        Vec3::from_array([(); 3].map(|()| match f32::from_bits(rng.u32(..)) {
            any if any.is_finite() && rng.bool() => any,
            _ => odd[rng.usize(..odd.len())],
        }))
    };
    let mut world = World::new();
    for _ in 0..300 {
        let (entity, [xy, xz, yz]) = (spawn_named(&mut world, "A"), vector().to_array());
        let transform = Transform { translation: vector(), rotation: vector(), scale: vector() };
        world.insert(entity, transform).unwrap();
        world.insert(entity, Shear { xy, xz, yz: if yz == 0.0 { 0.5 } else { yz } }).unwrap();
    }
    let all =
        |world: &World| format!("{:?}", Vec::from_iter(world.query::<(&Transform, &Shear)>()));
    assert!(all(&round_trip(&world)) == all(&world));
}

#[test]
fn an_export_in_the_stages_units_keeps_what_they_measure() {
    let (mut world, imported) = import(
        r#"#usda 1.0
        (metersPerUnit = 0.0254; upAxis = "Z")
        def Scope "Rig" {
            def Camera "Eye" {
                float2 clippingRange = (40, 300)
                double3 xformOp:translate = (3, 5, 7)
                token[] xformOpOrder = ["xformOp:translate"]
                def RectLight "Flash" { bool inputs:normalize = 1; }
            }
        }
        def DistantLight "Sun" { bool inputs:normalize = 1; }"#,
    );
    let report = imported.unit_dependent();
    let subjects = Vec::from_iter(report.notes().iter().map(|it| (&*it.subject, it.count)));
    assert_eq!(subjects, [("/Rig/Eye", 1), ("/Rig/Eye/Flash", 1)]);
    let text = export_in(&world, imported.units());
    assert!(text.contains("metersPerUnit = 0.0254") && text.contains(r#"upAxis = "Z""#), "{text}");
    assert!(text.contains("translate = (3, 5, 7)") && text.contains("(40, 300)"), "{text}");
    assert_eq!(text.matches("xformOp:").count(), 2, "{text}");

    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..40 {
        random_edit(&mut world, &mut rng);
        assert_same_scene(&world, &import(&export_in(&world, imported.units())).0);
    }
    assert!(import(&export_world_to_usd(&world).unwrap()).1.unit_dependent().is_empty());
}

#[test]
fn transient_subtrees_stay_out() {
    let mut world = World::new();
    let [_, gizmo, handle] = ["Kept", "Gizmo", "Handle"].map(|name| spawn_named(&mut world, name));
    world.insert(gizmo, Transient).unwrap();
    set_parent_local(&mut world, handle, Some(gizmo));
    assert_eq!(names(&round_trip(&world)), ["Kept"]);
}

#[test]
fn a_loop_is_refused_and_the_file_is_untouched() {
    let (folder, mut world) = (tempfile::tempdir().unwrap(), World::new());
    let (file, a) = (folder.path().join("out.usda"), spawn_named(&mut world, "A"));
    std::fs::write(&file, "before").unwrap();
    world.insert(a, Parent(a)).unwrap();
    let error = export_world_to_file(&world, &file, &ExportOptions::default()).unwrap_err();
    assert!(matches!(error, ExportError::Loop(entity) if entity == a));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "before");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_deep_chain_takes_no_stack_and_linear_space() {
    let export = || {
        let (mut world, mut parent) = (World::new(), None);
        for _ in 0..20_000 {
            let link = spawn_named(&mut world, "Link");
            set_parent_local(&mut world, link, parent.replace(link));
        }
        let mut text = Vec::new();
        let report = export_world_to_writer(&world, &mut text, &Default::default()).unwrap();
        assert!(report.notes()[0].cause.contains("prim_nesting"));
        assert!(text.len() < 20_000 * 250 && text.ends_with(b"\n}\n"));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(export).unwrap().join().unwrap();
}
