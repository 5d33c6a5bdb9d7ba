//! USDA text, written front to back.
//!
//! Values are escaped here. Names and paths cannot be, so the caller passes legal ones.

mod literal;
mod package;
mod spline;

use std::io;

pub use literal::Literal;
pub use package::package;

pub use crate::draft::{Draft, Role, Spec, Statement, asset_path_in};
use crate::layer::Specifier;
use crate::path::{is_identifier, is_property_name};

/// Deeper prims are indented no further, so that a long chain does not take quadratic space.
const INDENT: &str = "                                                                ";

/// Keys and their values. A key may start with a list operation, as in `prepend apiSchemas`.
pub type Metadata<'a> = [(&'a str, Literal<'a>)];

/// One layer's text, in a buffer that can be drained as it grows.
#[derive(Debug)]
pub struct UsdaWriter {
    text: String,
    depth: usize,
    /// Whether the last line opened a prim, so that no blank line need precede a child.
    just_opened: bool,
}

impl UsdaWriter {
    /// Starts a layer.
    pub fn new(metadata: &Metadata<'_>) -> Self {
        let mut writer = Self { text: "#usda 1.0\n".to_owned(), depth: 0, just_opened: false };
        if !metadata.is_empty() {
            writer.metadata(metadata);
            writer.text.push('\n');
        }
        writer
    }

    /// Opens a prim with `def`. An empty `type_name` states no type.
    pub fn def(&mut self, type_name: &str, name: &str, metadata: &Metadata<'_>) {
        self.open("def ", type_name, name, metadata);
    }

    /// Opens a prim with `over`. An empty `type_name` states no type.
    pub fn over(&mut self, type_name: &str, name: &str, metadata: &Metadata<'_>) {
        self.open("over ", type_name, name, metadata);
    }

    /// Opens a prim with `class`. An empty `type_name` states no type.
    pub fn class(&mut self, type_name: &str, name: &str, metadata: &Metadata<'_>) {
        self.open("class ", type_name, name, metadata);
    }

    /// Closes the innermost open prim.
    ///
    /// # Panics
    /// No prim is open.
    pub fn close(&mut self) {
        self.depth = self.depth.checked_sub(1).expect("a prim is open");
        self.line(&["}\n"]);
    }

    /// Writes an attribute or relationship. `declaration` is all that precedes the name, such as
    /// `uniform token` or `rel`.
    pub fn property(&mut self, declaration: &str, name: &str, value: Literal<'_>) {
        self.property_with(declaration, name, value, &[]);
    }

    /// As [`property`](Self::property), with metadata.
    pub fn property_with(
        &mut self,
        declaration: &str,
        name: &str,
        value: Literal<'_>,
        metadata: &Metadata<'_>,
    ) {
        debug_assert!(is_property_name(name), "{name:?}");
        self.line(&[declaration, " ", name, " = "]);
        value.write(&mut self.text);
        self.end_line(metadata);
    }

    /// Writes an attribute that has no value, such as a shader's output.
    pub fn declare(&mut self, declaration: &str, name: &str) {
        debug_assert!(is_property_name(name), "{name:?}");
        self.line(&[declaration, " ", name, "\n"]);
    }

    /// Writes an attribute's time samples.
    pub fn samples<'a>(
        &mut self,
        type_name: &str,
        name: &str,
        samples: impl IntoIterator<Item = (f64, Literal<'a>)>,
    ) {
        self.line(&[type_name, " ", name, ".timeSamples = {\n"]);
        for (time, value) in samples {
            self.line(&["    ", &Literal::Double(time).to_text(), ": ", &value.to_text(), ",\n"]);
        }
        self.line(&["}\n"]);
    }

    /// Replaces the connections of an attribute.
    pub fn connections(&mut self, type_name: &str, name: &str, paths: &[String]) {
        self.line(&[type_name, " ", name, ".connect = "]);
        Literal::Paths(paths).write(&mut self.text);
        self.text.push('\n');
    }

