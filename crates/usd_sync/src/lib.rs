//! USD import, export and two-way sync for a scene.
