//! The prompt templates and the library that overrides them.