    /// Sets the order of the open prim's children, or of the root prims if none is open.
    pub fn reorder(&mut self, names: &[&str]) {
        let list = if self.depth == 0 { "rootPrims" } else { "nameChildren" };
        self.line(&["reorder ", list, " = "]);
        Literal::Texts(names).write(&mut self.text);
        self.text.push('\n');
    }

    /// Returns the number of bytes in the buffer.
    pub fn buffered(&self) -> usize {
        self.text.len()
    }

    /// Moves the buffer's text to `sink`.
    ///
    /// # Errors
    /// Those of `sink`.
    pub fn drain(&mut self, sink: &mut impl io::Write) -> io::Result<()> {
        sink.write_all(self.text.as_bytes())?;
        self.text.clear();
        Ok(())
    }

    /// Returns the text that has not been drained.
    pub fn finish(self) -> String {
        debug_assert_eq!(self.depth, 0, "every prim is closed");
        self.text
    }

    /// Starts a layer from its first line, if it has one yet, and the lines of its metadata.
    pub(crate) fn spelt(version: &str, metadata: &[String]) -> Self {
        let mut writer = Self::new(&[]);
        if !version.is_empty() {
            writer.text = format!("{version}\n");
        }
        writer.end_spelt("", metadata);
        writer
    }

    pub(crate) fn open_spelt(
        &mut self,
        specifier: Specifier,
        type_name: &str,
        name: &str,
        metadata: &[String],
    ) {
        self.start_prim(["def ", "over ", "class "][specifier as usize], type_name, name);
        self.end_spelt(" ", metadata);
        self.enter();
    }

    pub(crate) fn statements(&mut self, statements: &[Statement]) {
        for Statement { text, metadata, .. } in statements {
            self.line(&[text]);
            self.end_spelt(" ", &Vec::from_iter(metadata.iter().map(|it| it.text.clone())));
        }
    }

    fn end_spelt(&mut self, space: &str, metadata: &[String]) {
        if !metadata.is_empty() {
            self.text.extend([space, "(\n"]);
            metadata.iter().for_each(|line| self.line(&["    ", line, "\n"]));
            self.line(&[")"]);
        }
        self.text.push('\n');
    }

    fn open(&mut self, specifier: &str, type_name: &str, name: &str, metadata: &Metadata<'_>) {
        debug_assert!(type_name.is_empty() || is_identifier(type_name), "{type_name:?}");
        self.start_prim(specifier, type_name, name);
        self.end_line(metadata);
        self.enter();
    }

    #[inline]
    fn start_prim(&mut self, specifier: &str, type_name: &str, name: &str) {
        debug_assert!(is_identifier(name), "{name:?}");
        if !self.just_opened {
            self.text.push('\n');
        }
        let space = if type_name.is_empty() { "" } else { " " };
        self.line(&[specifier, type_name, space, "\"", name, "\""]);
    }

    #[inline]
    fn enter(&mut self) {
        self.line(&["{\n"]);
        self.depth += 1;
        self.just_opened = true;
    }

    fn end_line(&mut self, metadata: &Metadata<'_>) {
        if !metadata.is_empty() {
            self.text.push(' ');
            self.metadata(metadata);
        }
        self.text.push('\n');
    }

    fn metadata(&mut self, metadata: &Metadata<'_>) {
        self.text.push_str("(\n");
        for (key, value) in metadata {
            // A comment is the one field that stands without its name.
            self.line(&if *key == "comment" { ["    ", "", ""] } else { ["    ", key, " = "] });
            value.write(&mut self.text);
            self.text.push('\n');
        }
        self.line(&[")"]);
    }

    #[inline]
    fn line(&mut self, parts: &[&str]) {
        self.just_opened = false;
        self.text.push_str(&INDENT[..INDENT.len().min(4 * self.depth)]);
        parts.iter().for_each(|part| self.text.push_str(part));
    }
}
