//! aider. It prints plain text, has no tools or conversations, and exits 0 after a model's error.

use std::sync::LazyLock;

use regex::Regex;
use workhorse_engine::agent::Usage;

use super::{Backend, Ending, Facts, Invocation, Reader, append_reply};
use crate::failure::pattern;
use crate::{Billing, Class, Failure, Request};

pub(super) const BACKEND: Backend = Backend {
    name: "aider",
    install: "uv tool install aider-chat",
    compacts: false,
    billing: Billing::Cost,
    skills: super::PLAIN_SKILLS,
    belongings: super::belongings::AIDER,
    permissions: |_| "which edits files without asking and runs no commands",
    invoke: |request, _| Ok(invoke(request)),
};

const FLAGS: &str = "--message-file /dev/stdin --yes-always --no-stream --no-pretty --no-auto-commits \
    --no-dirty-commits --no-gitignore --no-analytics --no-check-update --no-show-model-warnings \
    --no-show-release-notes --no-detect-urls";

fn invoke(request: &Request) -> Invocation {
    let folder = &request.launch.folder;
    let mut call = Invocation::new(Text::default());
    call.args(FLAGS.split(' '))
        // Its repo map is cached in the repository, and its histories kept there unless told otherwise.
        .args(["--map-tokens", "0"])
        .option("--chat-history-file", [folder.join("aider-chat.md")])
        .option("--input-history-file", [folder.join("aider-input")])
        .option("--model", &request.tuning.model)
        .option("--reasoning-effort", &request.tuning.effort)
        .args(request.tuning.effort.as_ref().map(|_| "--no-check-model-accepts-settings"));
    // Otherwise it wraps its output at 80 columns, inside JSON strings too.
    call.env = &[("COLUMNS", "10000")];
    call.writes_launch_folder = true;
    call.stages_files = true;
    call
}

#[derive(Default)]
struct Text {
    /// What it printed since the banner, the last error or the last reply.
    printed: String,
    reply: Option<String>,
    /// The last error, and its next line in case it wrapped.
    error: Option<(String, bool)>,
    overflowed: bool,
}

impl Reader for Text {
    fn line(&mut self, line: &str, facts: &mut Facts) {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
        if let Some(usage) = usage(line) {
            // A reply is followed by its token count, which so clears any error, also one that it only quotes.
            facts.usage += usage;
            (self.reply, self.error) = (Some(std::mem::take(&mut self.printed)), None);
        } else if let Some(cost) = cost(line).filter(|_| self.reply.is_some() && self.printed.is_empty()) {
            facts.usage += Usage { total_cost_usd: Some(cost), ..Usage::default() };
        } else if starts(&["Repo-map: "]) && self.reply.is_none()
            || starts(&["Retrying in "]) && self.error.is_some()
        {
            self.printed.clear();
        } else if starts(&["litellm."]) {
            self.error = Some((line.to_owned(), false));
            append_reply(&mut self.printed, &format!("{line}\n"));
        } else if self.reply.is_some() && starts(&["Model "]) && line.ends_with("has hit a token limit!") {
            self.overflowed = true;
        } else if let Some(file) = line.strip_prefix("Applied edit to ").filter(|_| self.reply.is_some()) {
            facts.act("edit", file);
        } else {
            if let Some((error, continued @ false)) = &mut self.error {
                *error = format!("{} {line}", error.trim_end());
                *continued = true;
            }
            append_reply(&mut self.printed, line);
            append_reply(&mut self.printed, "\n");
        }
    }

    fn verdict(&self, ending: &Ending) -> Option<Result<String, Failure>> {
        ending.exit.filter(|exit| exit.success())?;
        Some(match (self.last_error(), &self.reply) {
            (Some(failure), _) => Err(failure),
            _ if self.overflowed => Err(Failure::new(Class::Overflow, "the model has hit a token limit")),
            (None, Some(reply)) => Ok(reply.trim().to_owned()),
            (None, None) if self.printed.contains("Empty response received") => Ok(String::new()),
            (None, None) => {
                let said = crate::run::tail(&self.printed);
                Err(Failure::new(Class::of_response(None, &said), &format!("it gave no reply: {said}")))
            }
        })
    }

    fn last_error(&self) -> Option<Failure> {
        let (said, _) = self.error.as_ref()?;
        let status = match said.trim_start_matches("litellm.").split(':').next()? {
            "RateLimitError" => Some(429),
            "ServiceUnavailableError" | "InternalServerError" | "BadGatewayError" => Some(500),
            "APIConnectionError" | "Timeout" => Some(408),
            "AuthenticationError" | "NotFoundError" => Some(401),
            "ContextWindowExceededError" => Some(413),
            _ => None,
        };
        Some(Failure::new(Class::of_response(status, said), said))
    }
}

/// Reads `Tokens: 2.4k sent, 20 received. Cost: $0.006 message, $0.01 session.`
fn usage(line: &str) -> Option<Usage> {
    static COUNTS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^Tokens: (\S+) sent,.* (\S+) received\.(?: (Cost: .*))?$"));
    let found = line.starts_with("Tokens: ").then(|| COUNTS.captures(line))??;
    Some(Usage {
        input_tokens: count(&found[1]),
        output_tokens: count(&found[2]),
        total_cost_usd: found.get(3).and_then(|rest| cost(rest.as_str())),
        ..Usage::default()
    })
}

/// Reads `Cost: $0.006 message, …`, which has a line of its own after a reply that read and wrote the cache.
fn cost(text: &str) -> Option<f64> {
    text.strip_prefix("Cost: $")?.split_once(" message")?.0.parse().ok()
}

/// Reads `950`, `2.4k` or `12k`.
fn count(text: &str) -> Option<u64> {
    let Some(thousands) = text.strip_suffix('k') else { return text.parse().ok() };
    let (whole, tenths) = thousands.split_once('.').unwrap_or((thousands, "0"));
    Some(u64::from(whole.parse::<u32>().ok()?) * 1000 + u64::from(tenths.parse::<u8>().ok()?) * 100)
}
