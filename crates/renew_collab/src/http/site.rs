//! What browsers get.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use percent_encoding::percent_decode_str;
use replicate_web::Origin;

use crate::ServiceError;
use crate::error::in_file;

/// The page that is served beside a scene, to anyone, and the other sites whose pages may connect.
#[derive(Clone, Default)]
pub struct Site {
    pub(super) origins: Vec<Origin>,
    /// With a hash of each.
    files: BTreeMap<String, (Bytes, String)>,
}

impl Site {
    /// Lets pages from `origin` connect. They need a token all the same.
    pub fn allow(&mut self, origin: Origin) {
        self.origins.push(origin);
    }

    /// Serves `bytes` at `/NAME`, and `index.html` also at `/`. `NAME.gz` or `NAME.br` is sent in the place
    /// of `NAME` to a browser that takes it.
    pub fn add_file(&mut self, name: &str, bytes: impl AsRef<[u8]> + Send + 'static) {
        let tag = format!("\"{}\"", &blake3::hash(bytes.as_ref()).to_hex()[..32]);
        self.files.insert(format!("/{name}"), (Bytes::from_owner(bytes), tag));
    }

    /// Adds the files in and below `folder`, as they are now. Links, and names that start with a dot, are
    /// left out.
    ///
    /// # Errors
    /// If one cannot be read.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<(), ServiceError> {
        let mut pending = vec![(folder.as_ref().to_owned(), String::new())];
        while let Some((folder, prefix)) = pending.pop() {
            for entry in fs::read_dir(&folder).map_err(in_file(&folder))? {
                let entry = entry.map_err(in_file(&folder))?;
                let (path, name) = (entry.path(), entry.file_name().display().to_string());
                let kind = entry.file_type().map_err(in_file(&path))?;
                if name.starts_with('.') {
                    continue;
                } else if kind.is_dir() {
                    pending.push((path, format!("{prefix}{name}/")));
                } else if kind.is_file() {
                    let bytes = fs::read(&path).map_err(in_file(&path))?;
                    self.add_file(&format!("{prefix}{name}"), bytes);
                }
            }
        }
        Ok(())
    }

    pub(super) fn respond(&self, path: &str, headers: &HeaderMap) -> Option<Response> {
        let path = &*percent_decode_str(path).decode_utf8().ok()?;
        let path = if path.ends_with('/') { &format!("{path}index.html") } else { path };
        let text = |name| headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
        let packed = [("br", "br"), ("gzip", "gz")].into_iter().find_map(|(coding, ending)| {
            text(header::ACCEPT_ENCODING).split(',').find(|it| it.trim() == coding)?;
            Some((Some(coding), self.files.get(&format!("{path}.{ending}"))?))
        });
        let (coding, (bytes, tag)) = packed.or_else(|| Some((None, self.files.get(path)?)))?;
        let mut response = Response::builder()
            .header(header::CONTENT_TYPE, content_type(path))
            .header(header::CACHE_CONTROL, "no-cache")
            .header(header::VARY, "accept-encoding")
            .header(header::ETAG, tag);
        if let Some(coding) = coding {
            response = response.header(header::CONTENT_ENCODING, coding);
        }
        match text(header::IF_NONE_MATCH) == tag {
            true => response.status(StatusCode::NOT_MODIFIED).body(Body::empty()).ok(),
            false => response.body(bytes.clone().into()).ok(),
        }
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { origins, files } = self;
        f.debug_struct("Site").field("origins", origins).field("files", &files.keys()).finish()
    }
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" | "mjs" => "text/javascript; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "json" | "map" => "application/json",
        "wasm" => "application/wasm",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        _ => "application/octet-stream",
    }
}
