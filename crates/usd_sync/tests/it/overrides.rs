use std::fs;

use hierarchy::glam::Vec3;
use hierarchy::{
    Light, Name, Parent, Transform, Visibility, World, despawn_recursive, set_parent,
    set_parent_local, set_world_position, spawn_named, world_position,
};
use usd_sync::usd_stage::{Path, VariantSelection};
use usd_sync::{ImportOptions, ImportedStage, SyncError, UsdSyncService};

use crate::random_edit::random_edit;
use crate::support::{Session, assert_near, assert_refused, layer};

fn targets(read: &ImportedStage, path: &str, name: &str) -> Vec<String> {
    read.stage().prim(path).unwrap().targets(name).iter().map(ToString::to_string).collect()
}

#[test]
fn random_edits_read_back_as_the_world() {
    let mut confirmed = 0;
    for seed in 0..150 {
        let (mut s, mut rng) = (Session::workshop(), fastrand::Rng::with_seed(seed));
        for _ in 0..=seed % 25 {
            random_edit(&mut s.world, &mut rng);
            match rng.u8(..12) {
                0 => _ = s.sync.set_time(&mut s.world, rng.f64() * 20.0).unwrap(),
                1 => assert_eq!(s.sync.sync_stage_to_world(&mut s.world).unwrap().changed, 0),
                2..=5 => _ = s.sync.sync_world_to_stage(&s.world).unwrap(),
                _ => {}
            }
        }
        s.sync.set_time(&mut s.world, 13.0).unwrap();
        if s.sync.override_layer("edits.usda").is_ok() {
            s.round_trip();
            confirmed += 1;
        }
    }
    assert!(confirmed > 130, "only {confirmed} were not refused");
}

#[test]
fn only_what_changed_is_authored() {
    let mut s = Session::workshop();
    let (unedited, window) = (s.text(), s.at("/Fittings/Window"));
    assert!(!unedited.contains("over \""));
    s.sync.set_time(&mut s.world, 9.0).unwrap();
    s.world.get_mut::<Light>(window).unwrap().intensity = 7.0;
    assert_eq!(s.sync.sync_world_to_stage(&s.world).unwrap().changed, 1);
    let text = s.text();
    let added: Vec<_> = text[unedited.len()..].split_whitespace().collect();
    assert_eq!(
        added.join(" "),
        r#"over "Fittings" { over "Window" { float inputs:intensity = 7 } }"#
    );

    s.world.get_mut::<Light>(window).unwrap().intensity = 1.0;
    assert_eq!(s.text(), unedited);
}

#[test]
fn links_and_inherited_bindings_follow_a_move() {
    let mut s = Session::workshop();
    let (fan, oak) = (s.at("/Shop/Fan"), s.at("/Looks/Oak"));
    assert!(set_parent(&mut s.world, fan, None));
    s.world.insert(oak, Name::new("Old oak")).unwrap();
    let (_, read) = s.round_trip();
    assert_eq!(targets(&read, "/Fan", "material:binding"), ["/Looks/Steel"]);
    assert_eq!(targets(&read, "/Shop", "favourites")[2], "/Fan.speed");
    assert_eq!(targets(&read, "/Spares/Twin/Seat", "material:binding"), ["/Looks/Old_oak"]);
}

#[test]
fn animation_plays_on_top_of_an_edit() {
    let mut s = Session::new(
        r#"def Xform "A" {; double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 4: (4, 0, 0) }
        float3 xformOp:scale.timeSamples = { 0: (0, 0, 0), 4: (1, 1, 1) }
        token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]; }"#,
    );
    let a = s.at("/A");
    assert!(set_world_position(&mut s.world, a, Vec3::Y));
    s.sync.set_time(&mut s.world, 3.0).unwrap();
    assert_near(world_position(&s.world, a), [3.0, 1.0, 0.0]);
    s.round_trip();

    s.sync.set_time(&mut s.world, 0.0).unwrap();
    s.world.insert(a, Transform::IDENTITY).unwrap();
    let synced = s.sync.set_time(&mut s.world, 2.0).unwrap();
    assert!(synced.report.notes()[0].cause.contains("replaces it"));
    s.round_trip();
}

