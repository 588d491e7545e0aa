//! Ten ports for each worker and check, so that servers in parallel work do not meet.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::locate::path_digest;
use crate::{Error, Result, private_files};

const PORTS_EACH: u16 = 10;
/// Clear of the ports that development servers take by default, and of those that systems give to connections.
const FIRST_PORT: u16 = 20_000;
const BLOCKS: u16 = 1_200;
/// Has a link to each block's owner, named after the block's first port.
const CLAIMS: &str = ".ports";

/// `OCTODECK_RUN_PORT` and `PORT` for what runs in the folder `owner`, which keeps its ports for as long as it exists.
///
/// No two owners that name the same `shared` folder get the same ports.
pub fn port_variables(shared: &Path, owner: &Path) -> Result<[(String, String); 2]> {
    let claims = shared.join(CLAIMS);
    private_files::create_dir(&claims)?;
    let port = claim(&claims, owner).map_err(Error::io("claim ports in", &claims))?;
    Ok(["OCTODECK_RUN_PORT", "PORT"].map(|name| (name.to_owned(), port.clone())))
}

fn claim(claims: &Path, owner: &Path) -> std::io::Result<String> {
    let turn = File::open(claims)?;
    turn.lock()?;
    let claimed = claim_in_turn(claims, owner);
    // Closing is not enough while another thread's fork has a copy of the descriptor.
    turn.unlock().and(claimed)
}

fn claim_in_turn(claims: &Path, owner: &Path) -> std::io::Result<String> {
    for claim in fs::read_dir(claims)?.flatten() {
        if fs::read_link(claim.path()).is_ok_and(|holder| holder == owner) {
            return Ok(claim.file_name().to_string_lossy().into_owned());
        } else if !claim.path().exists() {
            fs::remove_file(claim.path())?;
        }
    }
    // Other users of the machine have claims of their own, so not everyone starts at the first block.
    let offset = u16::from_str_radix(&path_digest(owner)[..3], 16).unwrap_or_default();
    let is_unused = |port| {
        !TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .is_err_and(|it| it.kind() == std::io::ErrorKind::AddrInUse)
    };
    let first = (0..BLOCKS)
        .map(|block| FIRST_PORT + (offset + block) % BLOCKS * PORTS_EACH)
        .find(|&first| {
            !claims.join(first.to_string()).is_symlink() && (first..first + PORTS_EACH).all(is_unused)
        })
        .ok_or_else(|| std::io::Error::other("no ten ports in a row are free"))?;
    symlink(owner, claims.join(first.to_string())).map(|()| first.to_string())
}
