//! Deterministic 2D propagation of local into world placements.
