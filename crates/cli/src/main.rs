//! Turn a hand-written checklist into reviewed, merged work.

fn main() {}
