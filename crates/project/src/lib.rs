//! Where a project's files live, and its settings.