#[test]
fn an_edit_inside_one_instance_leaves_the_others_alone() {
    let mut s = Session::workshop();
    let top = s.at("/Shop/Store/First/Top");
    s.world.insert(top, Visibility::HIDDEN).unwrap();
    let (_, read) = s.round_trip();
    let is_instance = |path| read.stage().prim(path).unwrap().is_instance();
    assert!(!is_instance("/Shop/Store/First") && is_instance("/Shop/Store/Second"));
}

#[test]
fn an_edit_that_would_revive_ignored_overrides_is_refused_by_name() {
    let mut s = Session::new(
        r#"class "P" {; def Xform "K" {;};}
        def "I" (instanceable = true; references = </P>) {; over "K" {; custom int x = 1;};}"#,
    );
    let inside = s.at("/I/K");
    s.world.insert(inside, Visibility::HIDDEN).unwrap();
    assert_refused(&mut s, "/I");
    s.world.remove::<Visibility>(inside);
    s.round_trip();
}

#[test]
fn a_move_that_would_make_an_arc_loop_is_refused_by_name() {
    let mut s = Session::workshop();
    let (copy, stool) = (s.at("/Spares/Copy"), s.at("/Stool"));
    assert!(set_parent_local(&mut s.world, copy, Some(stool)));
    assert_refused(&mut s, "/Spares/Copy");
}

#[test]
fn moves_that_close_an_arc_loop_together_are_refused() {
    let mut s = Session::new(
        r#"def "A" {;}; def "B" {;}; def "OfA" (references = </A>) {;}; def "OfB" (references = </B>) {;}"#,
    );
    let [a, b, of_a, of_b] = ["/A", "/B", "/OfA", "/OfB"].map(|path| s.at(path));
    assert!(set_parent_local(&mut s.world, of_a, Some(b)));
    s.round_trip();
    assert!(set_parent_local(&mut s.world, of_b, Some(a)));
    let source = s.file("root.usda").display().to_string();
    fs::remove_file(s.file("edits.usda")).unwrap();
    assert_refused(&mut s, &source);
}

#[test]
fn a_move_away_from_value_clips_is_refused_by_name() {
    let root = layer(
        r#"def Xform "Rig" (clips = {; dictionary default = {; asset[] assetPaths = [@./clip.usda@]
        string primPath = "/Rig"; double2[] active = [(0, 0)];};}) {; def Xform "Arm" {;};}"#,
    );
    let clip = layer(r#"over "Rig" {; over "Arm" {; double x.timeSamples = { 0: 1, 1: 2 };};}"#);
    let mut s = Session::with(&[("root.usda", &root), ("clip.usda", &clip)], Default::default());
    let arm = s.at("/Rig/Arm");
    assert!(set_parent_local(&mut s.world, arm, None));
    assert_refused(&mut s, "/Rig/Arm");
}

#[test]
fn removing_a_prim_spares_those_that_reference_it() {
    let mut s = Session::workshop();
    let stool = s.at("/Stool");
    despawn_recursive(&mut s.world, stool);
    assert!(s.round_trip().1.entity("/Spares/Twin/Leg").is_some());
}

#[test]
fn the_callers_variants_are_saved_and_reach_moved_prims() {
    let mut options = ImportOptions::default();
    let shop = Path::parse("/Shop").unwrap();
    options.stage.variants.push(VariantSelection::new(shop, "season", "summer"));
    let mut s = Session::workshop();
    s.world = World::new();
    let root = s.file("root.usda");
    s.sync = UsdSyncService::open(&mut s.world, root, &options).unwrap();
    let shop = s.at("/Shop");
    s.world.insert(shop, Name::new("Store")).unwrap();
    let (_, read) = s.round_trip();
    let speed = read.stage().prim("/Store/Fan").unwrap().attribute("speed").unwrap();
    assert_eq!(speed.default_value().unwrap().as_f64(), Some(3.0));
    assert_eq!(read.stage().metadata().get("defaultPrim").unwrap().as_str(), Some("Store"));
}

