//! Requests to a forge: one at a time, page by page, and none while it has asked for a pause.

use std::os::unix::process::CommandExt;
use std::process::{Command, Output};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

const TIME_LIMIT: Duration = Duration::from_secs(60);
/// GitHub's advice for a limit that names no time.
const USUAL_PAUSE: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);
/// The most that Gitea gives by default. Each forge ignores the other's name for it.
const PAGE_SIZE: &str = "limit=50&per_page=100";
const UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Gives an HTTP answer with its head, as `--include` prints it.
pub(crate) trait Transport: Send + Sync {
    fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<String>;
    /// The forge has refused the login.
    fn no_login(&self, said: String) -> Error;
}

pub(crate) struct Api {
    transport: Box<dyn Transport>,
    pause: Mutex<Pause>,
}

#[derive(Default)]
struct Pause {
    /// With the answer to give until then.
    until: Option<(Instant, Error)>,
    failures: u32,
}

pub(crate) struct Answer {
    status: u16,
    headers: Vec<(String, String)>,
    pub(crate) body: String,
}

pub(crate) fn segment(text: &str) -> String {
    utf8_percent_encode(text, UNRESERVED).to_string()
}

pub(crate) fn run(program: &'static str, command: &mut Command, input: &str) -> Result<Output> {
    command.env_remove("OCTODECK_TOKEN").process_group(0);
    let output = octodeck_git::capture(command, input.as_bytes(), TIME_LIMIT).map_err(|error| {
        let is_missing = error.kind() == std::io::ErrorKind::NotFound;
        if is_missing { Error::Missing(program) } else { Error::Down(error.to_string()) }
    })?;
    output.ok_or_else(|| Error::Down(format!("no answer in {TIME_LIMIT:?}")))
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}

impl Answer {
    fn parse(raw: &str) -> Result<Self> {
        let (head, body) = raw.split_once("\r\n\r\n").unwrap_or((raw, ""));
        let status = head.split_whitespace().nth(1).and_then(|status| status.parse().ok());
        let pairs = head.lines().skip(1).filter_map(|line| line.split_once(':'));
        Ok(Self {
            status: status.ok_or_else(|| Error::Unreadable("it has no status".to_owned()))?,
            headers: pairs.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect(),
            body: body.to_owned(),
        })
    }

    fn header(&self, wanted: &str) -> Option<&str> {
        self.headers.iter().find(|(name, _)| name == wanted).map(|(_, value)| &**value)
    }

    pub(crate) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(|error| Error::Unreadable(error.to_string()))
    }

    fn message(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten().map(|error| &error["message"]);
        let said: Vec<_> = [&body["message"]].into_iter().chain(details).filter_map(Value::as_str).collect();
        if said.is_empty() { "no reason given".to_owned() } else { said.join(": ") }
    }

    fn is_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }

    /// GraphQL says so with the status 200.
    fn is_limited(&self) -> bool {
        let says_so = || self.message().to_lowercase().contains("rate limit");
        match self.status {
            429 => true,
            403 => self.is_spent() || self.header("retry-after").is_some() || says_so(),
            200 => self.is_spent() && says_so(),
            _ => false,
        }
    }

    fn asked_pause(&self) -> Option<Duration> {
        let seconds = |name| self.header(name)?.parse().ok().map(Duration::from_secs);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let reset = seconds("x-ratelimit-reset").filter(|_| self.is_spent()).map(|at| at.saturating_sub(now));
        seconds("retry-after").or(reset).or(self.is_limited().then_some(USUAL_PAUSE))
    }
}

impl Api {
    pub(crate) fn new(transport: impl Transport + 'static) -> Self {
        Self { transport: Box::new(transport), pause: Mutex::default() }
    }

    pub(crate) fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Answer> {
        let mut pause = self.pause.lock();
        if let Some((_, error)) = pause.until.as_ref().filter(|(until, _)| Instant::now() < *until) {
            return Err(error.clone());
        }
        let answer = self.transport.send(method, path, body).and_then(|raw| Answer::parse(&raw));
        let asked = answer.as_ref().ok().and_then(Answer::asked_pause);
        let answer = answer.and_then(|answer| match answer.status {
            _ if answer.is_limited() => Err(Error::Limited),
            200..300 => Ok(answer),
            401 => Err(self.transport.no_login(answer.message())),
            status @ 500.. => Err(Error::Down(format!("it answered {status}"))),
            status => Err(Error::Refused { status, said: answer.message() }),
        });
        let outage = answer.as_ref().err().filter(|error| matches!(error, Error::Down(_))).cloned();
        pause.failures = if outage.is_some() { pause.failures + 1 } else { 0 };
        let backoff = Duration::from_millis(500 << pause.failures.min(7));
        let span = asked.map(|asked| asked.min(LONGEST_PAUSE)).or(outage.as_ref().map(|_| backoff));
        pause.until = span.map(|span| (Instant::now() + span, outage.unwrap_or(Error::Limited)));
        answer
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call("GET", path, None)?.json()
    }

