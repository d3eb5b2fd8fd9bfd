//! The QA context as a page, for people and for agents.

use ostler::markdown::one_line;
use workhorse_files::phrase::listed;

use super::{QaContext, Severity};

pub(super) fn page(qa_context: &QaContext) -> String {
    let changes = qa_context.changed_code.iter().map(|file| {
        let symbols: std::collections::BTreeSet<_> =
            file.base_symbols.iter().chain(&file.head_symbols).collect();
        format!("`{}` ({}) {}", file.path, format!("{:?}", file.status).to_lowercase(), listed(symbols))
    });
    let criteria = qa_context
        .acceptance_criteria
        .iter()
        .map(|criterion| format!("`{}`: {}", criterion.id, criterion.requirement));
    let obligations = |required| {
        qa_context
            .obligations
            .iter()
            .filter(move |o| o.required == required)
            .map(|o| format!("`{}`: {}", o.id, o.requirement))
    };
    let findings = qa_context.health_findings.iter().map(|finding| match finding.severity {
        Severity::Error => format!("**error** {finding}"),
        Severity::Warning => format!("warning {finding}"),
    });
    [
        format!(
            "---\ntype: spec.qa-okf-context\n---\n# What QA must prove\n\nFor the change from `{}` to `{}`.\n",
            qa_context.base, qa_context.head
        ),
        section("Changed code", changes),
        section("Acceptance criteria", criteria),
        section("Obligations that need evidence", obligations(true)),
        section("Context only: no evidence is required", obligations(false)),
        section("Findings", findings),
    ]
    .join("\n")
}

fn section(title: &str, items: impl Iterator<Item = String>) -> String {
    let bullets: Vec<_> = items.map(|item| format!("- {}", one_line(item.trim_end()))).collect();
    format!("## {title}\n\n{}\n", if bullets.is_empty() { "None.".to_owned() } else { bullets.join("\n") })
}
