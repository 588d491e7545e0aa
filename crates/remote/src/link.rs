//! Home's end of a link: the ssh or kubectl process, and calls to the outpost behind it.

use std::io::{self, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::error::At;
use crate::host::Host;
use crate::protocol::{Call, FromOutpost, Notice, ToOutpost};
use crate::wire::{Receiver, Sender};
use crate::{Error, Result, VERSION};

/// How long a program that has closed its output gets to give its exit code.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

type Answer = (Result<serde_json::Value, String>, Option<NamedTempFile>);

pub(crate) struct Link {
    carrier: Arc<Mutex<Child>>,
    pub(crate) sender: Sender,
    answers: mpsc::Receiver<Answer>,
    /// Disconnected once the link has broken.
    pub(crate) notices: mpsc::Receiver<(Notice, Vec<u8>)>,
}

pub(crate) fn cannot_start(command: &Command, cause: &io::Error) -> Error {
    let message = format!("{} cannot be started: {cause}", command.get_program().display());
    Error::refused(message, "Install it on the machine that the daemon runs on.")
}

impl Link {
    /// The attached terminal's output is written to `screen` as it comes, also during a call.
    pub(crate) fn open(host: &dyn Host, mut command: Command, screen: Option<io::Stdout>) -> Result<Self> {
        // A file, since a pipe that nobody reads would fill, and a ProxyCommand may keep one open.
        let mut stderr = tempfile::tempfile().at(std::env::temp_dir())?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone().at("stderr")?);
        let mut child = command.spawn().map_err(|cause| cannot_start(&command, &cause))?;
        let sender = Sender::new(child.stdin.take().expect("stdin is piped").into());
        let mut receiver = Receiver::new(child.stdout.take().expect("stdout is piped").into());
        let ((answer, answers), (notice, notices)) = (mpsc::channel(), mpsc::channel());
        let link = Self { carrier: Arc::new(Mutex::new(child)), sender, answers, notices };

        let Some(version) = receiver.greeting() else {
            let (code, mut said) = (link.exit_code(), Vec::new());
            stderr.rewind().and_then(|()| stderr.read_to_end(&mut said)).at("stderr")?;
            return Err(host.explain(code, &String::from_utf8_lossy(&said)));
        };
        if version != VERSION {
            let message = format!("{} has octodeck {version}, but this is {VERSION}", host.name());
            return Err(Error::refused(message, "Use the same version on both sides."));
        }
        let carrier = Arc::clone(&link.carrier);
        thread::spawn(move || {
            while let Ok((message, bytes)) = receiver.next() {
                // Whoever has stopped listening is about to drop the link.
                match (message, screen.as_ref()) {
                    (FromOutpost::Answer(result), _) => drop(answer.send((result, receiver.take_file()))),
                    (FromOutpost::Notice(news), _) => drop(notice.send((news, bytes))),
                    (FromOutpost::Output, Some(mut screen)) => {
                        let _ = screen.write_all(&bytes).and_then(|()| screen.flush());
                    }
                    (FromOutpost::Output, None) => {}
                }
            }
            // This frees anyone who is stuck writing to a link that went silent.
            let _ = carrier.lock().kill();
        });
        Ok(link)
    }

    pub(crate) fn call<T: DeserializeOwned>(&self, call: Call) -> Result<T> {
        self.call_with(call, &[]).map(|(answer, _)| answer)
    }

    /// Also gives the file that came with the answer.
    pub(crate) fn call_with<T: DeserializeOwned>(
        &self,
        call: Call,
        bytes: &[u8],
    ) -> Result<(T, Option<NamedTempFile>)> {
        self.sender.send(&ToOutpost::Call(call), bytes)?;
        let (answer, file) = self.answers.recv().map_err(|_| Error::link_broke())?;
        Ok((serde_json::from_value(answer.map_err(Error::Far)?).at("the outpost's answer")?, file))
    }

    fn exit_code(&self) -> Option<i32> {
        let deadline = Instant::now() + EXIT_PATIENCE;
        while Instant::now() < deadline {
            if let Some(status) = self.carrier.lock().try_wait().ok()? {
                return status.code();
            }
            thread::sleep(Duration::from_millis(5));
        }
        None
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let mut carrier = self.carrier.lock();
        let _ = carrier.kill();
        let _ = carrier.wait();
    }
}
