//! Makes a function of each block of Rust in the reference, so that the compiler checks it.
//!
//! A comment on the line before a block gives the variables that it takes for granted, as in
//! `<!-- given mut world: World, lamp: Entity -->`.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=.");
    let mut code = String::new();
    for page in fs::read_dir(".")? {
        let page = page?.path();
        let Some(name) = page.file_name().and_then(|it| it.to_str()?.strip_suffix(".md")) else {
            continue;
        };
        let (name, text) = (name.replace('-', "_"), fs::read_to_string(&page)?);
        let lines: Vec<_> = text.lines().collect();
        for start in (1..lines.len()).filter(|&at| lines[at] == "```rust") {
            let given = lines[start - 1].strip_prefix("<!-- given").unwrap_or_default();
            let block = lines[start + 1..].iter().take_while(|&&line| line != "```");
            writeln!(
                code,
                "fn {name}_line_{start}({}) -> Outcome {{",
                given.trim_end_matches("-->")
            )?;
            block.chain(&["Ok(())", "}"]).try_for_each(|line| writeln!(code, "{line}"))?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("reference.rs"), code)?)
}
