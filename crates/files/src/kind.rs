//! What a path in a repository is, by its name and place.

use std::path::Path;
use std::sync::OnceLock;

static TEST_FOLDERS: Words = Words::new("test tests __tests__");
static BENCH_FOLDERS: Words = Words::new("benches");
static SPEC_FOLDERS: Words = Words::new("spec");
static TEXT_FOLDERS: Words = Words::new("prompts templates");
static DATA_FOLDERS: Words =
    Words::new("testdata __snapshots__ snapshots fixture fixtures __fixtures__ golden goldens");
static TEST_ENDINGS: Words = Words::new(
    "_test.go _test.py Test.java Tests.java IT.java Test.kt Tests.kt Test.php _test.rb \
    _spec.rb _test.exs Tests.cs Test.cs Tests.fs _test.dart _test.ts _test.js .bats",
);
static CODE: Words = Words::new(
    "rs go py js jsx mjs cjs ts tsx mts cts vue svelte java kt kts scala groovy clj php rb ex exs \
    erl cs fs vb c cc cpp h hpp m swift dart lua pl t sh bash bats zig hs ml",
);
static DEPENDENCY_FOLDERS: Words =
    Words::new("node_modules bower_components vendor .venv site-packages .tox .nox");
static CACHE_FOLDERS: Words =
    Words::new("__pycache__ .pytest_cache .mypy_cache .ruff_cache .nyc_output .gradle .turbo");
static GENERATED_FOLDERS: Words = Words::new("mocks __mocks__ generated");
static GENERATED_ENDINGS: Words = Words::new(
    ".gen.go .generated.go .pb.go .pb.gw.go _pb2.py _pb2_grpc.py .d.ts .gen.ts \
    .gen.tsx .generated.ts .generated.tsx .min.js .gen.js .generated.js .gen.dart .g.dart .gr.dart .freezed.dart",
);
static LOCK_FILES: Words = Words::new(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum \
    packages.lock.json gradle.lockfile",
);
static MANIFESTS: Words = Words::new(
    "package.json pnpm-workspace.yaml Cargo.toml go.mod go.work pyproject.toml setup.cfg \
    setup.py Pipfile pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts composer.json \
    Gemfile mix.exs pubspec.yaml",
);
static PROJECT_EXTENSIONS: Words = Words::new("csproj fsproj vbproj sln slnx gemspec");
static CONFIG_FILES: Words = Words::new(
    "Makefile GNUmakefile justfile Rakefile Dockerfile .gitignore .gitattributes \
    .dockerignore .editorconfig .mockery.yaml tsconfig.json jsconfig.json analysis_options.yaml rust-toolchain \
    rust-toolchain.toml rustfmt.toml clippy.toml gradle.properties gradlew mvnw tox.ini pytest.ini noxfile.py \
    ruff.toml .flake8 .rspec .rubocop.yml .gitlab-ci.yml",
);
static CONFIG_STARTS: Words = Words::new(
    "vite.config. vitest.config. jest.config. eslint.config. .eslintrc .prettierrc \
    .mocharc .golangci. phpunit.xml Pulumi.",
);
static CONFIG_FOLDERS: Words = Words::new(".github .gitlab .circleci .githooks");
/// Folders that a tool fills, and the files that show the tool is in use beside them.
const BESIDE: [(&str, &str, PathKind); 6] = [
    ("target", "Cargo.toml pom.xml", PathKind::BuildOutput),
    ("build", "build.gradle build.gradle.kts settings.gradle settings.gradle.kts", PathKind::BuildOutput),
    ("_build", "mix.exs", PathKind::BuildOutput),
    ("deps", "mix.exs", PathKind::Dependency),
    ("venv", "venv/pyvenv.cfg", PathKind::Dependency),
    ("test-results playwright-report blob-report .next .svelte-kit", "package.json", PathKind::BuildOutput),
];

/// What a file is to its repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathKind {
    /// Code that tests, or helps tests.
    Test,
    /// What tests read: fixtures, snapshots, and all in a test folder that is not code.
    TestData,
    /// The product: all that is of no other kind.
    Source,
    /// Code that a tool wrote, and that is usually committed.
    Generated,
    /// Prose. Markdown under `prompts/` or `templates/` is source.
    Docs,
    /// A file that declares a package and what it depends on.
    Manifest,
    /// The exact versions of dependencies.
    LockFile,
    /// The settings of a build, a linter, a test runner or CI.
    Config,
    /// In a folder of installed or vendored packages.
    Dependency,
    /// In a folder that a build or a test run fills.
    BuildOutput,
}

