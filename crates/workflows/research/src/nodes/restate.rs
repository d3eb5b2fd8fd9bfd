//! Turning a turn's restatement of prose into Marks, if the prose bears it out.

use workhorse_engine::prelude::*;
use workhorse_kit::book::markdown::{Document, Edit};
use workhorse_kit::findings::Findings;

use super::record::{note_decision, today};
use crate::paths::{README, inside};
use crate::program::{
    DEFINITION, Documents, FROZEN_TARGET, KILL_CRITERIA, MARKS, Mark, Marks, Program, Results, Seen, Subject,
    section,
};
use crate::turns::marks::Restated;

/// Words that stand for a number.
const WORDS: [(&str, f64); 22] = [
    ("zero", 0.0),
    ("no", 0.0),
    ("none", 0.0),
    ("never", 0.0),
    ("positive", 0.0),
    ("negative", 0.0),
    ("tenth", 0.1),
    ("quarter", 0.25),
    ("half", 0.5),
    ("one", 1.0),
    ("all", 1.0),
    ("two", 2.0),
    ("twice", 2.0),
    ("double", 2.0),
    ("three", 3.0),
    ("four", 4.0),
    ("five", 5.0),
    ("six", 6.0),
    ("seven", 7.0),
    ("eight", 8.0),
    ("nine", 9.0),
    ("ten", 10.0),
];

/// Writes all the marks, or else none and says why.
#[node]
pub(crate) fn write_marks(
    at: &Paths,
    program: &Program,
    subjects: &[Subject],
    restated: &Restated,
) -> Result<Findings> {
    let (root, mut findings, mut accepted) = (program.root(at), Findings::default(), Vec::new());
    let readme = Documents::file(&root.join(program.file(README)))?;
    for subject in subjects {
        let document = Documents::file(&root.join(&subject.file))?;
        match marks_of(at, program, subject, restated)
            .and_then(|it| borne_out(it, subject, &document, &readme))
        {
            Ok(marks) => accepted.push((subject, marks)),
            Err(why) => findings.add("bad-marks", &subject.name, why),
        }
    }
    if !findings.is_empty() {
        return Ok(findings);
    }

    let mut results = Results::read(at, program)?;
    for (subject, marks) in &accepted {
        let (name, lines) = (&subject.name, marks.lines());
        if let Some(seen) = results.marks.get(name).filter(|seen| seen.lines != lines) {
            let change = seen.change_to(&lines);
            note_decision(
                at,
                program,
                &format!("{}: A person reworded {name}, which now has {change}.", today()),
            )?;
        }
        info!("the marks of {name}, now frozen in `{}`: {}", subject.file, lines.join("; "));
        let file = root.join(&subject.file);
        let document = Documents::file(&file)?;
        workhorse_files::replace(&file, document.edited(with_marks(&document, subject, marks)))?;
        results.marks.insert(name.clone(), Seen { prose: subject.prose.clone(), lines });
    }
    results.write(at, program)?;
    Ok(findings)
}

fn marks_of(at: &Paths, program: &Program, subject: &Subject, restated: &Restated) -> Result<Marks, String> {
    let parsed = |texts: &[String]| texts.iter().map(|text| text.parse()).collect::<Result<Vec<Mark>, _>>();
    let marks = if subject.is_gate() {
        let gate = restated.gates.iter().find(|gate| gate.gate.trim().eq_ignore_ascii_case(&subject.name));
        let gate = gate.ok_or("the reply has no entry for this gate")?;
        let data =
            gate.data.iter().map(|path| inside(&program.root(at), path).map_err(|error| error.to_string()));
        let script = format!("{}/experiments/{}/run.sh", program.code_root, subject.name);
        let usual = || format!("sh {}", workhorse_process::shell_word(&script));
        Marks {
            command: subject.marks.as_ref().map_or_else(usual, |earlier| earlier.command.clone()),
            seeds: gate.seeds.clone(),
            minutes: gate.minutes,
            data: data.collect::<Result<_, _>>()?,
            report: gate.report.clone(),
            pass: parsed(&gate.pass)?,
            kill: parsed(&gate.kill)?,
            target: gate.measures_target,
        }
    } else {
        Marks { pass: parsed(&restated.target)?, ..Marks::default() }
    };
    marks.check().map(|()| marks)
}

