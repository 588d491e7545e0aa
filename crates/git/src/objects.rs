//! Looks up refs and commits through one long-lived `git cat-file`.
//!
//! Starting git costs about a hundred times as much as a question over a pipe, and a run asks many.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout};

use parking_lot::Mutex;

use crate::Result;
use crate::command::Git;
use crate::error::At;

#[derive(Debug)]
pub(crate) struct Objects {
    dir: PathBuf,
    reader: Mutex<Option<Reader>>,
}

struct Object {
    id: String,
    content: Vec<u8>,
}

impl Objects {
    pub(crate) fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), reader: Mutex::new(None) }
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

    fn ask(&self, verb: &str, name: &[u8]) -> Result<Option<Object>> {
        if name.iter().any(|byte| b"\0\r\n".contains(byte)) {
            return Ok(None);
        }
        let mut slot = self.reader.lock();
        if let Some(Ok(answer)) = slot.as_mut().map(|reader| reader.ask(verb, name)) {
            return Ok(answer);
        }
        slot.insert(Reader::start(&self.dir)?).ask(verb, name).at(&self.dir)
    }
}

#[derive(Debug)]
struct Reader {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    fn start(dir: &Path) -> Result<Self> {
        let mut child = Git::new(dir, "cat-file --batch-command").spawn()?;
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
        }
        Ok(Some(Object { id: id.to_owned(), content }))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // It only reads, so killing it loses nothing; an error means that it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
