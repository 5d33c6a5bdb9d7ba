//! Saturating fixed point and binary angles.
