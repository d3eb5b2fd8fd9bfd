use std::path::Path;

use ostler::Paths;
use serde_json::{Value, json};
use workhorse_qa::vet::{Config, Error, Output, Region, Report, Request, Status, reports_of};

use crate::support::Project;

const INDEX: &str = "docs/specs/cart/vet.md";

fn at(x: u32, width: u32) -> Value {
    json!({"x": x, "y": 2, "width": width, "height": 10})
}

fn regions(list: Value) -> Vec<Region> {
    serde_json::from_value(list).unwrap()
}

/// A repository with a screenshot 100 by 20, in which each pixel's value is its column.
fn project() -> Project {
    let (project, mut picture) = (Project::new(), Vec::new());
    let columns: Vec<u8> = (0..100).collect();
    let mut writer = png::Encoder::new(&mut picture, 100, 20).write_header().unwrap();
    writer.write_image_data(&columns.repeat(20)).unwrap();
    writer.finish().unwrap();
    project.write("shot.png", picture);
    project
}

fn vet(
    project: &Project,
    state: &str,
    manifest: &Value,
    observed: &[Region],
) -> Result<(Report, Output), Error> {
    let request = Request {
        slug: "cart".into(),
        state: state.into(),
        screenshot: project.root().join("shot.png"),
        manifest: project.write("manifest.json", manifest.to_string()),
        regions: None,
        cdp_url: None,
        config: Config { iou_threshold: 0.5 },
    };
    let mut report = Report::new(request, observed)?;
    let output = Output::plan(&Paths::discover(project.root())?, &mut report, observed)?;
    Ok((report, output))
}

/// A picture's width, height and first pixel.
fn measure(file: &Path) -> (u32, u32, u8) {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(fs_err::read(file).unwrap())).read_info().unwrap();
    let first = reader.next_row().unwrap().unwrap().data()[0];
    (reader.info().width, reader.info().height, first)
}

#[test]
fn what_is_left_over_is_missing_unexpected_or_unlabeled() {
    let project = project();
    let manifest = json!([
        {"selector": "#pay", "name": "../pay", "bbox": at(10, 20)},
        {"selector": "#gone", "bbox": at(40, 10)},
        {"selector": "#later", "bbox": at(40, 10), "visible": false},
        {"selector": "#no-box"},
    ]);
    let observed = regions(json!([
        {"bbox": at(11, 20), "role": "button"}, {"bbox": at(60, 10), "role": "dialog"}, {"bbox": at(90, 50), "role": null},
    ]));
    let (report, output) = vet(&project, "default", &manifest, &observed).unwrap();
    assert_eq!(
        report.lines()[..2],
        ["disagreements: 1 matched, 1 missing, 1 unexpected, 1 unlabeled", "missing: `#gone`"]
    );
    assert!(
        report.manifest_errors[0].starts_with("entry 3: missing field `bbox`"),
        "{:?}",
        report.manifest_errors
    );

    let folder = project.root().join("docs/specs/cart");
    assert!(!folder.exists());
    output.write().unwrap();
    assert!(output.paths().all(|file| file.parent().unwrap().ends_with("cart/vet") || file.ends_with(INDEX)));
    assert_eq!(measure(&folder.join(report.matched[0].crop.as_ref().unwrap())), (20, 10, 11));
    assert_eq!(measure(&folder.join("vet/default-residual-0.png")), (10, 10, 90));
    assert_eq!(Region::read_all(&folder.join("vet/default-regions.json")).unwrap(), observed);
}

#[test]
fn a_visible_entry_that_was_skipped_is_never_clean() {
    for (visible, status) in [(true, Status::Disagreements), (false, Status::Clean)] {
        let manifest = json!([{"selector": "#no-box", "visible": visible}]);
        assert_eq!(vet(&project(), "default", &manifest, &[]).unwrap().0.summary.status, status);
    }
}

#[test]
fn the_best_overlap_wins_and_a_region_is_matched_once() {
    let manifest = json!([
        {"selector": "near", "bbox": at(2, 20)}, {"selector": "exact", "bbox": at(0, 20)}, {"selector": "twin", "bbox": at(0, 20)},
    ]);
    let (report, _) = vet(&project(), "default", &manifest, &regions(json!([{"bbox": at(0, 20)}]))).unwrap();
    assert_eq!((report.matched[0].dom.selector.as_str(), report.missing.len()), ("exact", 2));
}

#[test]
fn the_index_keeps_each_states_latest_report_and_what_people_added() {
    let (project, manifest) = (project(), json!([{"selector": "#pay", "bbox": at(0, 20)}]));
    let (index, shown) = (project.root().join(INDEX), regions(json!([{"bbox": at(0, 20)}])));
    let record = |state, observed| vet(&project, state, &manifest, observed).unwrap().1.write().unwrap();
    record("default", &[]);
    record("empty", &shown);
    let text = fs_err::read_to_string(&index).unwrap();
    assert!(text.starts_with("---\ntype: spec.vet\nslug: cart\nstatus: disagreements\n"), "{text}");
    project.write(INDEX, text.replacen("slug:", "owner: web\nslug:", 1) + "\n## Notes\n\nMine.\n");

    record("default", &shown);
    let text = fs_err::read_to_string(&index).unwrap();
    assert!(
        !text.contains("disagreements") && text.contains("owner: web") && text.ends_with("Mine.\n"),
        "{text}"
    );
    assert_eq!(text.matches("## State: ").count(), 2);
    assert_eq!(
        reports_of(&index).iter().map(|report| report.summary.status).collect::<Vec<_>>(),
        [Status::Clean; 2]
    );
}

#[test]
fn input_that_cannot_be_used_is_refused_by_name() {
    let project = project();
    let refusal = |state, manifest: Value| vet(&project, state, &manifest, &[]).unwrap_err().to_string();
    assert!(refusal("default", json!({})).contains("manifest.json"));
    assert!(refusal("../up", json!([])).contains("../up"));
    project.write("shot.png", "text");
    assert!(refusal("default", json!([])).contains("shot.png"));
}
