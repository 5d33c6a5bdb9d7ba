//! The files that a stage names, loaded or not.

use std::fs;

use usd_stage::Stage;
use zip::CompressionMethod::Stored;

use crate::assets::layer;
use crate::files::Files;
use crate::usdz::zip;

/// Asserts which of the files in two lists of words the stage names, before and after they exist.
#[track_caller]
fn check(files: &Files, stage: &Stage, named: &str, others: &str) {
    for (names, want) in [(named, true), (others, false)] {
        for name in names.split_whitespace() {
            assert_eq!(stage.names_file(files.path(name)), want, "{name}");
            if !files.path(name).exists() {
                files.write(name, "");
                assert_eq!(stage.names_file(files.path(name)), want, "{name}, once made");
            }
        }
    }
}

#[test]
fn every_asset_path_counts_wherever_it_is_written() {
    let root = r#"(
        subLayers = [@./gone.usda@, @./args.usda:SDF_FORMAT_ARGS:a=b@, @`"./${SHOT}.usda"`@]
        expressionVariables = { string SHOT = "s10" }
        customLayerData = { dictionary deep = { asset plan = @./plan.png@ } }
    )
    def "A" (payload = @./load.usda@; variantSets = "v"; delete references = @./old.usda@) {
        variantSet "v" = { "off" (references = @./off.usda@) { asset a = @./off.png@ } }
        asset[] many = [@./one.png@, @./pack.usdz[in.png]@] (customData = { asset b = @./note.png@ })
        asset film.timeSamples = { 9: @./nine.png@ }
        asset windows = @.\maps\w.png@
        string words = "./words.png"
    }
    over "B" (active = false; unknown = [@./odd.png@]) { def "C" { asset a = @bare.png@ } }"#;
    let files = Files::new(&[("root.usda", root)]);
    let stage = files.open(|options| options.load_payloads = false).unwrap();
    let named =
        "root.usda gone.usda args.usda s10.usda plan.png load.usda old.usda off.usda off.png
        one.png pack.usdz note.png nine.png odd.png bare.png maps/w.png";
    check(&files, &stage, named, "words.png in.png sub/one.png out.usda");
}

#[test]
fn tiles_and_clips_count_by_their_patterns() {
    let root = r#"def "A" {
        asset a = @./wood.<UDIM>.png@
        asset b = @./<UDIM>/bark.<UDIM>.png@
        asset c = @./leaf_<UVTILE>.png@
    }
    over "B" (active = false) { def "C" (clips = { dictionary default = {
        string templateAssetPath = "./clips/c.##.#.usda"; asset manifestAssetPath = @./m.usda@
    } }) {} }"#;
    let files = Files::new(&[
        ("root.usda", root),
        ("clips/c.07.5.usda", "def 'C' { asset a = @../seen.png@ }"),
        ("1012/bark.1012.png", ""),
    ]);
    let named = "wood.1001.png wood.1023.png 1012/bark.1012.png leaf_u1_v12.png clips/c.07.5.usda
        clips/c.08.0.usda m.usda seen.png";
    let others = "wood.png wood.0999.png wood.final.png sub/wood.1001.png clips/c.new.usda";
    check(&files, &files.open(|_| ()).unwrap(), named, others);
}

#[test]
fn layers_that_are_not_loaded_name_files_in_their_turn() {
    let root = "def 'A' (payload = [@./sub/load@, @./p.usdz@, @./broken.usda@, @./look.mtlx@]) {}";
    let files = Files::new(&[
        ("root.usda", root),
        ("sub/load", "(subLayers = [@../root.usda@, @./next.usda@])"),
        ("sub/next.usda", "def 'A' { asset a = @./deep.png@ }"),
        ("broken.usda", "def 'A' { string by = 'a@b'; asset a = @./cut.png@; "),
    ]);
    let outside = format!("def 'A' {{ asset a = @{}@ }}", files.path("far.png").display());
    let entries =
        [("a.usda", &layer("(subLayers = [@./b.usda@])")[..]), ("b.usda", &layer(&outside))];
    files.write("p.usdz", zip(Stored, &entries));
    files
        .write("look.mtlx", r#"<materialx fileprefix="maps/"><input value="a.&lt;UDIM&gt;.png"/>"#);
    let stage = files.open(|options| options.load_payloads = false).unwrap();
    let named = "sub/load sub/next.usda sub/deep.png p.usdz far.png cut.png maps/a.1001.png";
    check(&files, &stage, named, "b.usda deep.png later.png");

    files.write("sub/next.usda", layer("def 'A' { asset a = @../later.png@ }"));
    check(&files, &stage, "later.png", "sub/deep.png");
}

#[test]
fn a_layer_outside_the_confinement_is_read_only_for_a_file_that_could_be_lost() {
    let files = Files::new(&[
        ("in/root.usda", "(subLayers = [@../out.usda@])"),
        ("out.usda", "def 'A' { asset[] a = [@./there.png@, @./absent.png@] }"),
        ("there.png", ""),
    ]);
    let mut options = usd_stage::OpenOptions::default();
    options.confine_to = Some(files.path("in"));
    let stage = Stage::open_with(files.path("in/root.usda"), &options).unwrap();
    check(&files, &stage, "out.usda there.png", "");
    assert!(!stage.names_file(files.path("absent.png")));
}

#[test]
fn a_hard_link_is_the_same_file_and_a_copy_is_not() {
    let files = Files::new(&[("root.usda", "def 'A' { asset a = @./t.<UDIM>.png@ }")]);
    files.write("t.1001.png", "");
    fs::hard_link(files.path("root.usda"), files.path("twin.usda")).unwrap();
    fs::hard_link(files.path("t.1001.png"), files.path("twin.png")).unwrap();
    fs::copy(files.path("root.usda"), files.path("copy.usda")).unwrap();
    check(&files, &files.open(|_| ()).unwrap(), "twin.usda twin.png", "copy.usda");
}

#[cfg(unix)]
#[test]
fn symbolic_links_are_followed_even_to_nothing_and_in_circles() {
    let root = "def 'A' (payload = [@./l/b.usda@, @./r/b.usda@]) { asset a = @../up.png@ }";
    let files = Files::new(&[("proj/shots/b.usda", root)]);
    for (link, target) in [
        ("cur", "proj/shots"),
        ("proj/shots/l", "."),
        ("proj/shots/r", "."),
        ("dangling.png", "cur/../up.png"),
    ] {
        std::os::unix::fs::symlink(target, files.path(link)).unwrap();
    }
    let mut options = usd_stage::OpenOptions::default();
    options.load_payloads = false;
    let stage = Stage::open_with(files.path("cur/b.usda"), &options).unwrap();
    let named = "dangling.png proj/up.png up.png cur/../shots/b.usda cur/l/r/b.usda";
    check(&files, &stage, named, "b.usda proj/b.usda");
}
