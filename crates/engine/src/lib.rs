//! Runs, swarms, terminals and the merge queue.
