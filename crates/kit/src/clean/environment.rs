//! Seeing to it that a checkout's own code is what runs in it.

use std::path::{Path, PathBuf};

use workhorse_process::Runner;

use crate::workspace::Workspace;

const PYTHON_PACKAGE: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
/// Where a set-up installs a package's own commands.
const PROGRAMS: [&str; 1] = [".venv/bin"];
/// Lists of folders that may name the user's tree, as they do in an activated environment.
const SEARCH_PATHS: [&str; 3] = ["PATH", "PYTHONPATH", "NODE_PATH"];

/// Has commands find the workspace's own code ahead of an installed copy, such as an editable install of
/// another checkout. `place` gives a path's counterpart in the checkout that they run in.
pub(crate) fn own_code_first(
    runner: Runner,
    workspace: &Workspace,
    place: &dyn Fn(&Path) -> PathBuf,
) -> Runner {
    let services: Vec<_> = service_folders(workspace).iter().map(|folder| place(folder)).collect();
    prefer(runner, &services, place)
}

pub(super) fn service_folders(workspace: &Workspace) -> Vec<PathBuf> {
    let of_member = |member: &crate::workspace::Member| -> Vec<PathBuf> {
        let services = member.project().services();
        services.iter().map(|service| member.path.join(&service.path).components().collect()).collect()
    };
    workspace.members().iter().flat_map(of_member).collect()
}

/// `place` gives a path's counterpart in the checkout.
pub(super) fn prefer(mut runner: Runner, services: &[PathBuf], place: &dyn Fn(&Path) -> PathBuf) -> Runner {
    for name in SEARCH_PATHS {
        let inherited = runner.var(name).filter(|list| !list.is_empty());
        let inherited: Vec<_> = inherited.iter().flat_map(std::env::split_paths).collect();
        let own: Vec<_> = match name {
            "PATH" => services.iter().flat_map(|folder| PROGRAMS.map(|it| folder.join(it))).collect(),
            "PYTHONPATH" => services.iter().filter_map(|folder| import_root(folder)).collect(),
            _ => Vec::new(),
        };
        let moved = inherited.iter().map(|folder| place(folder)).filter(|folder| !inherited.contains(folder));
        let first: Vec<_> = own.into_iter().chain(moved).filter(|folder| folder.is_dir()).collect();
        if let Ok(list) = std::env::join_paths(first.iter().chain(&inherited))
            && !first.is_empty()
        {
            runner = runner.env(name, list);
        }
    }
    // Cargo would take another checkout's build for this one's.
    runner.withhold(["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"])
}

fn import_root(service: &Path) -> Option<PathBuf> {
    let src = service.join("src");
    let is_package = PYTHON_PACKAGE.iter().any(|name| service.join(name).is_file());
    is_package
        .then(|| if src.is_dir() && !src.join("__init__.py").exists() { src } else { service.to_owned() })
}