    /// `None` if there is no such thing.
    pub(crate) fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        self.get(path).map(Some).or_else(|error| if error.has_status(404) { Ok(None) } else { Err(error) })
    }

    /// Every page of a list: the whole answer, or the one under `key`. No address that the forge gives is followed.
    pub(crate) fn all<T: DeserializeOwned>(&self, path: &str, key: Option<&str>) -> Result<Vec<T>> {
        let (mut all, joint) = (Vec::new(), if path.contains('?') { '&' } else { '?' });
        for page in 1.. {
            let answer = self.call("GET", &format!("{path}{joint}{PAGE_SIZE}&page={page}"), None)?;
            let mut body: Value = answer.json()?;
            let list = key.and_then(|key| body.get_mut(key).map(Value::take)).unwrap_or(body);
            let found: Option<Vec<T>> =
                serde_json::from_value(list).map_err(|error| Error::Unreadable(error.to_string()))?;
            let before = all.len();
            all.extend(found.into_iter().flatten());
            // Some of Gitea's lists have only their count.
            let total = answer.header("x-total-count").and_then(|total| total.parse().ok()).unwrap_or(0);
            let has_more = answer.header("link").is_some_and(|link| link.contains("rel=\"next\""));
            if all.len() == before || !has_more && all.len() >= total {
                break;
            }
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// Its answers, and the paths that it was asked for.
    #[derive(Clone)]
    struct Script(Arc<Mutex<(Vec<&'static str>, Vec<String>)>>);

    impl Transport for Script {
        fn send(&self, _: &str, path: &str, _: Option<&Value>) -> Result<String> {
            let (answers, asked) = &mut *self.0.lock();
            asked.push(path.to_owned());
            Ok(answers.remove(0).replace('\n', "\r\n"))
        }

        fn no_login(&self, said: String) -> Error {
            Error::NoLogin { said, hint: String::new() }
        }
    }

    fn scripted(answers: &[&'static str]) -> (Api, Script) {
        let script = Script(Arc::new(Mutex::new((answers.to_vec(), Vec::new()))));
        (Api::new(script.clone()), script)
    }

    #[test]
    fn nothing_is_sent_during_a_pause_that_the_forge_has_asked_for() {
        let limits = [
            "HTTP/2 429\n\n",
            "HTTP/2 403\nRetry-After: 600\n\n{}",
            "HTTP/2 403\n\n{\"message\": \"You have exceeded a secondary rate limit\"}",
            "HTTP/2 200\nX-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 99999999999\n\n{\"errors\": [{\"message\": \"API rate limit exceeded\"}]}",
            "HTTP/2 200\nX-Ratelimit-Remaining: 0\nX-Ratelimit-Reset: 99999999999\n\n{}",
        ];
        for limit in limits {
            let (api, script) = scripted(&[limit]);
            let _ = api.get::<Value>("a");
            assert!(matches!(api.get::<Value>("b"), Err(Error::Limited)), "{limit}");
            assert_eq!(script.0.lock().1, ["a"]);
        }
    }

    #[test]
    fn a_refusal_is_no_pause_and_keeps_the_forges_words() {
        let (api, _) = scripted(&["HTTP/2 403\n\n{\"message\": \"Not yours\"}", "HTTP/2 200\n\n7"]);
        assert_eq!(api.get::<u8>("a").unwrap_err().to_string(), "the forge answered 403: Not yours");
        assert_eq!(api.get::<u8>("b").unwrap(), 7);
    }

    #[test]
    fn a_list_is_read_to_its_last_page() {
        let pages = [
            "HTTP/2 200\nLink: <https://elsewhere.example>; rel=\"next\"\n\n[1]",
            "HTTP/2 200\nX-Total-Count: 3\n\n[2]",
            "HTTP/2 200\nX-Total-Count: 3\n\n[3]",
        ];
        let (api, script) = scripted(&pages);
        assert_eq!(api.all::<u8>("list?a=b", None).unwrap(), [1, 2, 3]);
        assert_eq!(script.0.lock().1[1], format!("list?a=b&{PAGE_SIZE}&page=2"));
    }
}
