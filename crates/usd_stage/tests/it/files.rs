//! Stages in temporary folders.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use usd_stage::{OpenOptions, Stage, UsdError, WarningKind};

/// A folder of layers. The root layer is `root.usda`.
pub(crate) struct Files(TempDir);

impl Files {
    /// Writes text layers. In them `%name` is metadata that adds `name` to [`strength`].
    pub(crate) fn new(layers: &[(&str, &str)]) -> Self {
        let files = Self(TempDir::new().unwrap());
        for (name, text) in layers {
            let mut parts = text.split('%');
            let mut layer = format!("#usda 1.0\n{}", parts.next().unwrap());
            for part in parts {
                let (mark, rest) = part.split_at(part.find([';', ')', '\n']).unwrap());
                layer += &format!("prepend apiSchemas = [\"{mark}\"]{rest}");
            }
            files.write(name, layer + "\n");
        }
        files
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn open(&self, options: impl FnOnce(&mut OpenOptions)) -> Result<Stage, UsdError> {
        let mut chosen = OpenOptions::default();
        options(&mut chosen);
        Stage::open_with(self.path("root.usda"), &chosen)
    }
}

/// Opens layers that must give no warning.
pub(crate) fn stage(layers: &[(&str, &str)]) -> Stage {
    let stage = Files::new(layers).open(|_| ()).unwrap();
    assert_eq!(stage.warnings(), []);
    stage
}

pub(crate) fn single(root: &str) -> Stage {
    stage(&[("root.usda", root)])
}

/// The marks of a prim's specs, strongest first.
pub(crate) fn strength(stage: &Stage, path: &str) -> String {
    let marks = stage.prim(path).unwrap().metadata("apiSchemas").unwrap();
    marks.as_tokens().unwrap().join(" ")
}

pub(crate) fn listing(stage: &Stage) -> String {
    stage.prims().map(|prim| prim.path().to_string()).collect::<Vec<_>>().join(" ")
}

/// The number that `/A.v` has at each of `times`.
pub(crate) fn values<const N: usize>(stage: &Stage, times: [f64; N]) -> [Option<f64>; N] {
    let attribute = stage.prim("/A").unwrap().attribute("v").unwrap();
    times.map(|time| attribute.get(time).unwrap().map(|value| value.as_f64().unwrap()))
}

/// Asserts the kind of each warning, and the words that its message has.
#[track_caller]
pub(crate) fn assert_warns(stage: &Stage, expected: &[(WarningKind, &[&str])]) {
    assert_eq!(stage.warnings().len(), expected.len(), "{:#?}", stage.warnings());
    for (warning, (kind, words)) in stage.warnings().iter().zip(expected) {
        assert_eq!(warning.kind(), *kind, "{warning}");
        assert!(words.iter().all(|word| warning.to_string().contains(word)), "{warning}");
    }
}
