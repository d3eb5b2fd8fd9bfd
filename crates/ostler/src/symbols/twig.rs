//! Twig, read by its tags alone: every `{% block name %}` is public.

use super::{Declaration, Outline};

pub(super) fn outline(source: &str) -> Outline {
    let newlines: Vec<_> = source.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset| newlines.partition_point(|&newline| newline < offset) + 1;
    let (mut outline, mut open, mut read) = (Outline::default(), Vec::new(), 0);
    for (start, _) in source.match_indices('{') {
        let closer = match source.as_bytes().get(start + 1) {
            Some(b'#') if start >= read => "#}",
            Some(b'%') if start >= read => "%}",
            _ => continue,
        };
        let Some((inside, rest)) = source[start + 2..].split_once(closer) else { break };
        read = source.len() - rest.len();
        if closer == "#}" {
            outline.comments.push(start..read);
            continue;
        }
        let mut words = inside.trim_matches(['-', '~']).split_whitespace();
        match (words.next(), words.next()) {
            (Some("block"), Some(name)) => {
                // `{% block title page.name %}` carries its content, and has no end tag.
                open.extend(words.next().is_none().then_some(outline.declarations.len()));
                outline.names.extend(super::identifiers(name).map(str::to_owned));
                outline.declarations.push(Declaration {
                    name: name.to_owned(),
                    lines: line(start)..=line(read),
                    public: true,
                    span: start..read,
                });
            }
            (Some("endblock"), _) => {
                if let Some(block) = open.pop().map(|at| &mut outline.declarations[at]) {
                    block.lines = *block.lines.start()..=line(read);
                    block.span.end = read;
                }
            }
            _ => {}
        }
    }
    outline
}
