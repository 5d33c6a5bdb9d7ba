//! Every file that a stage names, whether or not composition reads it.
//!
//! `mentions` lists the asset paths of one layer, and `survey` follows them from layer to layer. A
//! `series` is a path that stands for many files.

mod mentions;
mod series;
mod survey;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use self::series::Series;
use self::survey::Survey;
use crate::FileWatch;
use crate::identity::{Identity, real};
use crate::layer::Layer;
use crate::location::Location;
use crate::resolver::Scope;

pub(crate) struct NamedFiles {
    pub(crate) scope: Scope,
    /// Of each of the stage's layers.
    pub(crate) locations: Vec<Location>,
    /// The last survey, which holds until a file in it changes.
    found: Mutex<Option<Found>>,
}

struct Found {
    files: FileWatch,
    series: Vec<Series>,
    is_confined: bool,
}

impl NamedFiles {
    pub(crate) fn new(scope: Scope, locations: Vec<Location>) -> Self {
        Self { scope, locations, found: Mutex::default() }
    }

    /// `layers` and `read` are the stage's layers and files.
    pub(crate) fn contains(&self, path: &Path, layers: &[Arc<Layer>], read: &[PathBuf]) -> bool {
        let identity = Identity::of(path);
        let is_it = |file: &Path| Identity::of(file) == identity;
        if read.iter().any(|file| is_it(file)) {
            return true;
        }

        let is_confined = self.scope.confine_to.is_some() && !path.is_file();
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        found.take_if(|it| it.is_confined != is_confined || it.files.changed().next().is_some());
        let found = found.get_or_insert_with(|| self.survey(layers, is_confined));

        // A file that is yet to be made may join a series.
        let place = real(path);
        let name = place.file_name().unwrap_or_default().to_string_lossy();
        let mut members = found.series.iter().filter_map(|series| series.member(&name));
        found.files.files().any(is_it) || members.any(|file| is_it(&file))
    }

    fn survey(&self, layers: &[Arc<Layer>], is_confined: bool) -> Found {
        let mut scope = self.scope.clone();
        scope.confine_to.take_if(|_| !is_confined);
        let mut files = FileWatch::default();
        let series = Survey::run(scope, &mut files, self.locations.iter().zip(layers));
        Found { files, series, is_confined }
    }
}
