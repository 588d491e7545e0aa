//! Tentacle folders on disk: safe writes and watching.
