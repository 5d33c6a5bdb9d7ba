//! Lists the files that the feature `viewer` puts inside `renew`.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut list = String::new();
    if env::var_os("CARGO_FEATURE_VIEWER").is_some() {
        println!("cargo::rerun-if-env-changed=RENEW_VIEWER");
        let folder = env::var_os("RENEW_VIEWER").unwrap_or("../renew_web/js/build/viewer".into());
        let folder = std::path::absolute(folder)?;
        println!("cargo::rerun-if-changed={}", folder.display());
        // `--all-features` must work with nothing but Rust, so a missing page is no error.
        for entry in fs::read_dir(&folder).into_iter().flatten() {
            let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
            list += &format!("({name:?}, include_bytes!({path:?})),\n");
        }
        if list.is_empty() {
            println!("cargo::warning=the viewer is left out: run `cargo xtask web build` first");
        }
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("viewer.rs"), format!("&[{list}]"))
}
