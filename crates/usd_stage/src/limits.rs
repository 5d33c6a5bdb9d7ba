//! Bounds on what a file may ask of us.

/// Bounds on the size of a stage. A file that passes one is refused, and the error names the field.
///
/// The defaults are far above what real scenes need.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes in one file, or in one unpacked entry of a package. Default: 4 GiB.
    pub file_bytes: u64,
    /// The most bytes that a binary layer or package may unpack to, for each byte of its own. The
    /// first 64 MiB are free. Default: 1,024.
    pub expansion: u64,
    /// The deepest nesting of prims and variants. Default: 4,096.
    pub prim_nesting: usize,
    /// The deepest nesting of dictionaries, of lists, and of packages. Default: 64.
    pub value_nesting: u8,
    /// The most prims in a layer or a stage. Default: 10 million.
    pub prims: usize,
    /// The most bytes in all the files and package entries of a stage. Default: 32 GiB.
    pub stage_bytes: u64,
    /// The most arcs that one prim may add to its parent's, and the most layers in one layer stack.
    /// Default: 10,000.
    pub arcs: usize,
    /// The longest chain of arcs, or of sublayers, each found through the last. Default: 100.
    pub arc_nesting: u8,
    /// The most steps that following the arcs of one prim may take. Default: 50 million.
    pub prim_work: u64,
    /// The most steps that composing a stage may take. A prim costs about 30, and 20 more for each
    /// site that has a say in it. Default: 1 billion.
    pub work: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 4 << 30,
            expansion: 1024,
            prim_nesting: 4096,
            value_nesting: 64,
            prims: 10_000_000,
            stage_bytes: 32 << 30,
            arcs: 10_000,
            arc_nesting: 100,
            prim_work: 50_000_000,
            work: 1_000_000_000,
        }
    }
}