impl PathKind {
    /// The kind of the file at `path`, given from `root`. The file need not exist. The disk is asked only
    /// about a folder such as `target`, which is build output only beside its tool's manifest.
    pub fn of(root: &Path, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let by_folder = path.ancestors().skip(1).find_map(|folder| Self::of_folder(root, folder));
        by_folder.unwrap_or_else(|| Self::by_name(path))
    }

    /// The kind of a file that is in no folder that a tool fills. The disk is not asked.
    pub fn by_name(path: &Path) -> Self {
        let (name, extension) = (name_of(path), extension_of(path));
        let is_named = |names: &Words| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        if is_test_path(path) {
            if is_code(path) && !is_under(path, &DATA_FOLDERS) { Self::Test } else { Self::TestData }
        } else if extension == "lock" || is_named(&LOCK_FILES) {
            Self::LockFile
        } else if Self::is_manifest_name(name) {
            Self::Manifest
        } else if is_generated_name(path) {
            Self::Generated
        } else if among("rst adoc", extension) || (extension == "md" && !is_under(path, &TEXT_FOLDERS)) {
            Self::Docs
        } else if is_named(&CONFIG_FILES)
            || CONFIG_STARTS.iter().any(|start| name.starts_with(start))
            || CONFIG_FOLDERS.iter().any(|folder| path.starts_with(folder))
        {
            Self::Config
        } else {
            Self::Source
        }
    }

    /// Whether a file of this name is a manifest, unless its folder says otherwise.
    #[doc(hidden)]
    pub fn is_manifest_name(name: &str) -> bool {
        let extension = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, it)| it);
        (MANIFESTS.iter().any(|it| it.eq_ignore_ascii_case(name))
            || PROJECT_EXTENSIONS.has(extension)
            || (name.starts_with("requirements") && extension == "txt"))
            && !is_test_path(name)
    }

    /// `Dependency` or `BuildOutput`, if a tool fills this very folder, given from `root`.
    pub fn of_folder(root: &Path, folder: impl AsRef<Path>) -> Option<Self> {
        let folder = folder.as_ref();
        let name = name_of(folder);
        let is_beside =
            |files: &str| files.split(' ').any(|file| root.join(folder.with_file_name(file)).is_file());
        if DEPENDENCY_FOLDERS.has(name) {
            Some(Self::Dependency)
        } else if CACHE_FOLDERS.has(name) || name.ends_with(".egg-info") {
            Some(Self::BuildOutput)
        } else {
            BESIDE.iter().find(|(names, files, _)| among(names, name) && is_beside(files)).map(|it| it.2)
        }
    }
}

/// Whether a file is in a programming language, by its extension.
pub fn is_code(path: &Path) -> bool {
    CODE.has(extension_of(path))
}

/// Whether a path, given from the repository's root, is that of a test or of its data.
pub fn is_test_path(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let name = name_of(path);
    let by_language = match extension_of(path) {
        "py" => name.starts_with("test_") || among("conftest.py tests.py", name),
        "rs" => name == "tests.rs" || is_under(path, &BENCH_FOLDERS),
        "rb" => is_under(path, &SPEC_FOLDERS),
        "sh" => name.split(['.', '_', '-']).any(|word| word == "test" || word == "tests"),
        "js" | "mjs" | "cjs" | "ts" if path.file_stem().is_some_and(|stem| stem == "test") => true,
        _ => name.contains(".test.") || name.contains(".spec."),
    };
    by_language
        || TEST_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || is_under(path, &TEST_FOLDERS)
        || is_under(path, &DATA_FOLDERS)
}

/// Whether `path`, given from `root`, is a tool's work by its name or place, be it a test or not.
pub fn is_generated_path(root: &Path, path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    is_generated_name(path)
        || path.ancestors().skip(1).any(|folder| PathKind::of_folder(root, folder).is_some())
}

fn is_generated_name(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    name.contains("_generated.")
        || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || is_under(path, &GENERATED_FOLDERS)
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Words with spaces between them. They are split once, since every file of a repository may be held against them.
struct Words(&'static str, OnceLock<Vec<&'static str>>);

impl Words {
    const fn new(text: &'static str) -> Self {
        Self(text, OnceLock::new())
    }

    fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.1.get_or_init(|| self.0.split(' ').collect()).iter().copied()
    }

    fn has(&self, word: &str) -> bool {
        self.iter().any(|it| it == word)
    }
}

fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn is_under(path: &Path, folders: &Words) -> bool {
    path.iter().rev().skip(1).any(|folder| folders.iter().any(|name| folder.eq_ignore_ascii_case(name)))
}
