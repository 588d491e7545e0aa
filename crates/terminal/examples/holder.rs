//! The smallest program that [`octodeck_terminal::spawn`] can start. This crate's tests use it.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    match &std::env::args_os().collect::<Vec<_>>()[..] {
        [_, command, dir] if command == "hold" => Ok(octodeck_terminal::hold(Path::new(dir))?),
        _ => Err("usage: holder hold DIR".into()),
    }
}
