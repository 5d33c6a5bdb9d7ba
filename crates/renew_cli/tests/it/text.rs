//! Text from a file, or in a file's name, stays text on a terminal.

use std::fs;

use crate::files::renew;

/// Clears the screen, forges a line, and turns what follows around.
const RAW: &str = "\x1b[2J\nerror: forged\u{9b}\u{202e}";
const IN_USDA: &str = "\\x1b[2J\\nerror: forged\u{9b}\u{202e}";
const SHOWN: &str = r"\u{1b}[2J\nerror: forged\u{9b}\u{202e}";

#[test]
fn every_message_shows_a_files_text_and_name_escaped_once() {
    let folder = tempfile::tempdir().unwrap();
    let named = format!("{RAW}.usda");
    let ops = format!("#usda 1.0\ndef Xform 'A' {{ token[] xformOpOrder = ['{IN_USDA}'] }}");
    fs::write(folder.path().join("ops.usda"), ops).unwrap();
    fs::write(folder.path().join(&named), "#usda 1.0\n(subLayers = [@gone.usda@])").unwrap();
    let (flag, nowhere) = (format!("--{RAW}"), format!("{RAW}/out.usda"));
    for args in [
        &["tree", "ops.usda"][..],
        &["export", "ops.usda", "-o", "out.usda"],
        &["tree", &named],
        &["tree", RAW],
        &["tree", &named, "--subtree", RAW],
        &["draw", &named, "-o", "out.png", "--size=1x1"],
        &["export", &named, "-o", &nowhere],
        &["edit", &named, "-o", "out.usda"],
        &["tree", "ops.usda", &named],
        &["tree", "ops.usda", "--time", RAW],
        &["tree", &flag],
        &[RAW],
    ] {
        let messages = String::from_utf8(renew(folder.path(), args).stderr).unwrap();
        assert!(messages.contains(SHOWN) && !messages.contains(r"\\"), "{args:?}: {messages:?}");
        assert!(!messages.contains(['\x1b', '\u{9b}', '\u{202e}']), "{args:?}: {messages:?}");
        assert!(!messages.contains("\nerror: forged"), "{args:?}: {messages:?}");
    }
}
