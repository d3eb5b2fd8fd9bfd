//! Every outside program that a test uses, at its pinned version.

use super::{Source, Tool};

pub(crate) const TABLE: &[Tool] = &[
    Tool {
        name: "claude",
        source: Source::Npm("@anthropic-ai/claude-code@2.1.358"),
        needed_by: &["tools::claude", "agents", "claude", "coder", "author", "okf_builder", "research"],
    },
    Tool {
        name: "ostler",
        source: Source::PyPi(&["ostler==0.2.0"]),
        needed_by: &["tools::python_ostler", "ostler", "book", "qa"],
    },
    Tool { name: "chromium", source: Source::Debian("chromium"), needed_by: &["tools::chromium", "qa"] },
    Tool { name: "ffmpeg", source: Source::Debian("ffmpeg"), needed_by: &["tools::chromium", "qa"] },
];

/// Brings loopback up in the tests' network namespace.
pub(crate) const IP: Tool = Tool { name: "ip", source: Source::Debian("iproute2"), needed_by: &[] };
