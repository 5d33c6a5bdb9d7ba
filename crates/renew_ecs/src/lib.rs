//! Entity handles, component stores and change cursors.
