//! Man pages, in roff.

use super::Manual;
use super::help::{Entry, Help};

/// The name and text of a command's page, and of each of its tools'.
pub(crate) fn pages(manual: &Manual) -> Vec<(String, String)> {
    let mut own = page(&manual.command);
    own.push(".SH PARAMS".into());
    for flow in &manual.flows {
        own.push(format!(".SS {}", escape(&flow.call)));
        own.extend(paragraph(&flow.about));
        own.extend(flow.params.iter().map(item));
    }
    for tool in &manual.tools {
        let call = escape(&format!("{} {}", manual.command.name, tool.name));
        own.push(format!(".SH TOOL\n\\fB{call}\\fR runs \\fB{}\\fR(1).", escape(&tool.name)));
    }
    let tools = manual.tools.iter().map(|tool| (tool, page(tool)));
    let all = std::iter::once((&manual.command, own)).chain(tools);
    all.map(|(help, lines)| (format!("{}.1", help.name), lines.join("\n") + "\n")).collect()
}

fn page(help: &Help) -> Vec<String> {
    let (title, version) = (escape(&help.name.to_uppercase()), env!("CARGO_PKG_VERSION"));
    let mut lines = vec![
        format!(".TH {title} 1 \"\" \"workhorse {version}\"\n.nh\n.ad l"),
        format!(".SH NAME\n{} \\- {}", escape(&help.name), escape(&help.about)),
        ".SH SYNOPSIS".into(),
    ];
    lines.extend(body(help));
    lines.push(".SH COMMANDS".into());
    for subcommand in help.walk().into_iter().skip(1) {
        lines.push(format!(".SS {}", escape(&subcommand.name)));
        lines.extend(paragraph(&subcommand.about));
        lines.extend(body(subcommand));
    }
    lines
}

fn body(help: &Help) -> Vec<String> {
    let usage = help.usage.iter().map(|line| format!(".PP\n\\fB{}\\fR", escape(line)));
    let items = help.sections.iter().flat_map(|(_, entries)| entries).map(item);
    usage.chain(items).chain(paragraph(&help.notes)).collect()
}

fn item(Entry { term, text }: &Entry) -> String {
    format!(".TP\n\\fB{}\\fR\n{}", escape(term), escape(text))
}

fn paragraph(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| format!(".PP\n{}", escape(text)))
}

/// Keeps a line of text from being read as roff, and its dashes and quotes as they are typed.
fn escape(text: &str) -> String {
    let spelt = text.chars().map(|c| match c {
        '\\' => "\\e".into(),
        '-' => "\\-".into(),
        '`' => "\\(ga".into(),
        '\'' => "\\(aq".into(),
        '"' => "\\(dq".into(),
        c if c.is_ascii() => c.to_string(),
        c => format!("\\[u{:04X}]", u32::from(c)),
    });
    let guard = if text.is_empty() || text.starts_with('.') { "\\&" } else { "" };
    format!("{guard}{}", spelt.collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text() {
        assert_eq!(super::escape(r".agents --x 'a\b' é"), r"\&.agents \-\-x \(aqa\eb\(aq \[u00E9]");
    }
}
