//! Which source files say that they are generated.

/// Whether a comment in a file's first 4096 bytes says `Code generated` or `@generated`.
pub fn has_generated_header(content: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&content[..content.len().min(4096)]);
    workhorse_files::without_bom(&head).lines().map(str::trim_start).any(|line| {
        ["//", "/*", "*", "#", "{#", "<!--", "--", "<?php"].iter().any(|opener| line.starts_with(opener))
            && (line.contains("Code generated") || line.contains("@generated"))
    })
}
