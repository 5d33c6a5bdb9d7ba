//! A reader for USD text, binary and packages, with composition.
