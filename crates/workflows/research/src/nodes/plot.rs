//! A gate's exhibit in the run's report: its attempts, and each metric across them against its mark.

use workhorse_engine::exhibit::Exhibit;
use workhorse_engine::prelude::*;

use crate::program::{Attempt, Mark, Showing, mean, rounded};

const WIDTH: u16 = 480;
const HEIGHT: u16 = 240;
const MARGIN: f64 = 24.0;
/// The plot's left edge, which leaves room for the numbers.
const LEFT: f64 = 88.0;
const TEXT: [u8; 3] = [70, 78, 92];
const AXIS: [u8; 3] = [170, 178, 192];
const SEED: [u8; 3] = [150, 180, 240];
const MEAN: [u8; 3] = [36, 88, 211];
const MARK: [u8; 3] = [187, 45, 50];
/// How wide a character is, with the space after it.
const ADVANCE: f64 = 8.0;
/// Each character as five rows of three dots, one octal digit to a row.
const GLYPHS: [(char, u16); 13] = [
    ('0', 0o75557),
    ('1', 0o26227),
    ('2', 0o71747),
    ('3', 0o71717),
    ('4', 0o55711),
    ('5', 0o74717),
    ('6', 0o74757),
    ('7', 0o71111),
    ('8', 0o75757),
    ('9', 0o75717),
    ('.', 0o00002),
    ('-', 0o00700),
    ('e', 0o25743),
];

pub(super) fn exhibit(at: &Paths, last: &Attempt, attempts: &[&Attempt]) {
    let mut exhibit = Exhibit::new(format!("Gate {}", last.gate));
    exhibit.work_id = Some(last.gate.clone());
    exhibit.passed = Some(last.showing() == Showing::Met && last.is_sound());
    exhibit.facts.push(("Command".into(), last.command.clone()));
    exhibit.facts.extend(last.commit.clone().map(|commit| ("Commit".into(), commit)));
    exhibit.columns = ["Attempt", "Mark", "Measured", "Outcome"].map(Into::into).into();
    for attempt in attempts {
        let row = |cells: [String; 3]| [attempt.number.to_string()].into_iter().chain(cells).collect();
        let marks = attempt.outcomes().into_iter();
        exhibit.rows.extend(marks.map(|(kind, mark, word)| {
            row([format!("{kind} {mark}"), attempt.observed(mark), [word, attempt.caveat()].concat()])
        }));
        let reported = attempt.report.iter();
        exhibit.rows.extend(reported.map(|name| {
            row([format!("report {name}"), format!("{name} {}", attempt.spread(name)), "measured".into()])
        }));
        let troubles = attempt.problem.iter().chain(attempt.objections.iter().flatten());
        exhibit.rows.extend(troubles.map(|why| row([String::new(), why.clone(), "not accepted".into()])));
    }
    let measured = attempts.iter().rev().find(|attempt| attempt.problem.is_none());
    let marks = measured.into_iter().flat_map(|attempt| attempt.pass.iter().chain(&attempt.target));
    let mut drawn = Vec::new();
    for mark in marks.map(|it| &it.mark) {
        if drawn.contains(&mark) {
            continue;
        }
        let file = at.run_dir.join(format!("plots/{}.png", drawn.len()));
        drawn.push(mark);
        match plot(mark, attempts).and_then(|(caption, png)| {
            workhorse_files::replace_unsynced(&file, png)?;
            Ok(caption)
        }) {
            Ok(caption) => exhibit.images.push((caption, file)),
            Err(error) => warn!("the report will lack the plot of `{mark}`: {error:#}"),
        }
    }
    exhibit.leave(at, &format!("gate-{}", last.gate));
}

