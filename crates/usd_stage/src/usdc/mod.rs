//! usdc: the binary format, which Pixar calls a crate file.
//!
//! A file is six tables and a heap of values. Specs point at sets of fields, and fields at values,
//! and any of them may be shared. So a small file can describe a vast layer, and everything that
//! we build is first paid for from a [`Budget`].

mod array;
mod compression;
mod cursor;
mod fields;
mod rep;
mod spline;
mod tables;
mod tree;
mod value;

use std::sync::Arc;

use foldhash::HashMap;

use crate::budget::Budget;
use crate::layer::{Bytes, Layer};
use crate::{Path, UsdErrorKind, Value};
use rep::Rep;
use tables::Tables;

pub(crate) const MAGIC: &[u8] = b"PXR-USDC";

type Result<T> = std::result::Result<T, UsdErrorKind>;

struct Reader<'a> {
    name: Arc<str>,
    bytes: &'a Bytes,
    tables: &'a Tables,
    budget: Budget<'a>,
    /// What has been read already, so that what the file shares stays shared.
    values: HashMap<Rep, Value>,
    times: HashMap<Rep, Arc<[f64]>>,
    paths: HashMap<u32, Path>,
}

pub(crate) fn parse(name: &str, bytes: &Bytes, mut budget: Budget) -> Result<Layer> {
    let tables = Tables::read(bytes, &mut budget)?;
    let mut reader = Reader {
        name: name.into(),
        bytes,
        tables: &tables,
        budget,
        values: HashMap::default(),
        times: HashMap::default(),
        paths: HashMap::default(),
    };
    reader.layer()
}

#[cold]
fn damaged(cause: &str) -> UsdErrorKind {
    UsdErrorKind::Damaged(cause.to_owned())
}
