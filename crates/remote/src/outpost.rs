//! The far end of a link. It lives only as long as the link; all that matters is in the workspace's folder.

mod attachment;
mod keeper;
mod programs;

use std::os::fd::AsFd;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::{env, fs, io, thread};

use octodeck_git::Mirror;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::error::At;
use crate::protocol::{Call, FromOutpost, Opened, Parcel, REPOSITORY, TENTACLE, ToOutpost};
use crate::wire::{Receiver, Sender};
use crate::{Error, Result, files};
use attachment::Attachment;
pub use keeper::keep_pod;
pub use programs::is_on_runner;

/// Names the folder that holds the workspaces.
pub(crate) const ROOT_VARIABLE: &str = "OCTODECK_REMOTE_DIR";

fn root() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let data = || variable("XDG_DATA_HOME").or_else(|| Some(variable("HOME")?.join(".local/share")));
    let root = variable(ROOT_VARIABLE).or_else(|| Some(data()?.join("octodeck-remote")));
    root.ok_or_else(|| Error::Far(format!("neither HOME nor {ROOT_VARIABLE} is set")))
}

/// Serves home on standard input and output, until that ends or goes silent.
pub fn serve_link() -> Result<()> {
    let sender = Sender::new(io::stdout().as_fd().try_clone_to_owned().at("stdout")?);
    let mut receiver = Receiver::new(io::stdin().as_fd().try_clone_to_owned().at("stdin")?);
    sender.greet()?;
    keeper::announce_leaving(sender.clone());

    let attachment = Arc::new(Attachment::new(sender.clone()));
    let mut outpost = Outpost { sender, attachment: Arc::clone(&attachment), opened: None };
    // Calls take time, which keystrokes must not wait for.
    let (calls, called) = mpsc::channel();
    let worker = thread::spawn(move || {
        for (call, bytes, file) in called {
            let answer = outpost.answer(call, bytes, file).map_err(in_words);
            let _ = outpost.sender.send(&FromOutpost::Answer(answer), &[]);
        }
    });
    while let Ok((message, bytes)) = receiver.next() {
        match message {
            ToOutpost::Call(call) => drop(calls.send((call, bytes, receiver.take_file()))),
            ToOutpost::Input => attachment.input(&bytes),
            ToOutpost::Resize(size) => attachment.resize(size),
            ToOutpost::Reply { id } => attachment.reply(id, &bytes),
        }
    }
    // A call that is under way is finished, so that nothing is left half done.
    drop(calls);
    let _ = worker.join();
    Ok(())
}

fn in_words(error: Error) -> String {
    match error {
        Error::Far(words) => words,
        Error::Agent(error) => {
            error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}. {hint}"))
        }
        other => other.to_string(),
    }
}

struct Outpost {
    sender: Sender,
    attachment: Arc<Attachment>,
    opened: Option<(PathBuf, Mirror)>,
}

impl Outpost {
    fn answer(&mut self, call: Call, bytes: Vec<u8>, file: Option<NamedTempFile>) -> Result<Value> {
        match (call, &self.opened) {
            (Call::Diagnose, _) => return Ok(json!(octodeck_git::check_version()?)),
            (Call::Open { id, branch, shallow }, _) => return Ok(json!(self.open(&id, &branch, &shallow)?)),
            (_, None) => return Err(Error::Far("no workspace is open".to_owned())),
            (Call::Pack { since }, Some((_, mirror))) => {
                return Ok(json!(self.pack(mirror, since.as_deref())?));
            }
            (Call::Unpack { parcel, since }, Some((_, mirror))) => {
                mirror.read_bundle(file.ok_or(io::ErrorKind::NotFound).at("home's bundle")?.path())?;
                mirror.unpack(&parcel, since.as_deref())?;
            }
            (Call::Put { path }, Some((dir, _))) => {
                let path = inside(dir, &path)?;
                files::make_dir(path.parent().unwrap_or(dir))?;
                files::replace(&path, &bytes)?;
            }
            (Call::Delete { path }, Some((dir, _))) => drop(fs::remove_file(inside(dir, &path)?)),
            (Call::Run(launch), Some((dir, _))) => {
                let first_offset = programs::start_once(dir, &launch)?;
                let offset = launch.spool_offset.unwrap_or(first_offset);
                self.attachment.attach(dir.join(launch.slot.folder()), offset);
            }
            (Call::Stop { token }, Some((dir, _))) => programs::stop(dir, token.as_deref())?,
            (Call::Remove, Some((dir, _))) => {
                // Renamed first, since half a repository would look like deletions to be fetched.
                let doomed = dir.with_extension("removing");
                octodeck_git::remove_folder(&doomed)?;
                fs::rename(dir, &doomed).at(dir)?;
                octodeck_git::remove_folder(&doomed)?;
            }
        }
        Ok(Value::Null)
    }

    fn open(&mut self, id: &str, branch: &str, shallow: &str) -> Result<Opened> {
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err(Error::Far(format!("{id:?} is not a workspace's name")));
        }
        octodeck_git::check_version()?;
        let dir = root()?.join(id);
        files::make_dir(&dir.join(TENTACLE))?;
        let mirror = Mirror::create(&dir.join(REPOSITORY), id, branch, shallow)?;
        let (is_filled, named) = (mirror.is_filled()?, dir.join("instance"));
        if !is_filled {
            files::replace(&named, uuid::Uuid::new_v4().to_string().as_bytes())?;
        }
        let instance = fs::read_to_string(&named).at(&named)?;
        let opened = Opened { instance, is_filled, is_set_up: is_filled && programs::is_set_up(&dir) };
        self.opened = Some((dir, mirror));
        Ok(opened)
    }

    fn pack(&self, mirror: &Mirror, since: Option<&str>) -> Result<Parcel> {
        let packed = mirror.pack(since)?;
        if let Some(commit) = &packed.parcel {
            let bundle = NamedTempFile::new().at(env::temp_dir())?;
            mirror.write_bundle(commit, since, bundle.path())?;
            self.sender.send_file(bundle.path())?;
        }
        Ok(Parcel { commit: packed.parcel, left_out: packed.left_out })
    }
}

fn inside(dir: &Path, path: &Path) -> Result<PathBuf> {
    match path.components().all(|part| matches!(part, Component::Normal(_))) {
        true => Ok(dir.join(path)),
        false => Err(Error::Far(format!("{} is outside the workspace", path.display()))),
    }
}
