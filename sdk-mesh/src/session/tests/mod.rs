//! Meshes in virtual time.