/// A caption and a PNG image.
fn plot(mark: &Mark, attempts: &[&Attempt]) -> Result<(String, Vec<u8>)> {
    let sides = |attempt: &&Attempt| attempt.runs.iter().filter_map(|run| mark.sides(run)).unzip();
    let columns: Vec<(Vec<f64>, Vec<f64>)> = attempts.iter().map(sides).collect();
    let (measured_low, measured_high) = range(columns.iter().flat_map(|(values, _)| values));
    let (low, high) = range(columns.iter().flat_map(|(values, bounds)| values.iter().chain(bounds)));
    let (width, height) = (f64::from(WIDTH), f64::from(HEIGHT));
    let y = |value: f64| {
        let share = if high > low { (value - low) / (high - low) } else { 0.5 };
        height - 2.0 * MARGIN - share * (height - 3.0 * MARGIN)
    };
    let step = (width - LEFT - MARGIN) / f64::from(u16::try_from(columns.len())?);

    let mut canvas = Canvas(vec![255; usize::from(WIDTH) * usize::from(HEIGHT) * 3]);
    canvas.line((LEFT, MARGIN / 2.0), (LEFT, height - MARGIN), 0, AXIS);
    canvas.line((LEFT, height - MARGIN), (width - MARGIN, height - MARGIN), 0, AXIS);
    for value in [low, low.midpoint(high), high] {
        let label = Some(rounded(value)).filter(|it| it.len() < 10).unwrap_or_else(|| format!("{value:.2e}"));
        canvas.line((LEFT - 4.0, y(value)), (LEFT, y(value)), 0, AXIS);
        canvas.write(&label, (LEFT - 6.0, y(value) - 5.0));
    }
    let mut previous = None;
    for (n, (values, bounds)) in (0_u16..).zip(&columns) {
        let x = LEFT + step * (f64::from(n) + 0.5);
        canvas.line((x, height - MARGIN), (x, height - MARGIN + 6.0), 0, AXIS);
        canvas.write(&(n + 1).to_string(), (x + ADVANCE / 2.0 + 1.0, height - MARGIN + 9.0));
        if values.is_empty() {
            continue;
        }
        let (bound, centre) = (y(mean(bounds)), (x, y(mean(values))));
        canvas.line((x - step / 2.0, bound), (x + step / 2.0, bound), 1, MARK);
        for value in values {
            canvas.line((x - 8.0, y(*value)), (x + 8.0, y(*value)), 1, SEED);
        }
        canvas.line(previous.replace(centre).unwrap_or(centre), centre, 1, MEAN);
        canvas.line(centre, centre, 4, MEAN);
    }

    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH.into(), HEIGHT.into());
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&canvas.0)?;
    let caption = format!(
        "{mark}, by attempt. The mean is dark blue, each seed light blue and the mark red. The lowest measured is {}, and the highest {}.",
        rounded(measured_low),
        rounded(measured_high)
    );
    Ok((caption, bytes))
}

fn range<'a>(values: impl Iterator<Item = &'a f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(*value), high.max(*value)))
}

struct Canvas(Vec<u8>);

impl Canvas {
    /// Writes a number that ends at this top right corner.
    fn write(&mut self, text: &str, (right, top): (f64, f64)) {
        for (place, character) in (1_u8..=u8::MAX).zip(text.chars().rev()) {
            let dots = GLYPHS.iter().find(|(known, _)| *known == character).map_or(0, |(_, dots)| *dots);
            for dot in (0_u8..15).filter(|dot| (dots >> (14 - dot)) & 1 == 1) {
                let x = right - ADVANCE * f64::from(place) + f64::from(dot % 3 * 2);
                for y in [0.0, 1.0].map(|half| top + f64::from(dot / 3 * 2) + half) {
                    self.line((x, y), (x + 1.0, y), 0, TEXT);
                }
            }
        }
    }

    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "a point is rounded to its pixel"
    )]
    fn line(&mut self, from: (f64, f64), to: (f64, f64), radius: usize, colour: [u8; 3]) {
        for share in (0..=WIDTH).map(|step| f64::from(step) / f64::from(WIDTH)) {
            let pixel = |from: f64, to: f64, size: u16| {
                let middle = ((from + share * (to - from)) as usize).min(size.into());
                middle.saturating_sub(radius)..(middle + radius + 1).min(size.into())
            };
            for y in pixel(from.1, to.1, HEIGHT) {
                for x in pixel(from.0, to.0, WIDTH) {
                    let at = (y * usize::from(WIDTH) + x) * 3;
                    self.0[at..at + 3].copy_from_slice(&colour);
                }
            }
        }
    }
}
