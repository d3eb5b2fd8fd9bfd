//! Exhibits: what a node leaves in the run directory for `status`, the report and the served page to show.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use workhorse_files::{MIB, json, read_text};

use crate::file_names::file_name;
use crate::{Paths, digest, store};

const FOLDER: &str = "exhibits";
const VERSION: u32 = 1;
const MOST_BYTES: u64 = 8 * MIB;
const MOST_DIFF_BYTES: usize = 1 << 20;

/// Evidence for a person: a title, facts, a table and images. All its text is shown as plain text.
///
/// One that has a `branch` or a `diff` is a piece of work, which is listed as ready unless it has not `passed`.
///
/// ```
/// # use workhorse_engine::{Paths, exhibit::Exhibit};
/// # let (dir, at) = (tempfile::tempdir()?, &mut Paths::default());
/// # at.run_dir = dir.path().into();
/// let mut receipt = Exhibit::new("Receipt");
/// receipt.passed = Some(true);
/// receipt.facts.push(("Code digest".into(), "9f2c41".into()));
/// receipt.columns = vec!["Criterion".into(), "Proved by".into()];
/// receipt.rows.push(vec!["A note can be added".into(), "the list has 1 item".into()]);
/// receipt.leave(at, "receipt-add-note");
/// # assert_eq!(Exhibit::all(&at.run_dir).len(), 1);
/// # anyhow::Ok(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exhibit {
    /// What it is.
    pub title: String,
    /// The work that it is about, as the flow's `work_id` label names it.
    pub work_id: Option<String>,
    /// Its verdict, if it gives one.
    pub passed: Option<bool>,
    /// Names with their values.
    pub facts: Vec<(String, String)>,
    /// The headings of its table.
    pub columns: Vec<String>,
    /// The rows of its table. A cell may have several lines.
    pub rows: Vec<Vec<String>>,
    /// Captions, each with a PNG or JPEG file. A relative path starts at the repository's root.
    pub images: Vec<(String, PathBuf)>,
    /// The branch that holds the work.
    pub branch: Option<String>,
    /// The address of each pull request that proposes the work.
    pub pull_requests: Vec<String>,
    /// The work as a patch in git's format. What follows its first mebibyte is left out.
    pub diff: String,
    /// What a maintainer would want pointed out.
    pub remarks: Vec<String>,
}

/// `exhibits/<key>.json`.
#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    at: Timestamp,
    title: String,
    work_id: Option<String>,
    passed: Option<bool>,
    facts: Vec<(String, String)>,
    columns: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Each caption with the name of a file in the same folder.
    images: Vec<(String, String)>,
    #[serde(default)]
    branch: Option<String>,
    #[serde(default)]
    pull_requests: Vec<String>,
    #[serde(default)]
    diff: String,
    #[serde(default)]
    remarks: Vec<String>,
}

impl Exhibit {
    /// One with nothing but its title.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Puts it in the run directory, with copies of its images, in place of any other with this key.
    ///
    /// It is safe to repeat. The run does not depend on it, so whatever goes wrong is only a warning.
    pub fn leave(self, at: &Paths, key: &str) {
        // A node that is called outside any run has nowhere to leave it.
        if at.run_dir.is_absolute()
            && let Err(error) = self.write(at, key)
        {
            tracing::warn!("the report will lack the exhibit `{key}`: {error:#}");
        }
    }

    /// Says of the work that was left on `branch` that it is on `other` now. Trouble is only a warning.
    pub fn moved(at: &Paths, branch: &str, other: &str) {
        Stored::amend(at, branch, |stored| stored.branch = Some(other.to_owned()));
    }

    /// Says of the work that was left on `branch` that this pull request proposes it. Trouble is only a warning.
    pub fn proposed(at: &Paths, branch: &str, url: &str) {
        Stored::amend(at, branch, |stored| {
            stored.pull_requests.retain(|known| known != url);
            stored.pull_requests.push(url.to_owned());
        });
    }

    /// Whether it is a piece of work, and not only evidence.
    pub fn is_work(&self) -> bool {
        self.branch.is_some() || !self.diff.is_empty()
    }

