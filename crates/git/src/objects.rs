//! Looks up refs and commits through one long-lived `git cat-file`.
//!
//! Starting git costs about a hundred times as much as a question over a pipe, and a run asks many.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use parking_lot::Mutex;

use crate::Result;
use crate::checkout::Checkout;
use crate::error::At;

#[derive(Debug)]
pub(crate) struct Objects {
    view: Checkout,
    reader: Mutex<Option<Reader>>,
}

struct Object {
    id: String,
    size: usize,
    content: Vec<u8>,
}

impl Objects {
    pub(crate) fn new(view: Checkout) -> Self {
        Self { view, reader: Mutex::new(None) }
    }

    /// The id of what `name` refers to, in any syntax of `git rev-parse`.
    pub(crate) fn id(&self, name: impl AsRef<[u8]>) -> Result<Option<String>> {
        Ok(self.ask("info", name.as_ref())?.map(|object| object.id))
    }

    pub(crate) fn parents(&self, commit: &str) -> Result<Vec<String>> {
        let content = self.ask("contents", commit.as_bytes())?.map(|object| object.content);
        let content = content.unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let parents = text.lines().skip(1).map_while(|line| line.strip_prefix("parent "));
        Ok(parents.map(str::to_owned).collect())
    }

    pub(crate) fn size(&self, id: &str) -> Result<u64> {
        Ok(self.ask("info", id.as_bytes())?.map_or(0, |object| object.size as u64))
    }

    pub(crate) fn contents(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        Ok(self.ask("contents", name.as_ref())?.map(|object| object.content))
    }

    /// A commit's message, if the commit still exists.
    pub(crate) fn message(&self, commit: &str) -> Result<Option<String>> {
        let content = self.contents(format!("{commit}^{{commit}}"))?;
        Ok(content.and_then(|it| Some(String::from_utf8_lossy(&it).split_once("\n\n")?.1.to_owned())))
    }

    /// Makes the next question start a new reader, which knows nothing of deleted objects.
    pub(crate) fn restart(&self) {
        *self.reader.lock() = None;
    }

    fn ask(&self, verb: &str, name: &[u8]) -> Result<Option<Object>> {
        if name.iter().any(|byte| b"\0\r\n".contains(byte)) {
            return Ok(None);
        }
        let mut slot = self.reader.lock();
        if let Some(Ok(answer)) = slot.as_mut().map(|reader| reader.ask(verb, name)) {
            return Ok(answer);
        }
        slot.insert(Reader::start(&self.view)?).ask(verb, name).at(&self.view.top)
    }
}

#[derive(Debug)]
struct Reader {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    fn start(view: &Checkout) -> Result<Self> {
        let mut child = view.git("cat-file --batch-command").spawn()?;
        let questions = child.stdin.take().expect("stdin is piped");
        let answers = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, questions, answers })
    }

    fn ask(&mut self, verb: &str, name: &[u8]) -> io::Result<Option<Object>> {
        self.questions.write_all(&[verb.as_bytes(), b" ", name, b"\n"].concat())?;
        let mut header = Vec::new();
        if self.answers.read_until(b'\n', &mut header)? == 0 {
            return Err(io::Error::other("git cannot read this repository"));
        }
        // Either "<id> <type> <size>", or the name followed by a word such as "missing".
        let header = String::from_utf8_lossy(&header);
        let words: Vec<&str> = header.split_ascii_whitespace().collect();
        let [id, _, size] = words[..] else { return Ok(None) };
        let Ok(size) = size.parse::<usize>() else { return Ok(None) };
        let mut content = Vec::new();
        if verb == "contents" {
            content.resize(size + 1, 0);
            self.answers.read_exact(&mut content)?;
            content.pop();
        }
        Ok(Some(Object { id: id.to_owned(), size, content }))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // It only reads, so killing it loses nothing; an error means that it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
