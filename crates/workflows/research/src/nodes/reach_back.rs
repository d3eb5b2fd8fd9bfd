//! Code that names the working checkout by its absolute path, and so reads what no commit holds.

use std::path::Path;

use workhorse_engine::prelude::*;
use workhorse_files::{MIB, is_code, read_text};
use workhorse_kit::git::Repo;

use crate::program::{Attempt, Program};

/// The kinds of file that steer an experiment, besides those that [`is_code`] knows. A log or a stored result may
/// well hold a path.
const ALSO_READ: [&str; 8] = ["r", "jl", "awk", "yml", "yaml", "toml", "ini", "cfg"];

/// Why the commit cannot be measured, if a file under `code_root` names a place in the checkout that is not `data`.
#[node]
pub(crate) fn find_reach_back(
    at: &Paths,
    program: &Program,
    attempt: &Attempt,
    data: &[String],
) -> Result<Option<String>> {
    let root = fs_err::canonicalize(program.root(at))?;
    let (Some(repo), Some(commit)) = (Repo::find(&root)?, &attempt.commit) else { return Ok(None) };
    for path in repo.files_at(commit, root.join(&program.code_root))? {
        let file = repo.root().join(&path);
        let steers =
            file.extension().is_some_and(|it| ALSO_READ.iter().any(|kind| it.eq_ignore_ascii_case(kind)));
        let Some(text) = (steers || is_code(&file)).then(|| read_text(&file, MIB).ok()).flatten() else {
            continue;
        };
        if let Some(number) = text.lines().position(|line| reaches_back(line, &root, data)) {
            return Ok(Some(format!(
                "`{}:{}` names the working checkout by its absolute path, so the commit alone would not give these \
                 numbers. Use a path from the repository's root, and compute or commit what it reads.",
                path.display(),
                number + 1
            )));
        }
    }
    Ok(None)
}

fn reaches_back(line: &str, root: &Path, data: &[String]) -> bool {
    let is_comment = ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    let in_path = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    let root_text = root.to_string_lossy();
    let mut places = line.match_indices(&*root_text).filter(|(at, _)| !line[..*at].ends_with(in_path));
    !is_comment
        && places.any(|(at, found)| {
            let rest = line[at + found.len()..].split(|c| !in_path(c)).next().unwrap_or_default();
            let within = Path::new(rest.trim_start_matches('/'));
            // Under a short root such as `/app`, a route of that name is no path.
            let exists = || within.iter().next().is_none_or(|first| root.join(first).exists());
            (rest.is_empty() || rest.starts_with('/'))
                && exists()
                && !data.iter().any(|it| within.starts_with(it))
        })
}

#[cfg(test)]
mod tests {
    use super::reaches_back;

    #[test]
    fn only_a_path_into_the_checkout_that_is_no_listed_data_reaches_back() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["out", "corpus"] {
            fs_err::create_dir(root.path().join(folder)).unwrap();
        }
        let reaches = |line: &str| {
            reaches_back(&line.replace('@', root.path().to_str().unwrap()), root.path(), &["corpus/".into()])
        };
        for line in ["open(f'@/out/{seed}.json')", "cd @", "ROOT = \"@/\""] {
            assert!(reaches(line), "{line}");
        }
        for line in ["# see @/out", "open('@/corpus/a.txt')", "@-old/out", "/mnt@/out", "get('@/login')"] {
            assert!(!reaches(line), "{line}");
        }
    }
}