/// A threshold must be a number of the text that it restates.
fn borne_out(
    marks: Marks,
    subject: &Subject,
    document: &Document,
    readme: &Document,
) -> Result<Marks, String> {
    let prose = |document: &Document, title| section(document, title).map(|it| Marks::split(document, it).1);
    let own = prose(document, subject.title()).unwrap_or_default();
    let cited = [(document, "Baseline"), (readme, FROZEN_TARGET), (readme, DEFINITION)];
    let cited = cited.into_iter().filter(|(_, title)| {
        let last_word = title.rsplit(' ').next().unwrap_or(title).to_lowercase();
        subject.is_gate() && own.to_lowercase().contains(&last_word)
    });
    let cited: String = cited.filter_map(|(document, title)| prose(document, title)).collect();
    let for_passing = format!("{own} {cited}");
    let for_killing = format!("{} {}", document.text(), prose(readme, KILL_CRITERIA).unwrap_or_default());
    for (marks, text) in [(&marks.pass, for_passing), (&marks.kill, for_killing)] {
        let known = numbers_in(&text);
        let is_known = |number: f64| known.iter().any(|known| (known - number.abs()).abs() <= 1e-9 * known);
        for mark in marks {
            if let Some(number) = mark.numbers().find(|number| !is_known(*number)) {
                return Err(format!(
                    "`{mark}` has the number {number}, which the text that it restates does not; use the text's own \
                     numbers and units, as in `0.71 + 0.05` or `0.5 * control`"
                ));
            }
        }
    }
    Ok(marks)
}

/// Each number of a text, and what a percentage, a factor or a `k` may stand for.
fn numbers_in(text: &str) -> Vec<f64> {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphabetic());
    let mut numbers: Vec<f64> =
        words.filter_map(|word| Some(WORDS.iter().find(|(known, _)| *known == word)?.1)).collect();
    let mut rest = lower.as_str();
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let start = if rest[..start].ends_with('.') { start - 1 } else { start };
        rest = &rest[start..];
        let end = rest.find(|c: char| !c.is_ascii_digit() && !".,".contains(c)).unwrap_or(rest.len());
        let (digits, after) = (rest[..end].trim_end_matches(['.', ',']), &rest[end..]);
        let exponent = after.find(|c: char| !c.is_ascii_digit() && !"e+-".contains(c)).unwrap_or(after.len());
        let spellings =
            [digits.replace(',', ""), digits.replace(',', "."), [digits, &after[..exponent]].concat()];
        for number in spellings.iter().filter_map(|spelling| spelling.parse::<f64>().ok()) {
            numbers.push(number);
            let unit = after.trim_start();
            if ["%", "percent", "point", "pp"].iter().any(|sign| unit.starts_with(sign)) {
                numbers.extend([number / 100.0, 1.0 + number / 100.0, 1.0 - number / 100.0]);
            } else if after.starts_with('k') {
                numbers.push(number * 1e3);
            } else if ["x", "×", "times"].iter().any(|sign| unit.starts_with(sign)) {
                numbers.push(1.0 / number);
            }
        }
        rest = after;
    }
    numbers.retain(|number| number.is_finite());
    numbers
}

fn with_marks(document: &Document, subject: &Subject, marks: &Marks) -> Option<Edit> {
    let parent = section(document, subject.title())?;
    let list = format!("{} {MARKS}\n\n{marks}", "#".repeat(usize::from(parent.level) + 1));
    let end_of = |span: &std::ops::Range<usize>| span.start + document.text()[span.clone()].trim_end().len();
    Some(match Marks::split(document, parent).0 {
        Some(earlier) => Edit::replace(earlier.span.start..end_of(&earlier.span), list),
        None => Edit::insert(end_of(&parent.span), format!("\n\n{list}")),
    })
}

#[cfg(test)]
mod tests {
    use super::numbers_in;

    #[test]
    fn numbers_are_found_as_people_write_them() {
        let found =
            numbers_in("At least 90% of 50,000, within 1e-3 or .25. Twice as fast; 4× smaller, 2k keys.");
        for number in [0.9, 90.0, 50_000.0, 0.001, 0.25, 2.0, 4.0, 2000.0] {
            assert!(found.contains(&number), "{number} is not in {found:?}");
        }
        assert!(!found.contains(&0.0) && !found.contains(&9.0));
    }
}
