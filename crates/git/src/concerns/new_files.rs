//! What nobody means to commit: secrets, installed dependencies and artefacts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::ConcernKind;
use crate::ignored::CACHE_TAG;
use crate::status::LARGE_FILE;
use crate::trees::{Difference, Entry, name_in};
use crate::{Repo, Result};

pub(crate) const INSTALL_FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "jspm_packages",
    ".pnpm-store",
    ".venv",
    ".tox",
    "site-packages",
    "vendor/bundle",
    "Pods",
    ".terraform",
];
/// A file by which a tool marks the folder that it fills, whatever that is called.
const INSTALL_MARKS: &[&str] = &["pyvenv.cfg", CACHE_TAG];
const VENDOR_MARKS: &[&str] = &["vendor/modules.txt", "vendor/autoload.php"];
/// Nobody writes this many files by hand in one new folder.
const MANY_FILES: usize = 1_000;

const SECRET_NAMES: &[&str] = &[
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".git-credentials",
    ".htpasswd",
    ".dev.vars",
    "credentials",
    "credentials.json",
    "secrets.json",
    "secrets.yml",
    "secrets.yaml",
    "secrets.toml",
];
const SECRET_ENDINGS: &[&str] =
    &["env", "pem", "key", "p12", "pfx", "jks", "keystore", "ppk", "kdbx", "tfstate"];
/// A part of a name that says that the file only shows the form.
const SAMPLE_WORDS: &[&str] =
    &["example", "examples", "sample", "template", "tmpl", "dist", "defaults", "schema"];
/// `.env.ts` is a program.
const SOURCE_ENDINGS: &[&str] = &["js", "mjs", "cjs", "ts", "py", "md"];
/// How well-known tokens begin, and the least number of letters after that.
const TOKENS: &[(&str, usize)] = &[
    ("ghp_", 36),
    ("github_pat_", 60),
    ("sk-ant-", 60),
    ("sk_live_", 24),
    ("npm_", 36),
    ("_authToken=", 24),
    ("AKIA", 16),
];
const MAX_SEARCHED_SIZE: u64 = 64 << 10;

impl Repo {
    pub(super) fn odd_new_files(
        &self,
        from: &str,
        changes: &[Difference],
    ) -> Result<[(ConcernKind, Vec<PathBuf>); 3]> {
        let installed = self.installed_folders(from, changes)?;
        let removed = changes.iter().filter(|it| it.new.is_none());
        let moved: HashMap<_, _> = removed.filter_map(|it| Some((&it.old.as_ref()?.id, &it.path))).collect();
        let (mut secrets, mut large) = (Vec::new(), Vec::new());
        for Difference { path, old, new } in changes {
            let Some(new) = new.as_ref().filter(|new| new.is_file()) else { continue };
            if path.ancestors().any(|above| installed.contains(above)) {
                continue;
            }
            // What the file was before, here or under another name.
            let old = old.as_ref().map(|old| (path, old)).or(moved.get(&new.id).map(|path| (*path, new)));
            let is_large = |entry: &Entry| self.objects.size(&entry.id).map(|size| size > LARGE_FILE);
            if is_large(new)? && !old.map_or(Ok(false), |(_, old)| is_large(old))? {
                large.push(path.clone());
            }
            let found = self.count_secrets(path, new)?;
            if found > 0 && found > old.map_or(Ok(0), |(path, old)| self.count_secrets(path, old))? {
                secrets.push(path.clone());
            }
        }
        let installed = installed.into_iter().collect();
        Ok([(ConcernKind::Secret, secrets), (ConcernKind::Installed, installed), (ConcernKind::Large, large)])
    }

    fn count_secrets(&self, path: &Path, file: &Entry) -> Result<usize> {
        let is_searched = file.is_file() && self.objects.size(&file.id)? <= MAX_SEARCHED_SIZE;
        let text = if is_searched { self.objects.contents(&file.id)? } else { None };
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
        Ok(usize::from(is_named_as_secret(path, &text)) + count_keys(&text))
    }

    /// Only folders that are new: a repository that tracks its dependencies means to.
    fn installed_folders(&self, from: &str, changes: &[Difference]) -> Result<BTreeSet<PathBuf>> {
        let mut counts: BTreeMap<&Path, usize> = BTreeMap::new();
        let mut suspects = BTreeSet::new();
        for path in changes.iter().filter(|it| it.old.is_none()).map(|it| &it.path) {
            if INSTALL_MARKS.iter().chain(VENDOR_MARKS).any(|mark| path.ends_with(mark)) {
                suspects.extend(path.parent());
            }
            for above in path.ancestors() {
                *counts.entry(above).or_default() += 1;
            }
        }
        let is_suspect = |path: &Path, count| {
            count >= MANY_FILES || INSTALL_FOLDERS.iter().any(|name| path.ends_with(name))
        };
        suspects.extend(
            counts.into_iter().filter(|&(path, count)| is_suspect(path, count)).map(|(path, _)| path),
        );
        let mut found = BTreeSet::new();
        for folder in suspects {
            if !folder.ancestors().any(|above| found.contains(above))
                && self.objects.id(name_in(from, folder))?.is_none()
            {
                found.insert(folder.to_owned());
            }
        }
        Ok(found)
    }
}

fn is_named_as_secret(path: &Path, text: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_sample = name.split(['.', '-', '_']).any(|part| SAMPLE_WORDS.contains(&part));
    let is_public = text.contains("-----BEGIN CERTIFICATE") || text.contains(" PUBLIC KEY");
    let is_named_so = SECRET_NAMES.contains(&name.as_str())
        || SECRET_ENDINGS.contains(&ending)
        || name.starts_with(".env.") && !SOURCE_ENDINGS.contains(&ending);
    is_named_so && !is_sample && !is_public
}

/// A key's first line or a token's prefix alone is code that handles them.
fn count_keys(text: &str) -> usize {
    let run = |text: &str, others: &str| {
        text.chars().take_while(|it| it.is_ascii_alphanumeric() || others.contains(*it)).count()
    };
    let after = |mark: &'static str| text.split(mark).skip(1);
    let is_varied = |token: &str| token.chars().take(20).collect::<HashSet<_>>().len() > 8;
    let keys =
        after("PRIVATE KEY-----").filter(|rest| run(rest.trim_start_matches("\\n").trim_start(), "+/") >= 40);
    let tokens = TOKENS.iter().flat_map(|&(prefix, length)| {
        let others = if length > 36 || prefix.ends_with('=') { "_-" } else { "" };
        let is_example = move |rest: &str| rest.chars().take(length).collect::<String>().contains("EXAMPLE");
        after(prefix).filter(move |rest| run(rest, others) >= length && is_varied(rest) && !is_example(rest))
    });
    keys.count() + tokens.count()
}
