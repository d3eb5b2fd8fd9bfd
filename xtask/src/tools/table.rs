//! Every outside program that a test, a release or a benchmark uses, at its pinned version.

use super::{Source, Tool};

pub(crate) const TABLE: &[Tool] = &[
    Tool {
        name: "claude",
        source: Source::Npm("@anthropic-ai/claude-code@2.1.358"),
        needed_by: &["tools::claude", "agents", "coder", "author", "okf_builder", "research"],
    },
    Tool { name: "codex", source: Source::Npm("@openai/codex@0.177.3"), needed_by: &["agents::codex"] },
    Tool { name: "opencode", source: Source::Npm("opencode-ai@1.19.5"), needed_by: &["agents::opencode"] },
    Tool { name: "gemini", source: Source::Npm("@google/gemini-cli@0.72.0"), needed_by: &["agents::gemini"] },
    Tool { name: "copilot", source: Source::Npm("@github/copilot@1.0.102"), needed_by: &["agents::copilot"] },
    // Compiling its dependencies ahead takes longer than its few turns do.
    Tool {
        name: "aider",
        source: Source::PyPi(&["aider-chat==0.86.2", "--no-compile"]),
        needed_by: &["agents::aider"],
    },
    Tool {
        name: "ostler",
        source: Source::PyPi(&["ostler==0.2.0"]),
        needed_by: &["tools::python_ostler", "ostler", "author", "qa"],
    },
    Tool {
        name: "groom",
        source: Source::PyPi(&[
            "stablemate-groom==2.0.0",
            "--no-compile",
            "--only-binary",
            "tree-sitter-language-pack",
        ]),
        needed_by: &["groom"],
    },
    Tool {
        name: "chromium",
        source: Source::Debian("chromium"),
        needed_by: &["tools::chromium", "qa", "okf_builder", "report", "serve"],
    },
    Tool { name: "python3", source: Source::Debian("python3"), needed_by: &["okf_builder", "proof"] },
    Tool { name: "ffmpeg", source: Source::Debian("ffmpeg"), needed_by: &["tools::chromium", "qa"] },
    Tool {
        name: "farrier",
        source: Source::PyPi(&["farrier==4.0.0", "--no-compile"]),
        needed_by: &["genesis"],
    },
    Tool { name: "temporal", source: Source::Conda("temporalio-cli=1.7.0"), needed_by: &["temporal"] },
    Tool { name: "gitea", source: Source::Conda("gitea=1.25.5"), needed_by: &["forge::gitea"] },
    ACTIONLINT,
    Tool {
        name: "github-openapi",
        source: Source::NpmFile("@octokit/openapi@24.0.0", "@octokit/openapi/generated/api.github.com.json"),
        needed_by: &["forge::github"],
    },
    Tool {
        name: "github-graphql",
        source: Source::NpmFile("@octokit/graphql-schema@16.0.0", "@octokit/graphql-schema/index.js"),
        needed_by: &["forge::github"],
    },
    Tool { name: "make", source: Source::Debian("make"), needed_by: &["genesis", "suite::pytest"] },
    Tool { name: "pytest", source: Source::PyPi(&["pytest==9.2.0"]), needed_by: &["suite::pytest"] },
    Tool { name: "jest", source: Source::Npm("jest@30.5.2"), needed_by: &["suite::jest"] },
    Tool { name: "mocha", source: Source::Npm("mocha@12.0.3"), needed_by: &["suite::mocha"] },
];

pub(crate) const ACTIONLINT: Tool =
    Tool { name: "actionlint", source: Source::Conda("actionlint=1.7.12"), needed_by: &["forge::manual"] };

/// Packs the wheel.
pub(crate) const WHEEL: Tool =
    Tool { name: "wheel", source: Source::PyPi(&["wheel==0.48.0"]), needed_by: &[] };

/// Installs the wheel, in `cargo xtask test-install`.
pub(crate) const UV: Tool = Tool { name: "uv", source: Source::PyPi(&["uv==0.13.15"]), needed_by: &[] };

/// Brings loopback up in the tests' network namespace.
pub(crate) const IP: Tool = Tool { name: "ip", source: Source::Debian("iproute2"), needed_by: &[] };

pub(crate) const PYTHON_CODER: Tool = Tool {
    name: "workhorse-coder",
    source: Source::PyPi(&["workhorse-workflows==0.2.0", "workhorse-agent==1.0.0", "ostler==0.2.0"]),
    needed_by: &[],
};

pub(crate) const LANGGRAPH: Tool = Tool {
    name: "python",
    source: Source::PyPi(&["langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.1.2"]),
    needed_by: &[],
};

pub(crate) const DBOS: Tool = Tool { name: "python", source: Source::PyPi(&["dbos==3.9.0"]), needed_by: &[] };

pub(crate) const RALPH: Tool =
    Tool { name: "ralph", source: Source::Crate("ralph-cli@2.10.1"), needed_by: &[] };