    /// The exhibits of a run, oldest first, after an error for each that cannot be read.
    #[doc(hidden)]
    pub fn all(run_dir: &Path) -> Vec<Result<Self>> {
        let mut all: Vec<_> = files(run_dir).map(|path| Stored::read(&path)).collect();
        all.sort_by_key(|read| read.as_ref().ok().map(|stored| stored.at));
        all.into_iter().map(|read| Ok(Self::of(read?, &run_dir.join(FOLDER)))).collect()
    }

    fn write(self, at: &Paths, key: &str) -> Result<()> {
        let folder = at.run_dir.join(FOLDER);
        let copy = |path: &Path| {
            let Image { format, bytes } = Image::read(&at.absolute(path))?;
            let name = format!("{}.{format}", digest::sha1_hex(&bytes));
            store::write_now(&folder.join(&name), bytes).map(|()| name)
        };
        let copies = self.images.into_iter().filter_map(|(caption, path)| {
            let name =
                copy(&path).inspect_err(|error| tracing::warn!("the report will lack an image: {error:#}"));
            Some((caption, name.ok()?))
        });
        let mut diff = self.diff;
        if diff.len() > MOST_DIFF_BYTES {
            diff.truncate(diff.floor_char_boundary(MOST_DIFF_BYTES));
            diff.push_str("\n\\ The rest of this diff is too long to keep here; git has it.\n");
        }
        let stored = Stored {
            version: VERSION,
            at: Timestamp::now(),
            title: self.title,
            work_id: self.work_id,
            passed: self.passed,
            facts: self.facts,
            columns: self.columns,
            rows: self.rows,
            images: copies.collect(),
            branch: self.branch,
            pull_requests: self.pull_requests,
            diff,
            remarks: self.remarks,
        };
        // Two keys may have the same safe spelling.
        stored.write(&folder.join(format!("{}-{:.8}.json", file_name(key), digest::sha1_hex(key))))
    }

    fn of(stored: Stored, folder: &Path) -> Self {
        let beside = |name: &str| folder.join(Path::new(name).file_name().unwrap_or_default());
        Self {
            title: stored.title,
            work_id: stored.work_id,
            passed: stored.passed,
            facts: stored.facts,
            columns: stored.columns,
            rows: stored.rows,
            images: stored.images.into_iter().map(|(caption, name)| (caption, beside(&name))).collect(),
            branch: stored.branch,
            pull_requests: stored.pull_requests,
            diff: stored.diff,
            remarks: stored.remarks,
        }
    }
}

impl Stored {
    fn read(path: &Path) -> Result<Self> {
        let stored = json::from_str(&read_text(path, MOST_BYTES)?);
        let stored: Self = stored.with_context(|| format!("`{}` is damaged", path.display()))?;
        ensure!(stored.version <= VERSION, "`{}` is of a later format; upgrade this program", path.display());
        Ok(stored)
    }

    fn write(&self, path: &Path) -> Result<()> {
        store::write_now(path, json::to_string(self)?)
    }

    fn amend(at: &Paths, branch: &str, change: impl Fn(&mut Self)) {
        for path in files(&at.run_dir).filter(|_| at.run_dir.is_absolute()) {
            let on_branch = |stored: &Self| stored.branch.as_deref() == Some(branch);
            if let Some(mut stored) = Self::read(&path).ok().filter(on_branch) {
                change(&mut stored);
                if let Err(error) = stored.write(&path) {
                    tracing::warn!("the report will be behind on `{branch}`: {error:#}");
                }
            }
        }
    }
}

fn files(run_dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = run_dir.join(FOLDER).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|ending| ending == "json"))
}

/// A picture in a format that can hold no script.
#[doc(hidden)]
pub struct Image {
    /// `png` or `jpeg`.
    pub format: &'static str,
    /// The whole file.
    pub bytes: Vec<u8>,
}

