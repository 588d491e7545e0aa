//! The far end of a link. It lives only as long as the link; all that matters is in the workspace's folder.

mod attachment;
mod keeper;
mod programs;
mod site;

use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::{env, io, thread};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::error::At;
use crate::protocol::{Call, FromOutpost, Parcel, Slot, ToOutpost};
use crate::wire::{Receiver, Sender};
use crate::{Error, Result};
use attachment::Attachment;
pub use keeper::keep_pod;
pub use programs::is_on_runner;
use site::Site;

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
    let mut outpost = Outpost { sender, attachment: Arc::clone(&attachment), site: None };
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
    site: Option<Site>,
}

impl Outpost {
    fn answer(&mut self, call: Call, bytes: Vec<u8>, file: Option<NamedTempFile>) -> Result<Value> {
        match (call, &self.site) {
            (Call::Diagnose, _) => return Ok(json!(octodeck_git::check_version()?)),
            (Call::Open(address), _) => return Ok(json!(self.site.insert(Site::open(address)?).describe()?)),
            (_, None) => return Err(Error::Far("no workspace is open".to_owned())),
            (Call::Pack { since }, Some(site)) => return Ok(json!(self.pack(site, since.as_deref())?)),
            (Call::Unpack { parcel, since }, Some(site)) => {
                site.mirror.read_bundle(file.ok_or(io::ErrorKind::NotFound).at("home's bundle")?.path())?;
                site.mirror.unpack(&parcel, since.as_deref())?;
            }
            (Call::Put { path }, Some(site)) => site.put(&path, &bytes)?,
            (Call::Delete { path }, Some(site)) => site.delete(&path)?,
            (Call::Run(launch), Some(site)) => {
                match launch.slot {
                    Slot::Setup if programs::is_set_up(&site.dir) => {}
                    Slot::Setup => site.mirror.begin_setup()?,
                    Slot::Worker | Slot::Check => site.mirror.end_setup()?,
                }
                let first_offset = programs::start_once(&site.dir, &site.mirror.git_dirs(), &launch)?;
                let offset = launch.spool_offset.unwrap_or(first_offset);
                self.attachment.attach(site.dir.join(launch.slot.folder()), offset);
            }
            (Call::Stop { token }, Some(site)) => programs::stop(&site.dir, token.as_deref())?,
            (Call::Remove, Some(site)) => site.remove()?,
        }
        Ok(Value::Null)
    }

    fn pack(&self, site: &Site, since: Option<&str>) -> Result<Parcel> {
        if site.mirror.is_setting_up() {
            return Ok(Parcel { commit: None, left_out: Vec::new() });
        }
        let packed = site.mirror.pack(since)?;
        if let Some(commit) = &packed.parcel {
            let bundle = NamedTempFile::new().at(env::temp_dir())?;
            site.mirror.write_bundle(commit, since, bundle.path())?;
            self.sender.send_file(bundle.path())?;
        }
        Ok(Parcel { commit: packed.parcel, left_out: packed.left_out })
    }
}
