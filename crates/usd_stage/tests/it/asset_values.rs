//! The files that attributes name.

use std::fs;

use usd_stage::write::package;
use usd_stage::{OpenOptions, Stage};

const ROOT: &str = "#usda 1.0\ndef \"A\" (references = @./parts/part.usda@</P>) {\n\
    asset own = @./wood.png@\n}";
const PART: &str = "#usda 1.0\ndef \"P\" {\nasset file = @wood.png@\nasset none = @@\n}";
const FILES: [(&str, &str); 4] = [
    ("root.usda", ROOT),
    ("parts/part.usda", PART),
    ("wood.png", "oak"),
    ("parts/wood.png", "ash"),
];

fn read(stage: &Stage, name: &str) -> Option<(String, Result<Vec<u8>, String>)> {
    let mut assets = stage.assets();
    let asset = assets.resolve(stage.prim("/A")?.attribute(name)?, 0.0).unwrap()?;
    Some((asset.to_string(), assets.read(&asset).map_err(|error| error.to_string())))
}

#[test]
fn a_value_is_resolved_against_the_layer_that_wrote_it_and_stays_confined() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    FILES.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let stage = Stage::open(folder.path().join("root.usda")).unwrap();
    assert_eq!(read(&stage, "own").unwrap().1.unwrap(), b"oak");
    assert_eq!(read(&stage, "file").unwrap().1.unwrap(), b"ash");
    assert_eq!(read(&stage, "none"), None);

    let mut options = OpenOptions::default();
    options.confine_to = Some(folder.path().join("parts"));
    let stage = Stage::open_with(folder.path().join("root.usda"), &options).unwrap();
    assert_eq!(read(&stage, "file").unwrap().1.unwrap(), b"ash");
    assert!(read(&stage, "own").unwrap().1.unwrap_err().contains("confined"));
}

#[test]
fn a_reader_tells_when_an_image_that_it_missed_appears() {
    let folder = tempfile::tempdir().unwrap();
    let (root, image) = (folder.path().join("root.usda"), folder.path().join("wood.png"));
    let stage = Stage::from_bytes(ROOT, root, &OpenOptions::default()).unwrap();
    let (mut assets, own) = (stage.assets(), stage.prim("/A").unwrap().attribute("own").unwrap());
    let asset = assets.resolve(own, 0.0).unwrap().unwrap();
    assert!(!assets.exists(&asset) && assets.watch().changed().next().is_none());
    fs::write(&image, "oak").unwrap();
    assert_eq!(Vec::from_iter(assets.watch().changed()), [image]);
}

#[test]
fn a_package_that_we_wrote_is_aligned_and_gives_its_files_back_from_memory() {
    let bytes = package(FILES.map(|(name, text)| (name, text.as_bytes()))).unwrap();
    for (_, text) in FILES {
        let start = bytes.windows(text.len()).position(|it| it == text.as_bytes()).unwrap();
        assert_eq!(start % 64, 0);
    }
    let stage = Stage::from_bytes(bytes, "nowhere.usdz", &OpenOptions::default()).unwrap();
    let (path, bytes) = read(&stage, "file").unwrap();
    assert!(path.ends_with("nowhere.usdz[parts/wood.png]"), "{path}");
    assert_eq!(bytes.unwrap(), b"ash");
}
