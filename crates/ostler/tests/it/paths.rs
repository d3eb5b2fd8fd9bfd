use ostler::paths::bare_slug;
use ostler::{Book, Error, Paths, Profile};

use crate::{EPIC, MASS, Repo};

#[test]
fn the_first_config_with_an_organization_is_used_alone() {
    let repo = Repo::empty();
    repo.write("ostler.yml", "docRoots:\n  epics: ignored\n");
    repo.write("agents.yml", "\u{feff}organization:\r\n  docRoots:\r\n    epics: plan/\r\n");
    let epics = || {
        let paths = Paths::discover(repo.path("")).unwrap();
        paths.relative(paths.epics_root())
    };
    assert_eq!(epics(), "plan");
    repo.write("ostler.yml", "organization:\n  name: acme\n");
    assert_eq!(epics(), "docs/epics");
}

#[test]
fn config_that_cannot_be_used_is_an_error_naming_the_file() {
    for config in [
        "organization: [",
        "organization:\n  name:\u{a0}acme\n",
        "organization:\n  docRoots: plan\n",
        "organization:\n  docRoots:\n    specs: [a]\n",
    ] {
        let error = Book::open(Repo::empty().write("ostler.yml", config).path("")).unwrap_err();
        assert!(matches!(&error, Error::Config { path, .. } if path == "ostler.yml"), "{error}");
    }
}

#[test]
fn an_epic_resolves_by_its_bare_slug_but_never_by_a_wrong_number() {
    let repo = Repo::planned();
    let paths = Paths::discover(repo.path("docs/epics")).unwrap();
    let resolve = |name| paths.relative(paths.epic_dir(name).unwrap());
    assert_eq!(resolve(" core-conversions "), "docs/epics/0001-core-conversions");
    assert_eq!(resolve("0009-core-conversions"), "docs/epics/0009-core-conversions");
    assert_eq!(["3d-view", "12-x", "0012-x"].map(bare_slug), ["3d-view", "12-x", "x"]);

    repo.write("other/0004-cart/epic.md", "");
    assert_eq!(
        paths.clone().with_epics_root("other").epic_dir("cart").unwrap(),
        repo.path("other/0004-cart")
    );
    assert_eq!(Book::at(paths.clone().with_epics_root("other")).unwrap().epics()[0].name, "0004-cart");
    assert_eq!(paths.clone().with_epics_root("").epics_root(), paths.epics_root());
}

#[test]
fn the_exploration_profile_loads_no_epics() {
    let repo = Repo::planned();
    repo.write("ostler.yml", "organization:\n  profile: exploration\n");
    assert_eq!((repo.book().paths().profile(), repo.book().epics()), (Profile::Exploration, vec![]));
}

#[test]
fn each_sign_of_the_4_0_format_is_refused_by_name() {
    let refused_for = |repo: &Repo| match Book::open(repo.path("")) {
        Err(Error::UnsupportedFormat { path, .. }) => path,
        other => panic!("{other:?}"),
    };
    let repo = Repo::planned();
    repo.replace(MASS, "## Context", "## Dependencies\n\n## Fixtures\n\n## Context").book();
    repo.replace(EPIC, "- covers: mass\n- depends on: convert-length\n", "- covers: mass\n");
    assert_eq!(refused_for(&repo), MASS);

    for (file, page_type) in
        [("docs/milestones/m/milestone.md", "milestone"), ("docs/services/api/home.md", "screen")]
    {
        assert_eq!(refused_for(Repo::empty().write(file, format!("---\ntype: {page_type}\n---\n"))), file);
    }
}
