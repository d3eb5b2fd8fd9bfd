//! Inputs for author, okf-builder and research.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::coder::write_modules;
use super::trial::{Call, Trial};
use crate::bench::epic::Epic;
use crate::shell;

const RECORD_UNIT: &str = r#"set -- $(sed -n -e 's/^- The unit: `\(.*\)` .*/\1/p' -e 's/^- Your record: `\(.*\)`/\1/p')
printf -- '---\ntype: survey-finding\nunit: %s\nstatus: clean\n---\n' "$1" > "$2""#;

const WRITE_PAGE: &str = r#"file=$(grep -o 'lib/part_[0-9]*/module_[0-9]*.py' | sed -n 1p); n=${file##*_}; n=${n%.py}
mkdir -p docs/features/lib/concepts
printf -- '---\ntype: concept\nslug: value-%s\ntitle: Value %s\n---\n# Value %s\n\n- code: `%s::value_%s`\n\n%s\n' \
    $n $n $n $file $n "It gives each caller the number $(echo $n | tr 0-9 a-j)th, and never fails." \
    > docs/features/lib/concepts/value-$n.md"#;

pub(super) fn survey(trial: &mut Trial, size: u16) -> Result<()> {
    let sample = Epic::of_example("examples/author")?;
    let rules = json!({"rules": [{"kind": "command", "command": "cat units", "unit_kind": "route"}]});
    let units: Vec<_> = (0..size).map(|n| format!("unit-{n}")).collect();
    for (file, text) in [
        ("units", &*units.join("\n")),
        ("docs/survey/units.yml", &rules.to_string()),
        ("docs/survey/rubric.md", "Anything goes."),
        ("docs/survey/findings/.keep", ""),
    ] {
        shell::write(&sample.repo().join(file), text)?;
    }
    sample.commit_all()?;
    let script = json!({"surveyor/assess-unit": [{"run": RECORD_UNIT, "reply": {"status": "clean"}}]});
    let command = &mut sample.scripted(&trial.program("author"), &save(&sample, &script)?)?;
    let (command, prints) = (command.arg("surveyor"), &format!("Surveyed {size} units"));
    trial.measure(&sample, Call { name: "author's survey", command, prints, floor: &turns(size) })
}

/// Each item is a source file, and becomes a page.
pub(super) fn book_items(trial: &mut Trial, size: u16) -> Result<()> {
    let sample = Epic::of_example("examples/hello-world")?;
    write_modules(&sample.repo().join("lib"), size)?;
    sample.commit_all()?;
    let item = |n| json!({"kind": "layer", "target": format!("layer:lib/part_{}/module_{n}.py", n / 100)});
    let script = json!({
        "enumerate-surfaces": [{"reply": {"discovered": (0..size).map(item).collect::<Vec<_>>()}}],
        "investigate": [{"run": WRITE_PAGE, "reply": {"doc_status": "documented"}}],
        "recheck-coverage": [{"reply": {"discovered": []}}],
    });
    let command = &mut sample.scripted(&trial.program("okf-builder"), &save(&sample, &script)?)?;
    let command = command.arg("--param=service=lib");
    trial.measure(&sample, Call { name: "okf-builder", command, prints: "are covered", floor: &turns(size) })
}

pub(super) fn research(trial: &mut Trial) -> Result<()> {
    let (sample, example) = (Epic::of_example("examples/research")?, shell::root().join("examples/research"));
    let command = &mut sample.scripted(&trial.program("research"), &example.join("script.yml"))?;
    command.arg("--params-file").arg(example.join("params.json"));
    let floor = "git status --porcelain; git commit --quiet --allow-empty --message=Floor";
    trial.measure(&sample, Call { name: "research", command, prints: "two-choices", floor })
}

/// A process and a look at the tree for each turn.
fn turns(count: u16) -> String {
    format!("for _ in $(seq {count}); do sh -c :; git status --porcelain; done")
}

fn save(sample: &Epic, script: &Value) -> Result<PathBuf> {
    let file = sample.scratch().join("script.json");
    fs_err::write(&file, script.to_string())?;
    Ok(file)
}
