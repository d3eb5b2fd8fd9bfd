//! Names, settings and workspace files.

use std::path::Path;

use workhorse_kit::credentials::token_variables;
use workhorse_kit::workspace::{CommandKind, Error, Lookup, Service, Settings, Workspace, repo_name};

use crate::fixture::Fixture;

fn resolve(repo: &Fixture, file: &str) -> Result<Workspace, Error> {
    repo.write("all.code-workspace", file);
    Workspace::resolve(&repo.root, Some(Path::new("docs/not-yet")), Some(Path::new("all.code-workspace")))
}

#[test]
fn a_repo_is_named_by_its_settings_or_its_folder() {
    let repo = Fixture::unborn().at("Acme_Web.v2");
    for (settings, name) in
        [("", "acme-web-v2"), ("repo: {name: ' Org/My App! '}", "org/my-app"), ("repo: [", "acme-web-v2")]
    {
        repo.write("agents.yml", settings);
        assert_eq!(repo_name(&repo.root), name);
    }
}

#[test]
fn with_no_file_the_workspace_is_the_repo() {
    let repo = Fixture::new();
    let workspace = Workspace::resolve(&repo.root, Some(Path::new("")), Some(Path::new(""))).unwrap();
    assert_eq!(workspace.docs_root(), repo.root);
    assert_eq!(workspace.repos().unwrap(), [repo.named()]);
    assert_eq!(workspace.docs_repo().unwrap(), Some(repo.named()));
}

#[test]
fn a_workspace_file_is_json5_and_keeps_its_order() {
    let docs = Fixture::new();
    let web = docs.sibling("web", "git init -q .");
    web.write("agents.yml", "workspace: {base_branch: develop, service_markers: package.json}");
    web.write("admin/index.html", "");
    let file = "\u{feff}{ // the product
        folders: [
            { path: '../web/', url: \"https://example.com/web.git\" }, /* one repo, twice */
            { \"path\": \"../web/admin\", name: 'Admin', },
            { path: '../not-cloned' },
        ], settings: {}, }";
    let workspace = resolve(&docs, file).unwrap();

    let members: Vec<_> = workspace.members().iter().map(|member| member.name.as_str()).collect();
    assert_eq!(members, ["web", "Admin", "not-cloned"]);
    let member = workspace.member("WEB").unwrap();
    assert_eq!(member.path, web.root);
    assert_eq!(member.settings.workspace.service_markers, ["package.json"]);
    assert_eq!(workspace.repos().unwrap(), [web.named(), docs.named()]);
    assert_eq!(workspace.repo("Admin").unwrap(), Some(web.named()));
    assert_eq!(workspace.repo("not-cloned").unwrap(), None);
    assert!(workspace.repo("api").unwrap_err().to_string().ends_with("web, Admin, not-cloned"));
}

#[test]
fn a_missing_or_unusable_workspace_file_is_an_error() {
    let repo = Fixture::unborn();
    let missing = Workspace::resolve(&repo.root, None, Some(Path::new("gone.code-workspace"))).unwrap_err();
    assert!(missing.to_string().contains("gone.code-workspace"));

    let deep = format!("{{settings: {}", "[".repeat(100_000));
    let hidden = format!("{{settings: {}", "[']',".repeat(100_000));
    let twice = "{folders: [{path: 'a/x'}, {path: 'b/x'}]}";
    for file in ["", "{}", "{folders: []}", "{folders: [{name: 'x'}]}", twice, &deep, &hidden] {
        assert!(matches!(resolve(&repo, file), Err(Error::Invalid { .. })), "{file:.60}");
    }
}

#[test]
fn commands_are_found_by_the_most_specific_key() {
    let repo = Fixture::unborn();
    repo.write(
        "agents.yml",
        "packs: [x]\ntemplate:\nlint: {acme: top}
services: {'acme::apps/api': {lint: exact}, go: {lint: by-type, test: go test}}
workflow: {githubTokenEnv: ACME_TOKEN, lint: {acme: nested, other: kept}, services: {api: {regression: ''}}}",
    );
    let settings = Settings::load(&repo.root).unwrap();
    let mut member = Workspace::resolve(&repo.root, None, None).unwrap().members()[0].clone();
    member.name = "acme".into();
    let command = |path, kind, which| member.project().command(&Service::new(path, kind), which);
    assert_eq!(command("apps/api", "go", CommandKind::Lint).found().unwrap().text, "exact");
    assert_eq!(command("apps/api", "go", CommandKind::Test).found().unwrap().text, "go test");
    assert_eq!(command("apps/api", "go", CommandKind::Regression), Lookup::TurnedOff);
    assert_eq!(command("web", "ts", CommandKind::Test), Lookup::NotFound);
    assert_eq!(settings.lint.values().collect::<Vec<_>>(), ["top", "kept"]);
    assert_eq!(
        token_variables([&repo.root]).join(" "),
        "ACME_TOKEN FORGEJO_TOKEN GH_ENTERPRISE_TOKEN GH_TOKEN GITEA_TOKEN GITHUB_ENTERPRISE_TOKEN GITHUB_TOKEN \
         WORKHORSE_GIT_TOKEN"
    );
}

#[test]
fn broken_settings_are_refused_and_empty_ones_are_not() {
    let repo = Fixture::unborn();
    for empty in ["", "# nothing yet\n", "workspace:\nservices:\n"] {
        repo.write("agents.yml", empty);
        assert_eq!(Settings::load(&repo.root).unwrap(), Settings::default());
    }
    repo.write("agents.yml", "services: {api: {lint: [a, b]}}");
    let refusal = Workspace::resolve(&repo.root, None, None).unwrap_err().to_string();
    assert!(refusal.contains("agents.yml") && refusal.contains("services.api.lint"), "{refusal}");
}
