//! Where toolchains keep their caches, and where programs keep their logins.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::find_program;

pub(super) type Var<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// What these variables stand for when they are not set.
const DEFAULTS: [(&str, &str); 10] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("CARGO_HOME", ".cargo"),
    ("GOPATH", "go"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("CLAUDE_CONFIG_DIR", ".claude"),
    ("CODEX_HOME", ".codex"),
    ("COPILOT_HOME", ".copilot"),
];

/// A program, and what it writes outside a project. Neither a folder that is on `PATH` nor a tool's settings belong
/// here, since the user would run those. A place that ends in `/` is a folder, and any other a file.
const CACHES: &[(&str, &[&str])] = &[
    ("sh", &["$XDG_CACHE_HOME/", "$CCACHE_DIR/", "$SCCACHE_DIR/", "$PLAYWRIGHT_BROWSERS_PATH/"]),
    (
        "sandbox-exec",
        &["~/Library/Caches/", "~/Library/pnpm/store/", "~/Library/Developer/Xcode/DerivedData/"],
    ),
    (
        "cargo",
        &[
            "$CARGO_HOME/registry/",
            "$CARGO_HOME/git/",
            "$CARGO_HOME/.package-cache",
            "$CARGO_HOME/.package-cache-mutate",
            "$CARGO_TARGET_DIR/",
        ],
    ),
    ("go", &["$GOPATH/pkg/", "$GOMODCACHE/", "$GOCACHE/", "$GOTMPDIR/"]),
    ("npm", &["~/.npm/", "$npm_config_cache/", "$NPM_CONFIG_CACHE/", "$COREPACK_HOME/"]),
    ("pnpm", &["$XDG_DATA_HOME/pnpm/store/", "$XDG_STATE_HOME/pnpm/", "$PNPM_HOME/store/"]),
    ("yarn", &["~/.yarn/berry/", "$YARN_CACHE_FOLDER/"]),
    ("bun", &["~/.bun/install/cache/"]),
    ("deno", &["$DENO_DIR/"]),
    ("python3", &["$PIP_CACHE_DIR/", "$POETRY_CACHE_DIR/", "$HF_HOME/"]),
    ("uv", &["$UV_CACHE_DIR/", "$XDG_DATA_HOME/uv/python/"]),
    ("pipenv", &["$XDG_DATA_HOME/virtualenvs/"]),
    ("hatch", &["$XDG_DATA_HOME/hatch/env/"]),
    (
        "java",
        &[
            "~/.m2/repository/",
            "~/.m2/wrapper/",
            "$GRADLE_USER_HOME/.tmp/",
            "$GRADLE_USER_HOME/caches/",
            "$GRADLE_USER_HOME/daemon/",
            "$GRADLE_USER_HOME/jdks/",
            "$GRADLE_USER_HOME/native/",
            "$GRADLE_USER_HOME/notifications/",
            "$GRADLE_USER_HOME/workers/",
            "$GRADLE_USER_HOME/wrapper/",
        ],
    ),
    ("sbt", &["~/.ivy2/cache/", "~/.sbt/boot/"]),
    ("dotnet", &["~/.nuget/packages/", "$NUGET_PACKAGES/", "$XDG_DATA_HOME/NuGet/"]),
    ("bundle", &["~/.bundle/cache/"]),
    (
        "dart",
        &["~/.pub-cache/hosted/", "~/.pub-cache/hosted-hashes/", "~/.pub-cache/git/", "~/.pub-cache/_temp/"],
    ),
    ("mix", &["~/.hex/packages/"]),
    ("maestro", &["~/.maestro/tests/"]),
];

/// Keys and logins. The settings of package managers are not here, though they may hold a token: builds need them.
pub(super) const LOGINS: &[&str] = &[
    "~/.ssh",
    "~/.gnupg",
    "$GNUPGHOME",
    "~/.password-store",
    "$XDG_DATA_HOME/keyrings",
    // Code hosts
    "~/.git-credentials",
    "~/.git-credential-cache",
    "$XDG_CONFIG_HOME/git/credentials",
    "$XDG_CACHE_HOME/git/credential",
    "~/.netrc",
    "$XDG_CONFIG_HOME/gh",
    "$GH_CONFIG_DIR",
    "$XDG_CONFIG_HOME/hub",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_CONFIG_HOME/tea",
    "$XDG_CONFIG_HOME/github-copilot",
    // Clouds
    "~/.aws",
    "$AWS_SHARED_CREDENTIALS_FILE",
    "~/.azure",
    "$XDG_CONFIG_HOME/gcloud",
    "$GOOGLE_APPLICATION_CREDENTIALS",
    "$XDG_CONFIG_HOME/doctl",
    "~/.oci",
    "~/.fly/config.yml",
    "~/.kube",
    "$KUBECONFIG",
    "~/.docker/config.json",
    "~/.terraform.d/credentials.tfrc.json",
    "~/.vault-token",
    // Publishing
    "~/.pypirc",
    "~/.gem/credentials",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$XDG_CACHE_HOME/huggingface/token",
    // Browsers
    "~/.mozilla",
    "$XDG_CONFIG_HOME/google-chrome",
    "$XDG_CONFIG_HOME/chromium",
    // The desktop session, which hands out secrets and starts programs
    "$XDG_RUNTIME_DIR/bus",
    "$XDG_RUNTIME_DIR/systemd",
    "$XDG_RUNTIME_DIR/keyring",
    "$XDG_RUNTIME_DIR/gnupg",
    "$XDG_RUNTIME_DIR/gcr",
];

/// Variables that name the socket of something that signs or logs in for the user.
pub(super) const SOCKETS: [&str; 2] = ["SSH_AUTH_SOCK", "VSCODE_GIT_IPC_HANDLE"];

/// The caches of the programs that are installed. A command could not make one, so each is made here.
pub(super) fn caches(var: Var) -> Vec<PathBuf> {
    let path = var("PATH").unwrap_or_default();
    let installed = CACHES.iter().filter(|(program, _)| find_program(program, &path).is_some());
    let made = |place: &&str| {
        let path = expand([place], var).pop()?;
        if place.ends_with('/') {
            std::fs::create_dir_all(&path).ok()?;
        } else {
            std::fs::File::options().create(true).append(true).open(&path).ok()?;
        }
        Some(path)
    };
    installed.flat_map(|(_, places)| *places).filter_map(made).collect()
}

/// The absolute paths that places such as `~/.npm` and `$CARGO_HOME/git` stand for.
pub(super) fn expand<'a>(places: impl IntoIterator<Item = &'a &'a str>, var: Var) -> Vec<PathBuf> {
    let set = |name: &str| var(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let one = |place: &&str| {
        let (start, rest) = place.split_once('/').unwrap_or((place, ""));
        let name = start.strip_prefix('$').unwrap_or("HOME");
        let usual = || Some(set("HOME")?.join(DEFAULTS.iter().find(|it| it.0 == name)?.1));
        Some(set(name).or_else(usual)?.components().chain(Path::new(rest).components()).collect())
    };
    places.into_iter().filter_map(one).collect()
}
