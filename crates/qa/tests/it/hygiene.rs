use workhorse_kit::git::Comparison;
use workhorse_qa::diff::WORKTREE;
use workhorse_qa::hygiene::{move_stray_images, placeholders};

use crate::support::{Project, SPEC};

const ZERO: &str = "\"00000000-0000-0000-0000-000000000000\"";

fn changes(project: &Project) -> Comparison {
    Comparison::open(project.root(), "HEAD", WORKTREE).unwrap()
}

#[test]
fn a_placeholder_counts_only_in_new_production_code() {
    let project = Project::new();
    project.write("old.py", format!("OWNER = {ZERO}\n"));
    project.commit();
    project.write(
        "old.py",
        format!("OWNER = {ZERO}\nlimit = 5  # stub until billing lands\n# TODO until later\n"),
    );
    project.write("src/a.ts", format!("export const id = {ZERO};\n"));
    project.write(
        "src/lib.rs",
        format!("const ID: &str = {ZERO};\n#[cfg(test)]\nmod tests {{\n    const ID: &str = {ZERO};\n}}\n"),
    );
    for exempt in ["src/a.test.ts", "tests/b.py", "src/c.gen.ts", "theirs.py", "notes.txt"] {
        project.write(exempt, format!("id = {ZERO}\n"));
    }

    let own =
        ["old.py", "src/a.ts", "src/lib.rs", "src/a.test.ts", "tests/b.py", "src/c.gen.ts", "notes.txt"];
    let found = placeholders(&changes(&project), &own.map(String::from)).unwrap();
    let places: Vec<_> = found.iter().map(|hit| format!("{}:{}", hit.file, hit.line)).collect();
    assert_eq!(places, ["old.py:2", "src/a.ts:1", "src/lib.rs:1"]);
    assert_eq!(placeholders(&changes(&project), &[]).unwrap(), []);
}

#[test]
fn only_our_own_untracked_images_move_and_none_is_overwritten() {
    let project = Project::new();
    project.write("logo.png", "tracked");
    let own = ["logo.png", "shot.PNG", "img/deep.png"].map(String::from);
    project.commit();
    for name in ["shot.PNG", "theirs.jpg", "img/deep.png"] {
        project.write(name, name);
    }
    project.write(&format!("{SPEC}/qa/shot.PNG"), "earlier");

    assert_eq!(move_stray_images(&changes(&project), &project.spec, &own), ["shot.PNG"]);
    assert_eq!([project.read("qa/shot.PNG"), project.read("qa/shot-1.PNG")], ["earlier", "shot.PNG"]);
}

#[test]
fn an_image_that_a_file_names_stays() {
    let project = Project::new();
    project.commit();
    project.write("logo.png", "new");
    project.write("README.md", "![](logo.png)\n");
    assert_eq!(move_stray_images(&changes(&project), &project.spec, &["logo.png".into()]), [""; 0]);
}

#[test]
fn an_image_from_before_qa_stays() {
    let project = Project::new();
    project.commit();
    let icon = std::fs::File::open(project.write("apple-touch-icon.png", "new")).unwrap();
    icon.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(
        move_stray_images(&changes(&project), &project.spec, &["apple-touch-icon.png".into()]),
        [""; 0]
    );
}
