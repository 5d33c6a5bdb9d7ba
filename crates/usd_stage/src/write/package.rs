//! usdz packages.

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Returns a usdz package of `files`, each a name and its bytes. The first is the root layer.
///
/// As the format asks, they are not compressed, and each starts at a multiple of 64 bytes.
///
/// # Errors
/// Two have the same name, or one is over 4 GiB.
pub fn package<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> io::Result<Vec<u8>> {
    let options =
        SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored).with_alignment(64);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
