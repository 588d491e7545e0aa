//! Watching and serving checklists.

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, sleep};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use rustix::fs::inotify;

use crate::daemon::{Daemon, Project};
use crate::footprint::LINEAR;
use crate::net::{Http, Socket, read_head};
use crate::process::{peak_rss_mib, rss_mib};
use crate::report::{Report, Target, medians, milliseconds};

const LIST: &str = "/api/deck/tentacles";

fn checklist(items: usize) -> String {
    let line = |n| {
        format!(
            "- [{}] Item {n}: handle the case that the last review found\n",
            if n % 3 == 0 { 'x' } else { ' ' }
        )
    };
    (0..items).map(line).collect()
}

/// A project of equal tentacles, and a way to change one of them.
struct Lists {
    project: Project,
    first: PathBuf,
    text: String,
}

impl Lists {
    fn new(tentacles: usize, items: usize) -> Result<Self> {
        let (project, text) = (Project::new(&[])?, checklist(items));
        let paths: Result<Vec<_>> =
            (0..tentacles).map(|n| project.tentacle(&format!("area-{n}"), &text)).collect();
        Ok(Self { first: paths?.swap_remove(0), project, text })
    }

    /// Saves by renaming, as editors do, and waits until `sees` finds the new item.
    fn save(&self, mut sees: impl FnMut(&[u8]) -> Result<bool>) -> Result<f64> {
        let new_item = format!("Added at {}", UNIX_EPOCH.elapsed()?.as_nanos());
        let draft = self.project.home().join("draft");
        fs::write(&draft, format!("{}- [ ] {new_item}\n", self.text))?;
        sleep(Duration::from_millis(30));
        milliseconds(|| {
            fs::rename(&draft, &self.first)?;
            while !sees(new_item.as_bytes())? {}
            Ok(())
        })
    }

    fn save_for(&self, events: &mut Socket) -> Result<f64> {
        self.save(|item| Ok(contains(&events.read()?.into_data(), item)))
    }
}

fn contains(bytes: &[u8], wanted: &[u8]) -> bool {
    memchr::memmem::find(bytes, wanted).is_some()
}

fn follow(daemon: &Daemon) -> Result<Socket> {
    let mut events = daemon.socket("/api/events/ws")?;
    events.read().context("no snapshot")?;
    Ok(events)
}

/// A thread that reads `file` whenever something is moved into its folder.
fn bare_reader(file: &Path) -> Result<Receiver<Vec<u8>>> {
    let watch = inotify::init(inotify::CreateFlags::CLOEXEC)?;
    inotify::add_watch(&watch, file.parent().context("no folder")?, inotify::WatchFlags::MOVED_TO)?;
    let ((sender, receiver), file) = (mpsc::channel(), file.to_owned());
    thread::spawn(move || -> Result<()> {
        loop {
            rustix::io::read(&watch, &mut [0; 4096])?;
            sender.send(fs::read(&file)?)?;
        }
    });
    Ok(receiver)
}

pub(crate) fn save_to_event(report: &mut Report) -> Result<()> {
    let lists = [Lists::new(1, 50)?, Lists::new(200, 50)?, Lists::new(1, 50)?];
    let daemons = [lists[0].project.serve()?, lists[1].project.serve()?];
    let mut events = [follow(&daemons[0])?, follow(&daemons[1])?];
    let reads = bare_reader(&lists[2].first)?;
    let [one, many, bare] = medians(60, |contender| match events.get_mut(contender) {
        Some(events) => lists[contender].save_for(events),
        None => lists[contender].save(|item| Ok(contains(&reads.recv()?, item))),
    })?;
    report.excess("Save of todo.md to event", "ms", one, ("bare inotify reader", bare), Target::AtMost(5.0));
    report.ratio("The same with 200 tentacles", "ms", many, ("with one", one), Target::AtMost(1.1));
    Ok(())
}

/// The least that a file server can do: a header, then the kernel copies the file.
fn serve_file(file: PathBuf) -> Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    thread::spawn(move || -> Result<()> {
        let (mut stream, _) = listener.accept()?;
        stream.set_nodelay(true)?;
        let mut requests = BufReader::new(stream.try_clone()?);
        loop {
            read_head(&mut requests)?;
            let body = File::open(&file)?;
            stream.write_all(
                format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.metadata()?.len()).as_bytes(),
            )?;
            let (mut left, mut offset) = (body.metadata()?.len() as usize, 0);
            while left > 0 {
                left -= rustix::fs::sendfile(&stream, &body, Some(&mut offset), left)?;
            }
        }
    });
    Ok(port)
}

pub(crate) fn list(report: &mut Report) -> Result<()> {
    let lists = Lists::new(200, 50)?;
    let mut daemon = lists.project.serve()?;
    let (copy, mut events) = (lists.project.home().join("list.json"), follow(&daemon)?);
    fs::write(&copy, daemon.http.send("GET", LIST, "")?)?;
    let mut file_server = Http::open(serve_file(copy)?)?;
    let get = |http: &mut Http| milliseconds(|| http.send("GET", LIST, "").map(drop));
    let [ours, file] = medians(200, |contender| get([&mut daemon.http, &mut file_server][contender]))?;
    report.ratio("List of 200 tentacles x 50 items", "ms", ours, ("static file", file), Target::AtMost(2.0));
    let [changed] = medians(20, |_| lists.save_for(&mut events).and_then(|_| get(&mut daemon.http)))?;
    report.value("The first list after a save", "ms", changed, Target::None);
    Ok(())
}

pub(crate) fn many_and_long(report: &mut Report) -> Result<()> {
    let empty = Lists::new(1, 1)?;
    let baseline = rss_mib(empty.project.serve()?.process.pid())?;
    let scales = [
        ("2,000 tentacles x 50 items", [(2000, 50), (200, 50)]),
        ("A list of 50,000 items", [(1, 50_000), (1, 5000)]),
    ];
    for (name, sizes) in scales {
        let lists = [Lists::new(sizes[0].0, sizes[0].1)?, Lists::new(sizes[1].0, sizes[1].1)?];
        let mut memory = [0.0; 2];
        let [large, small] = medians(5, |scale| {
            milliseconds(|| {
                let mut daemon = lists[scale].project.serve()?;
                let items = memchr::memmem::find_iter(daemon.http.send("GET", LIST, "")?, b"\"Item ").count();
                ensure!(items == sizes[scale].0 * sizes[scale].1, "the list has {items} items");
                memory[scale] = peak_rss_mib(daemon.process.pid())? - baseline;
                Ok(daemon)
            })
        })?;
        report.ratio(&format!("{name}: start and list"), "ms", large, ("a tenth", small), LINEAR);
        report.ratio(&format!("{name}: added memory"), "MiB", memory[0], ("a tenth", memory[1]), LINEAR);

        let daemons = [lists[0].project.serve()?, lists[1].project.serve()?];
        let mut events = [follow(&daemons[0])?, follow(&daemons[1])?];
        let [large, small] = medians(9, |scale| lists[scale].save_for(&mut events[scale]))?;
        report.ratio(&format!("{name}: save to event"), "ms", large, ("a tenth", small), LINEAR);
    }
    Ok(())
}
