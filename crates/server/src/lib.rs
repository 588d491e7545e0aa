//! Routes, sockets, access checks and the embedded deck.
