//! Benchmarks of the workspace and the scenes that they share.
