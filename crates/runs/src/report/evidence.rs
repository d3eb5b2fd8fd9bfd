//! The exhibits that the run's nodes left, such as receipts.

use anyhow::{Context, Result};
use workhorse_engine::exhibit::{Exhibit, Image};

use super::html::{Page, markup};
use crate::FileDiff;

/// How many bytes of images a page takes in.
const MOST_BYTES: usize = 32 << 20;
/// With more exhibits than this, only those that did not pass start open.
const MOST_OPEN: usize = 3;

pub(super) fn write(page: &mut Page, exhibits: &[Result<Exhibit>]) {
    for error in exhibits.iter().filter_map(|exhibit| exhibit.as_ref().err()) {
        markup!(page, "<p class='caveat'>{}</p>", format!("{error:#}"));
    }
    let mut exhibits: Vec<&Exhibit> = exhibits.iter().flatten().collect();
    // These are looked for first, and so they are never short of room for their images.
    exhibits.sort_by_key(|exhibit| exhibit.passed != Some(false));

    let mut allowance = MOST_BYTES;
    markup!(page, "<div class='card list'>");
    for exhibit in &exhibits {
        let is_open = exhibits.len() <= MOST_OPEN || exhibit.passed == Some(false);
        markup!(page, "<details {}><summary>", if is_open { "open" } else { "" });
        let work =
            exhibit.work_id.as_deref().filter(|work| !exhibit.title.contains(work)).unwrap_or_default();
        markup!(page, "<b>{}</b><span class='quiet'>{}</span>", exhibit.title, work);
        match exhibit.passed {
            Some(true) => markup!(page, "<span class='pill done'>passed</span>"),
            Some(false) => markup!(page, "<span class='pill failed'>not passed</span>"),
            None => {}
        }
        markup!(page, "</summary><div class='exhibit'>");
        let branch = exhibit.branch.iter().map(|branch| ("Branch".to_owned(), branch.clone()));
        let pulls = exhibit.pull_requests.iter().map(|url| ("Pull request".to_owned(), url.clone()));
        let remarks = exhibit.remarks.iter().map(|remark| ("Worth a look".to_owned(), remark.clone()));
        page.facts(&branch.chain(pulls).chain(remarks).chain(exhibit.facts.clone()).collect::<Vec<_>>());
        table(page, exhibit);
        diff(page, exhibit);
        images(page, exhibit, &mut allowance);
        markup!(page, "</div></details>\n");
    }
    markup!(page, "</div>");
}

fn table(page: &mut Page, Exhibit { columns, rows, .. }: &Exhibit) {
    if rows.is_empty() {
        return;
    }
    markup!(page, "<table class='text'><thead><tr>");
    for column in columns {
        markup!(page, "<th>{}</th>", column);
    }
    markup!(page, "</tr></thead><tbody>");
    for row in rows {
        markup!(page, "<tr>");
        for cell in row {
            markup!(page, "<td>{}</td>", cell);
        }
        markup!(page, "</tr>");
    }
    markup!(page, "</tbody></table>");
}

fn diff(page: &mut Page, exhibit: &Exhibit) {
    for FileDiff { path, added, removed, lines, left_out } in FileDiff::all_in(&exhibit.diff) {
        markup!(
            page,
            "<div class='diff'><h4>{} <span class='quiet'>+{} −{}</span></h4><pre>",
            path,
            added,
            removed
        );
        for line in lines {
            markup!(page, "<span class='{}'>{}\n</span>", line.kind, line.text);
        }
        if left_out > 0 {
            markup!(page, "<span class='note'>and {} more lines, which git has</span>", left_out);
        }
        markup!(page, "</pre></div>");
    }
}

fn images(page: &mut Page, exhibit: &Exhibit, allowance: &mut usize) {
    markup!(page, "<div class='images'>");
    for (caption, path) in &exhibit.images {
        let image = Image::read(path).and_then(|image| {
            let left = allowance.checked_sub(image.bytes.len());
            *allowance = left.with_context(|| format!("the page has no room for `{}`", path.display()))?;
            Ok(image)
        });
        markup!(page, "<figure tabindex='0'>");
        match image {
            Ok(image) => page.image(&image, caption),
            Err(error) => markup!(page, "<p class='caveat'>{}</p>", error),
        }
        markup!(page, "<figcaption>{}</figcaption></figure>", caption);
    }
    markup!(page, "</div>");
}
