//! A source file without its comments and layout, to tell a rework that changes nothing.

use std::collections::BTreeSet;
use std::path::Path;

/// The kinds of file whose comments begin with `#`, and with `//` or `/*`. With no suffix it is a script.
const HASH: [&str; 14] =
    ["", "py", "sh", "bash", "awk", "r", "jl", "rb", "pl", "yml", "yaml", "toml", "ini", "cfg"];
const SLASH: [&str; 16] =
    ["c", "h", "cc", "cpp", "hpp", "cu", "rs", "go", "java", "kt", "scala", "swift", "cs", "js", "mjs", "ts"];

/// What is left of a file when its comments, docstrings and white space are taken out.
pub(super) fn bare(file: &Path, text: &str) -> String {
    let kind = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let (is_hash, is_slash) = (HASH.contains(&&*kind), SLASH.contains(&&*kind));
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(next) = rest.chars().next() {
        let line = || rest.find('\n').unwrap_or(rest.len());
        let through = |end: &str| rest[end.len()..].find(end).map(|at| at + 2 * end.len());
        let starts_a_word = kept.chars().next_back().is_none_or(char::is_whitespace);
        let (length, is_code) = if is_hash && next == '#' && starts_a_word && !rest.starts_with("#!")
            || is_slash && rest.starts_with("//")
        {
            (line(), false)
        } else if is_slash && rest.starts_with("/*") {
            (through("*/").unwrap_or(rest.len()), false)
        } else if let Some(quotes) =
            ["\"\"\"", "'''"].into_iter().find(|it| kind == "py" && rest.starts_with(it))
        {
            let starts_a_line = kept.rsplit('\n').next().is_none_or(|it| it.trim().is_empty());
            let is_docstring = starts_a_line && !kept.trim_end().ends_with(['(', '[', '{', ',', '\\']);
            (through(quotes).unwrap_or(rest.len()), !is_docstring)
        } else if matches!(next, '"' | '\'') {
            let end = rest[1..].find([next, '\n']).filter(|at| rest[at + 1..].starts_with(next));
            (end.map_or(1, |at| at + 2), true)
        } else {
            (next.len_utf8(), true)
        };
        kept.extend(is_code.then(|| &rest[..length]));
        rest = &rest[length..];
    }
    // Where indentation has a meaning, its depth counts and its width does not.
    let has_blocks = ["py", "yml", "yaml"].contains(&&*kind);
    let indent = |line: &str| if has_blocks { line.len() - line.trim_start().len() } else { 0 };
    let lines = || kept.lines().filter(|line| !line.trim().is_empty());
    let widths: BTreeSet<_> = lines().map(indent).collect();
    let bare = |line: &str| {
        "\t".repeat(widths.range(..indent(line)).count()) + &line.replace(char::is_whitespace, "")
    };
    lines().map(bare).collect()
}

#[cfg(test)]
mod tests {
    fn is_same(file: &str, one: &str, other: &str) -> bool {
        super::bare(file.as_ref(), one) == super::bare(file.as_ref(), other)
    }

    #[test]
    fn comments_docstrings_and_layout_are_no_change() {
        assert!(is_same("a.py", "if a:\n    b = 1\n", "'''It's real.'''\nif a:  # é\n\n  b=1\n# calibrated"));
        assert!(is_same("a.c", "int b = 1;", "/* a\n model */ int b =\n1; // it's real"));
        assert!(is_same("new.sh", "", "# calibrated\n"));
    }

    #[test]
    fn what_only_looks_like_a_comment_or_layout_is_a_change() {
        assert!(!is_same("a.py", "b = a // 2", "b = a // 3"));
        assert!(!is_same("a.py", "b = 'a # 2'", "b = 'a # 3'"));
        assert!(!is_same("a.py", "ask(\n'''one''')", "ask(\n'''two''')"));
        assert!(!is_same("a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()"));
        assert!(!is_same("a.sh", "echo ${#a}", "echo ${#b}"));
    }
}
