//! The work with its changed functions unable to run. A proof that holds there has at most seen that they exist.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::{Function, Language, Stop};
use workhorse_kit::git::hunks;

use super::hunks::lines_that_run;
use super::variants::{Role, Variants};

/// The text for each changed file of code. `None` if the change may do something with none of its functions called.
pub(super) fn stopped_files(variants: &Variants, stop: Stop) -> Result<Option<Vec<(PathBuf, String)>>> {
    let mut edits = Vec::new();
    for file in variants.with(Role::Code) {
        let Some(edit) = Edit::of(&file.path, &variants.texts(file)?, stop)? else { return Ok(None) };
        edits.push((file.file(), edit));
    }
    let is_confined = is_confined(&edits.iter().map(|it| &it.1).collect::<Vec<_>>());
    Ok(is_confined.then(|| edits.into_iter().map(|(file, edit)| (file, edit.stopped)).collect()))
}

/// Whether all that has changed outside functions is there to import or export a new one.
fn is_confined(edits: &[&Edit]) -> bool {
    let added: BTreeSet<_> = edits.iter().flat_map(|it| &it.added).map(String::as_str).collect();
    let names_one = |line: &String| {
        !line.contains('(')
            && line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| added.contains(it))
    };
    edits.iter().flat_map(|it| &it.outside).all(names_one)
}

/// The change to one file.
struct Edit {
    /// The new text, in which each changed function is stopped.
    stopped: String,
    /// The names of its new functions.
    added: Vec<String>,
    /// Its changed lines of code that are in no function.
    outside: Vec<String>,
}

impl Edit {
    fn of(path: &Path, [old, new]: &[String; 2], stop: Stop) -> Result<Option<Self>> {
        let functions = |text| Language::of(path)?.functions(text);
        let Some((was, is)) = functions(old).zip(functions(new)) else { return Ok(None) };
        let hunks = hunks(old, new)?;
        let mut outside = Vec::new();
        for (text, functions, is_new) in [(old, &was, false), (new, &is, true)] {
            let (runs, lines) = (lines_that_run(path, text), text.lines().collect::<Vec<_>>());
            let changed = hunks.iter().flat_map(|it| if is_new { it.new.clone() } else { it.old.clone() });
            let loose = changed
                .filter(|&at| runs.get(at) == Some(&true) && around(functions, at..at + 1).next().is_none());
            outside.extend(loose.filter_map(|at| Some((*lines.get(at)?).to_owned())));
        }
        let known: BTreeSet<_> = was.iter().map(|it| &it.name).collect();
        let kept: BTreeSet<_> = is.iter().map(|it| &it.name).collect();
        if !known.is_subset(&kept) {
            // That a function is gone shows without a call.
            return Ok(None);
        }
        let spans = hunks.iter().flat_map(|hunk| {
            let beside_a_deletion = hunk.new.start.saturating_sub(1)..hunk.new.start;
            hunk.new.clone().map(|at| at..at + 1).chain(hunk.new.is_empty().then_some(beside_a_deletion))
        });
        let changed: Vec<_> = spans.flat_map(|span| around(&is, span)).collect();
        let added = kept.difference(&known).filter(|it| !it.is_empty()).map(|it| (*it).clone()).collect();
        Ok(Some(Self { stopped: Function::stopped(&changed, new, stop), added, outside }))
    }
}

/// The functions that hold these lines.
fn around(functions: &[Function], lines: Range<usize>) -> impl Iterator<Item = &Function> {
    functions.iter().filter(move |it| it.lines.start <= lines.start && lines.end <= it.lines.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "LIMIT = 1\n\ndef f(x):\n    x += 1\n    return x\n\ndef g():\n    return 2\n";

    /// How many functions are stopped.
    fn stops(new: &str) -> Option<usize> {
        let edit = Edit::of("m.py".as_ref(), &[OLD.into(), new.into()], Stop::Throw).unwrap()?;
        is_confined(&[&edit]).then(|| edit.stopped.matches("raise SystemExit").count())
    }

    #[test]
    fn only_what_has_changed_is_stopped() {
        assert_eq!(stops(&OLD.replace("return 2", "return 3")), Some(1));
        assert_eq!(stops(&OLD.replace("    x += 1\n", "")), Some(1));
        assert_eq!(stops(&format!("{OLD}\ndef h():\n    pass\n\n__all__ = ['h']\n")), Some(1));
        assert_eq!(stops(&format!("# h is supported\n{OLD}")), Some(0));
    }

    #[test]
    fn a_change_that_shows_with_no_call_is_not_tried() {
        assert_eq!(stops(&OLD.replace("LIMIT = 1", "LIMIT = 2").replace("return 2", "return 3")), None);
        assert_eq!(stops(&format!("{OLD}\n@route('/h')\ndef h():\n    pass\n")), None);
        assert_eq!(stops(&format!("{OLD}\ndef h():\n    pass\n\nregister(h)\n")), None);
        assert_eq!(stops(&OLD.replace("def g():\n    return 2\n", "")), None);
    }
}
