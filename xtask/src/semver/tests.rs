//! The check must fire on each kind of break, and on nothing else.

use std::fs;
use std::path::Path;

use super::{Check, Features};

const RELEASE: &str = r#"
/// ```
/// assert_eq!(scene::twice!(2), 4);
/// ```
#[macro_export]
macro_rules! twice { ($n:expr) => { 2 * $n }; }

pub fn gone() {}
pub fn area(name: &str, side: u32) -> u64 { name.len() as u64 * u64::from(side) }
pub const LIMIT: u16 = 7;
pub use base::Entity;

#[derive(Clone)]
pub struct Point { pub x: f32 }
pub struct Names(Vec<String>);
impl Names {
    pub const fn new() -> Self { Self(Vec::new()) }
    pub fn find<T: AsRef<str>>(&self, _name: &T) -> impl Iterator<Item = &String> { self.0.iter() }
    #[doc(hidden)]
    pub fn secret(&self) {}
}
impl From<&str> for Names { fn from(_: &str) -> Self { Self::new() } }
impl std::ops::AddAssign for Point { fn add_assign(&mut self, _: Self) {} }
pub enum Keep { Local, World }
#[non_exhaustive]
pub enum Fault { Loop(u32) }
pub trait Save: Clone { type Form: Default; fn save(&self) -> Self::Form; fn done(&self) {} }
#[derive(Clone, Copy)] pub struct Parent(pub Entity);
"#;
const BASE: &str = "#[derive(Clone, Copy)] pub struct Entity(pub u32);";

fn write_workspace(folder: &Path, base: &str, scene: &str) {
    for (name, source, needs) in [("base", base, ""), ("scene", scene, "base.path = '../base'")] {
        let krate = folder.join("crates").join(name);
        fs::create_dir_all(krate.join("src")).unwrap();
        let manifest =
            format!("package = {{ name = '{name}', edition = '2024' }}\n[dependencies]\n");
        fs::write(krate.join("Cargo.toml"), manifest + needs).unwrap();
        fs::write(krate.join("src/lib.rs"), source).unwrap();
    }
    fs::write(folder.join("Cargo.toml"), "[workspace]\nmembers = ['crates/*']\nresolver = '3'")
        .unwrap();
    fs::write(folder.join("Cargo.lock"), "version = 4").unwrap();
}

/// Returns what breaks after each set of replacements in the release.
fn breaks<const N: usize>(base: &str, changes: [&[(&str, &str)]; N]) -> [String; N] {
    let folder = tempfile::tempdir().unwrap();
    let release = folder.path().join("release");
    write_workspace(&release, BASE, RELEASE);
    let check = Check::new(&release, &[], Features::All, &folder.path().join("target")).unwrap();
    assert_eq!(check.program.unchecked(), [""; 0]);
    changes.map(|replacements| {
        let source = replacements.iter().fold(RELEASE.to_owned(), |source, (old, new)| {
            assert!(source.contains(old), "{old}");
            source.replace(old, new)
        });
        let today = tempfile::tempdir_in(&folder).unwrap();
        write_workspace(today.path(), base, &source);
        check.breaks(today.path()).unwrap().join("\n")
    })
}

#[test]
fn each_kind_of_break_is_found_and_named() {
    let cases = [
        (("pub fn gone() {}", ""), "scene::gone"),
        (("side: u32", "side: u16"), "scene::area"),
        (("LIMIT: u16", "LIMIT: u32"), "scene::LIMIT"),
        (("pub const fn new", "pub fn new"), "scene::Names::new"),
        (("T: AsRef<str>", "T: AsRef<str> + Copy"), "scene::Names::find"),
        (("pub x: f32", "pub x: f32, pub y: f32"), "scene::Point"),
        (("pub x: f32", "pub x: f64"), "scene::Point"),
        (("#[derive(Clone)]\n", ""), "scene::Point as Clone"),
        (("Local, World", "Local, World, Both"), "scene::Keep"),
        (("Local, World", "World, Local"), "scene::Keep"),
        (("Loop(u32)", "Loop(u32), Lost(std::rc::Rc<u8>)"), "scene::Fault as Send"),
        (("fn done(&self) {}", "fn done(&self);"), "scene::Save"),
        (("Save: Clone", "Save: Copy"), "scene::Save"),
        (("pub use base::Entity;", "#[derive(Clone, Copy)] pub struct Entity;"), "scene::Entity"),
        (("($n:expr)", "($n:ident)"), "the example of `twice` in scene"),
    ];
    let found = breaks(BASE, cases.each_ref().map(|(change, _)| std::slice::from_ref(change)));
    for (((old, _), subject), found) in cases.iter().zip(found) {
        assert!(found.contains(&format!("  {subject}: ")), "after replacing `{old}`: {found}");
    }
}

#[test]
fn items_may_grow_and_move_to_another_crate() {
    let parent = "#[derive(Clone, Copy)] pub struct Parent(pub Entity);";
    let changes = [
        (parent, "pub use base::Parent;"),
        ("pub fn gone", "pub const fn gone"),
        ("T: AsRef<str>", "T: ?Sized"),
        ("pub fn secret", "fn secret"),
        ("Loop(u32)", "Lost, Loop(u32)"),
        ("fn done(&self) {}", "fn done(&self) {} fn begun(&self) {}"),
    ];
    assert_eq!(breaks(&[BASE, parent].concat(), [&changes]), [""]);
}
