//! From a remote's name to the forge behind it.

use std::collections::HashMap;
use std::sync::Arc;

use octodeck_forge::{Address, Forge, GitHub, Gitea, Issue};
use octodeck_git::Repo;
use octodeck_project::{ForgeKind, Project, Settings};
use parking_lot::Mutex;

use crate::error::{Error, Kind, Result};

/// In a fork, by convention, the repository that it was made from.
const UPSTREAM: &str = "upstream";

/// Each is kept, since it remembers its login and its rate limit.
#[derive(Default)]
pub(crate) struct Forges(Mutex<HashMap<String, Arc<dyn Forge>>>);

pub(crate) fn address_of(repo: &Repo, remote: &str) -> Result<Address> {
    repo.remote_urls(remote)?.iter().find_map(|url| Address::parse(url)).ok_or_else(|| {
        Error::new(Kind::BadInput, "no_forge", format!("The remote {remote} is not a repository on a forge"))
            .hint("Give it an address such as git@github.com:OWNER/NAME.git")
    })
}

/// The owner of `origin`, if an `upstream` remote has another.
pub(crate) fn fork_owner(repo: &Repo) -> Option<String> {
    let [own, theirs] = ["origin", UPSTREAM].map(|remote| address_of(repo, remote).ok().map(|it| it.owner));
    own.filter(|own| theirs.is_some_and(|theirs| theirs != *own))
}

impl Forges {
    pub(crate) fn of(&self, repo: &Repo, settings: &Settings, remote: &str) -> Result<Arc<dyn Forge>> {
        let mut address = address_of(repo, remote)?;
        let named = settings.forges.get(&address.host);
        let is_github = ["github.com", "ssh.github.com"].contains(&&*address.host);
        let usual_site = is_github.then(|| "https://github.com".to_owned());
        address.site = named.and_then(|it| it.url.clone()).or(usual_site).unwrap_or(address.site);
        let kind = named.map_or(if is_github { ForgeKind::Github } else { ForgeKind::Gitea }, |it| it.kind);
        let (top, site, urls) = (repo.top().to_owned(), address.site.clone(), repo.remote_urls(remote)?);
        let mut known = self.0.lock();
        let forge = known.entry(format!("{kind:?} {address:?}")).or_insert_with(|| match kind {
            ForgeKind::Github => Arc::new(GitHub::new(address)),
            ForgeKind::Gitea | ForgeKind::Forgejo => {
                Arc::new(Gitea::new(address, Box::new(move || Repo::login_for(&top, &site, &urls))))
            }
        });
        Ok(forge.clone())
    }

    /// The remote that takes pull requests. An `upstream` does only if the forge says that the pushed repository
    /// is a fork of it, so that a private copy's work is never offered to the public.
    pub(crate) fn home_remote(&self, repo: &Repo, settings: &Settings) -> Result<String> {
        let own = repo.push_remote()?;
        let (host, parent) = (address_of(repo, &own)?.host, self.of(repo, settings, &own)?.parent()?);
        let is_parent = |remote: &&str| {
            let names = address_of(repo, remote).ok().filter(|it| it.host == host).zip(parent.as_ref());
            names.is_some_and(|(it, parent)| format!("{}/{}", it.owner, it.name).eq_ignore_ascii_case(parent))
        };
        Ok([UPSTREAM, "origin"].into_iter().find(is_parent).map_or(own, str::to_owned))
    }
}

/// The forge's open issues that have all of these labels.
pub fn open_issues(project: &Project, settings: &Settings, labels: &[String]) -> Result<Vec<Issue>> {
    let repo = Repo::open(project.root())?.ok_or(octodeck_git::PublishError::NoRemote)?;
    let forges = Forges::default();
    Ok(forges.of(&repo, settings, &forges.home_remote(&repo, settings)?)?.issues(labels)?)
}