impl Image {
    /// Reads a file, which is judged by its content and not by its name.
    pub fn read(path: &Path) -> Result<Self> {
        const SIGNS: [(&str, &[u8]); 2] = [("png", b"\x89PNG\r\n\x1a\n"), ("jpeg", b"\xff\xd8\xff")];
        let shown = path.display();
        ensure!(path.is_file(), "`{shown}` is not a file");
        let mut bytes = Vec::new();
        let size = fs_err::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(size as u64 <= MOST_BYTES, "`{shown}` is larger than the limit of {} MiB", MOST_BYTES / MIB);
        let known = SIGNS.into_iter().find(|(_, sign)| bytes.starts_with(sign));
        let (format, _) = known.with_context(|| format!("`{shown}` is neither a PNG nor a JPEG image"))?;
        Ok(Self { format, bytes })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stored_in_format_1_is_read() {
        let dir = tempfile::tempdir().unwrap();
        let stored = r#"{"version": 1, "at": "2030-01-01T00:00:00Z", "title": "Receipt", "work_id": "add-note",
            "passed": true, "facts": [["Code", "9f"]], "columns": ["Criterion"], "rows": [["It adds"]],
            "images": [["The list", "0a.png"]]}"#;
        store::write_now(&dir.path().join("exhibits/receipt.json"), stored).unwrap();

        let read = Exhibit::all(dir.path()).remove(0).unwrap();
        assert_eq!((read.passed, read.rows), (Some(true), vec![vec!["It adds".to_owned()]]));
        assert_eq!(read.images, [("The list".into(), dir.path().join("exhibits/0a.png"))]);
    }

    #[test]
    fn stored_work_follows_its_branch_into_a_pull_request() {
        let dir = tempfile::tempdir().unwrap();
        let at = Paths { run_dir: dir.path().into(), ..Paths::default() };
        let stored = r#"{"version": 1, "at": "2030-01-01T00:00:00Z", "title": "Add a note", "work_id": null,
            "passed": true, "facts": [], "columns": [], "rows": [], "images": [], "branch": "lane/add",
            "pull_requests": [], "diff": "+new\n", "remarks": ["It adds a dependency."]}"#;
        store::write_now(&dir.path().join("exhibits/add.json"), stored).unwrap();
        let diff = "é".repeat(5 << 20);
        Exhibit { branch: Some("other".into()), diff, ..Exhibit::new("Huge") }.leave(&at, "huge");

        Exhibit::moved(&at, "lane/add", "notes");
        Exhibit::proposed(&at, "notes", "https://acme.test/pull/1");
        Exhibit::proposed(&at, "notes", "https://acme.test/pull/1");

        let mut all: Vec<Exhibit> = Exhibit::all(dir.path()).into_iter().map(Result::unwrap).collect();
        all.sort_by(|a, b| a.title.cmp(&b.title));
        assert_eq!((all[0].branch.as_deref(), &*all[0].diff), (Some("notes"), "+new\n"));
        assert_eq!(all[0].pull_requests, ["https://acme.test/pull/1"]);
        assert!(all[1].pull_requests.is_empty() && all[1].diff.ends_with("git has it.\n"));
    }

    #[test]
    fn a_key_holds_its_latest_exhibit_and_no_other_keys() {
        let dir = tempfile::tempdir().unwrap();
        let at = Paths { run_dir: dir.path().into(), ..Paths::default() };
        Exhibit::new("first").leave(&at, "../a");
        Exhibit::new("other").leave(&at, "__/a");
        Exhibit::new("second").leave(&at, "../a");

        let all: Vec<Exhibit> = Exhibit::all(dir.path()).into_iter().flatten().collect();
        assert_eq!(all, [Exhibit::new("other"), Exhibit::new("second")]);
    }

    #[test]
    fn an_image_outlives_its_source_and_what_is_no_image_is_left_out() {
        let dir = tempfile::tempdir().unwrap();
        let at = Paths { run_dir: dir.path().join("run"), ..Paths::of_repo(dir.path()) };
        fs_err::write(at.absolute("shot.png"), b"\x89PNG\r\n\x1a\npixels").unwrap();
        fs_err::write(at.absolute("key.png"), "a private key").unwrap();
        let images = ["key.png", "shot.png", "gone.png"].map(|name| (name.into(), name.into())).into();

        Exhibit { images, ..Exhibit::new("shots") }.leave(&at, "shots");
        fs_err::remove_file(at.absolute("shot.png")).unwrap();

        let images = Exhibit::all(&at.run_dir).remove(0).unwrap().images;
        let [(caption, copy)] = &images[..] else { panic!("{images:?}") };
        assert_eq!((&**caption, Image::read(copy).unwrap().format), ("shot.png", "png"));
    }
}
