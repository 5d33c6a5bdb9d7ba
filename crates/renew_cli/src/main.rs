//! The renew command line.

fn main() {}
