//! The work with its new names and none of its new behaviour. Any proof that uses a new function or parameter fails on
//! the base, so only this shows whether it asserts anything of them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use workhorse_engine::prelude::*;
use workhorse_kit::book::symbols::{Function, Language};
use workhorse_kit::git::hunks;

use super::variants::{Role, Variants};

/// The text for each changed file of code, in which each new function returns `answer`. `None` if the work adds no
/// function or parameter, or its functions cannot be matched with the base's.
pub(super) fn hollow_files(variants: &Variants, answer: bool) -> Result<Option<Vec<(PathBuf, String)>>> {
    let read = variants.with(Role::Code).map(|file| Ok((file.file(), variants.texts(file)?)));
    hollow(&read.collect::<Result<Vec<_>>>()?, answer)
}

fn hollow(files: &[(PathBuf, [String; 2])], answer: bool) -> Result<Option<Vec<(PathBuf, String)>>> {
    let bodies = files.iter().map(|(path, [old, new])| Language::of(path)?.with_old_bodies(old, new, answer));
    let Some(bodies) = bodies.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let added: BTreeSet<_> = bodies.iter().flat_map(|it| &it.added).map(String::as_str).collect();
    let (mut texts, mut adds_a_name) = (Vec::new(), false);
    for ((path, [old, _]), bodies) in files.iter().zip(&bodies) {
        let text = with_old_top_level(path, old, &bodies.text, &added)?;
        adds_a_name |= text != *old;
        texts.push((path.clone(), text));
    }
    Ok(adds_a_name.then_some(texts))
}

/// Undoes the changes outside functions, but for those that import or export an `added` one.
fn with_old_top_level(path: &Path, old: &str, new: &str, added: &BTreeSet<&str>) -> Result<String> {
    let functions = Language::of(path).and_then(|it| it.functions(new)).unwrap_or_default();
    let (lines, mut text) = (new.lines().collect::<Vec<_>>(), new.to_owned());
    for hunk in hunks(old, new)?.iter().rev() {
        let overlaps = |it: &Function| it.lines.start < hunk.new.end && hunk.new.start < it.lines.end;
        let changed = lines.get(hunk.new.clone()).unwrap_or_default().iter();
        let mut words = changed.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        if !functions.iter().any(overlaps) && !words.any(|word| added.contains(word)) {
            text = hunk.undone(old, &text);
        }
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: &str = "LIMIT = 1\n\ndef f(x, y=1):\n    return x\n\n__all__ = ['f']\n";

    fn hollowed(new: &str) -> Option<String> {
        Some(hollow(&[("m.py".into(), [OLD.into(), new.into()])], true).unwrap()?.remove(0).1)
    }

    #[test]
    fn a_new_parameter_stays_and_does_nothing() {
        let named = OLD.replace("y=1", "y=1, z=0");
        let built = named.replace("return x", "return x + z").replace("LIMIT = 1", "LIMIT = 2");
        assert_eq!(hollowed(&built), Some(named));
    }

    #[test]
    fn a_new_function_stays_exported_and_has_one_answer() {
        let new = format!("def g():\n    return 2\n\n{}", OLD.replace("['f']", "['f', 'g']"));
        assert_eq!(hollowed(&new), Some(new.replace("    return 2", "    return True\n    return 2")));
    }

    #[test]
    fn work_with_no_new_name_is_not_tried() {
        assert_eq!(hollowed(&OLD.replace("return x", "return -x")), None);
        assert_eq!(hollowed(&OLD.replace("y=1", "y=2")), None);
        assert_eq!(hollowed(&OLD.replace("LIMIT = 1", "LIMIT = 2")), None);
    }

    #[test]
    fn nor_is_work_that_takes_a_function_away() {
        assert_eq!(hollowed(&OLD.replace("def f", "def g")), None);
    }
}