#[test]
fn a_rollback_takes_its_edits_with_it() {
    let mut s = Session::workshop();
    hierarchy::register_components(&mut s.world).unwrap();
    let (unedited, saved) = (s.text(), s.world.try_clone().unwrap());
    let mut rng = fastrand::Rng::with_seed(1);
    (0..60).for_each(|_| random_edit(&mut s.world, &mut rng));
    s.sync.sync_world_to_stage(&s.world).unwrap();
    s.world = saved;
    assert_eq!(s.text(), unedited);
}

#[test]
fn a_loop_is_refused_and_the_other_edits_wait() {
    let mut s = Session::new(r#"def Xform "A" {; def Xform "B" {;};}"#);
    let (a, b) = (s.at("/A"), s.at("/A/B"));
    spawn_named(&mut s.world, "New");
    s.world.insert(a, Parent(b)).unwrap();
    assert!(matches!(s.sync.sync_world_to_stage(&s.world), Err(SyncError::Loop(_))));
    s.world.remove::<Parent>(b);
    assert!(s.round_trip().1.entity("/B/A").is_some());
}

#[test]
fn no_layer_of_the_source_is_overwritten() {
    let s = Session::workshop();
    fs::create_dir(s.file("sub")).unwrap();
    let mut names = vec!["root.usda", "table.usda", "sub/../fittings.usda"];
    #[cfg(unix)]
    std::os::unix::fs::symlink(s.file("table.usda"), s.file("link.usda")).unwrap();
    names.extend(cfg!(unix).then_some("link.usda"));
    for name in names {
        let before = fs::read(s.file(name)).unwrap();
        assert!(s.sync.save(s.file(name)).unwrap_err().to_string().contains(name));
        assert_eq!(fs::read(s.file(name)).unwrap(), before);
    }
    assert!(s.sync.save(s.file("edits.usdc")).unwrap_err().to_string().contains(".usda or .usd"));
}

#[cfg(unix)]
#[test]
fn a_layer_in_a_linked_folder_finds_its_source_by_either_name() {
    let s = Session::new(r#"def "A" {;}"#);
    fs::create_dir_all(s.file("far/away")).unwrap();
    std::os::unix::fs::symlink(s.file("far/away"), s.file("near")).unwrap();
    s.sync.save(s.file("near/edits.usda")).unwrap();
    for name in ["near/edits.usda", "far/away/edits.usda"] {
        assert_eq!(usd_sync::usd_stage::Stage::open(s.file(name)).unwrap().prim_count(), 1);
    }
}

#[test]
fn a_layer_is_not_saved_where_it_would_lose_an_asset() {
    let s = Session::new(r#"def "A" {;}"#);
    fs::create_dir(s.file("sub")).unwrap();
    s.rewrite(r#"def "A" (references = @./sub/a.usda@</A>) {;}"#);
    fs::write(s.file("sub/a.usda"), layer(r#"def "A" (references = @b.usda@</B>) {;}"#)).unwrap();
    fs::write(s.file("b.usda"), layer(r#"def "B" {; def "Part" {;};}"#)).unwrap();
    let open = |options: &ImportOptions| {
        UsdSyncService::open(&mut World::new(), s.file("root.usda"), options).unwrap()
    };

    let mut options = ImportOptions::default();
    let error = open(&options).save(s.file("sub/edits.usda")).unwrap_err().to_string();
    assert!(error.contains("@b.usda@ is found only beside the root layer"), "{error}");
    open(&options).save(s.file("edits.usda")).unwrap();
    assert!(
        usd_sync::usd_stage::Stage::open(s.file("edits.usda")).unwrap().prim("/A/Part").is_some()
    );

    options.stage.confine_to = Some(s.file("sub"));
    let error = open(&options).save(s.file("edits.usda")).unwrap_err().to_string();
    assert!(error.contains("confined to"), "{error}");
}
