//! A sandbox's checkouts and run directory as two files, which unpack anywhere.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha1::{Digest, Sha1};

use crate::Sandbox;

const FILES: &str = "files.yml";
const OBJECTS: &str = "objects.pack";

/// The repository and its lanes.
const FOLDERS: [&str; 2] = ["acme", "acme.lanes"];
/// Git's own files that are stored in another form or say nothing, and the views of each call and turn.
const LEFT_OUT: &str = r"(?x) ^acme/\.git/(objects|hooks|logs|description|workhorse-index-)
    | ^acme/\.agents/runs/[^/]+/(turns|transcripts|[^/]+/(_flow|prompt\.md|output\.json|usage\.json))";
const GITHUB: &str = "http://github.invalid";

#[derive(Serialize, Deserialize)]
pub(super) struct Archive {
    /// The temporary folder that the run was in.
    root: String,
    /// Each file's text, by its path from there. A git index is as `git ls-files --stage` prints it.
    files: BTreeMap<String, String>,
    /// Every git object. A bundle would lack those that only an index or the journal names.
    #[serde(skip)]
    objects: Vec<u8>,
}

impl Archive {
    pub(super) fn of(sandbox: &Sandbox, programs: &Path, github: Option<&str>) -> Self {
        let root = root_of(sandbox);
        let left_out = Regex::new(LEFT_OUT).unwrap();
        let boot_id = Regex::new(r#""started":"[0-9a-f-]{36}"#).unwrap();
        let mut files = BTreeMap::new();
        let folders = FOLDERS.iter().map(|folder| sandbox.path(folder)).filter(|folder| folder.exists());
        for entry in folders.flat_map(walkdir::WalkDir::new).map(Result::unwrap) {
            let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
            if !entry.file_type().is_file() || left_out.is_match(name) {
                continue;
            }
            let text = if is_index(name) {
                let list = sandbox.sh("git ls-files --stage").env("GIT_INDEX_FILE", entry.path());
                list.run().success().stdout.clone()
            } else {
                fs_err::read_to_string(entry.path()).unwrap()
            };
            let text = text.replace(programs.to_str().unwrap(), "/usr/local/bin");
            let text = boot_id.replace_all(&text, r#""started":"an-earlier-boot"#);
            files.insert(name.to_owned(), text.replace(github.unwrap_or(GITHUB), GITHUB));
        }
        let list = "git cat-file --batch-all-objects --batch-check='%(objectname)'";
        sandbox.sh(&format!("{list} | git pack-objects --quiet --stdout > ../{OBJECTS}")).run().success();
        Self { root, files, objects: fs_err::read(sandbox.path(OBJECTS)).unwrap() }
    }

    pub(super) fn write(&self, folder: &Path) {
        fs_err::create_dir_all(folder).unwrap();
        fs_err::write(folder.join(FILES), workhorse_files::yaml::to_string(self).unwrap()).unwrap();
        fs_err::write(folder.join(OBJECTS), &self.objects).unwrap();
    }

    pub(super) fn read(folder: &Path) -> Self {
        let listed =
            workhorse_files::yaml::from_str(&fs_err::read_to_string(folder.join(FILES)).unwrap()).unwrap();
        Self { objects: fs_err::read(folder.join(OBJECTS)).unwrap(), ..listed }
    }

    /// Puts it in place of the sandbox's repository, as if the run had been started there.
    pub(super) fn unpack(&self, sandbox: &Sandbox, github: Option<&str>) {
        let root = root_of(sandbox);
        fs_err::remove_dir_all(sandbox.repo().path(".git")).unwrap();
        sandbox.sh("git init --quiet && git unpack-objects -q").stdin(&self.objects).run().success();
        for (name, text) in self.files.iter().filter(|(name, _)| !is_index(name)) {
            // The book and QA's evidence are hashed, so they stay as they are.
            let text = if name.contains("/docs/") { text.clone() } else { self.moved(name, text, &root) };
            sandbox.write(name, text.replace(GITHUB, github.unwrap_or(GITHUB)));
        }
        for (name, entries) in self.files.iter().filter(|(name, _)| is_index(name)) {
            let fill = sandbox.sh("git update-index --index-info").env("GIT_INDEX_FILE", sandbox.path(name));
            fill.stdin(entries).run().success();
        }
    }

    fn moved(&self, name: &str, text: &str, root: &str) -> String {
        let mut moved = text.replace(&self.root, root);
        if name.contains("/journal/") {
            for call in calls_in_lanes(text) {
                moved = moved.replace(&sha1(&call), &sha1(&call.replace(&self.root, root)));
            }
        }
        moved
    }
}

/// The text that each sub-flow's digest was made from, if a lane called it. A digest leaves out the path of the
/// caller's own checkout, and in a lane the params also hold that of the main one.
fn calls_in_lanes(journal: &str) -> BTreeSet<String> {
    let records = journal.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut frames: Vec<Value> = records
        .flat_map(|record| {
            let of_snapshot = record["frames"].as_object().into_iter().flat_map(|frames| frames.values());
            of_snapshot.chain(record.pointer("/frame/frame")).cloned().collect::<Vec<_>>()
        })
        .collect();
    frames.iter_mut().for_each(Value::sort_all_objects);
    let lanes = frames.iter().filter_map(|frame| frame["ctx"]["repo_dir"].as_str());
    lanes.flat_map(|lane| frames.iter().map(move |it| it["inputs"].to_string().replace(lane, "\0"))).collect()
}

fn sha1(text: &str) -> String {
    Sha1::digest(text).iter().fold(String::new(), |mut hex, byte| {
        write!(hex, "{byte:02x}").unwrap();
        hex
    })
}

fn is_index(name: &str) -> bool {
    name.starts_with("acme/.git/") && name.ends_with("/index")
}

fn root_of(sandbox: &Sandbox) -> String {
    sandbox.repo().root().parent().unwrap().to_str().unwrap().to_owned()
}
