//! Fenced sections.

use workhorse_kit::fence::{Error, Fence};

const FENCE: Fence = Fence { heading: "## Found", begin: "<!-- begin -->", end: "<!-- end -->" };

/// What a file holds after the text is written to it, which a second write must not change.
fn written(before: &str, text: &str) -> Result<String, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs_err::write(&file, before).unwrap();
    let first = FENCE.write(file.path(), text);
    let after = fs_err::read_to_string(&file).unwrap();
    assert_eq!(after != before, matches!(first, Ok(true)));
    first?;
    assert!(!FENCE.write(file.path(), text).unwrap());
    assert!(FENCE.read(file.path()).unwrap().unwrap().lines().eq(text.lines()));
    Ok(after)
}

#[test]
fn a_missing_section_is_appended() {
    let section = "## Found\n\n<!-- begin -->\n- a\n<!-- end -->\n";
    assert_eq!(written("", "- a").unwrap(), section);
    assert_eq!(written("# Backlog", "- a\n").unwrap(), format!("# Backlog\n\n{section}"));
}

#[test]
fn only_the_inside_is_replaced() {
    let file = |inside| format!("\u{feff}top \r\n<!-- begin -->\r\n{inside}<!-- end -->  \r\n\r\ntail");
    assert_eq!(written(&file("old\r\n"), "a\nb").unwrap(), file("a\r\nb\r\n"));
    assert_eq!(written(&file("old\r\n"), "").unwrap(), file(""));
}

#[test]
fn doubtful_markers_are_refused() {
    for file in [
        "<!-- begin -->\nmine\n",
        "<!-- end -->\n<!-- begin -->\n",
        "<!-- begin -->\n<!-- begin -->\n<!-- end -->",
    ] {
        assert!(matches!(written(file, "a"), Err(Error::Unpaired { .. })), "{file}");
    }
    assert!(matches!(written("", "a\n<!-- end -->"), Err(Error::MarkerInText(_))));
}
