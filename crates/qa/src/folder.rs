//! Telling a run's `qa/` folder from a user's own.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use workhorse_files::phrase::listed;

use crate::SpecDir;
use crate::evidence::Manifest;
use crate::spec_dir::{LOG, MANIFEST};
use crate::text::pattern;

/// Lists what a run's commands wrote outside the places that the runner itself writes to.
const OTHER_FILES: &str = "qa/qa-other-files.json";

/// How long after its last line in the log a killed run's step may have gone on writing.
const LAST_STEP: Duration = Duration::from_mins(1);

/// Refuses a `qa/` that holds anything that no run wrote, since starting a run deletes it.
pub(crate) fn require_only_ours(spec: &SpecDir) -> Result<(), String> {
    let mut foreign = files(spec).map_err(|error| format!("cannot tell whose `qa/` is: {error}"))?;
    if spec.join(LOG).is_file() {
        let mut written: HashSet<String> = spec.read_json(OTHER_FILES).unwrap_or_default();
        let manifest = spec.read_json::<Manifest>(MANIFEST);
        written.extend(manifest.into_iter().flat_map(|it| it.artifacts).map(|artifact| artifact.path));
        // A run that was killed has listed nothing, so its files are known by their time.
        let modified = |name: &str| spec.join(name).symlink_metadata().and_then(|it| it.modified()).ok();
        let killed =
            modified(LOG).filter(|_| !spec.join(MANIFEST).exists()).and_then(|at| at.checked_add(LAST_STEP));
        let is_of_its_time = |name: &str| killed.zip(modified(name)).is_some_and(|(end, at)| at <= end);
        foreign.retain(|name| !is_in_our_places(name) && !written.contains(name) && !is_of_its_time(name));
    }
    if foreign.is_empty() {
        return Ok(());
    }
    Err(format!(
        "a run starts by deleting `{}`, which holds files that no run wrote, such as {}; move them, or give the \
         plan a folder of its own",
        spec.qa().display(),
        listed(foreign.iter().take(3))
    ))
}

/// Records, at the end of a run, the files that only their presence now shows to be the run's.
pub(crate) fn note_other_files(spec: &SpecDir) -> io::Result<()> {
    let mut others = files(spec)?;
    others.retain(|name| !is_in_our_places(name));
    if others.is_empty() { Ok(()) } else { spec.write_json(OTHER_FILES, &others) }
}

fn is_in_our_places(name: &str) -> bool {
    let places = pattern!(
        r"^qa/((steps|asserts|traces|screenshots|videos|generated)/|(daemon|regression-run)-[^/]*\.log$|qa-(run\.ndjson|session\.json|other-files\.json)$|run-manifest\.json$)"
    );
    places.is_match(name)
}

/// Every file and link under `qa/`, or `qa` itself if that is no folder, by its path from the spec folder.
fn files(spec: &SpecDir) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    if spec.qa().symlink_metadata().is_ok() {
        for entry in walkdir::WalkDir::new(spec.qa()).follow_root_links(false).sort_by_file_name() {
            let entry = entry?;
            if !entry.file_type().is_dir() {
                let name = entry.path().strip_prefix(spec.dir()).map_err(io::Error::other)?;
                names.push(name.to_string_lossy().into_owned());
            }
        }
    }
    Ok(names)
}
