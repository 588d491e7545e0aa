//! The wire types of the HTTP and WebSocket API.
