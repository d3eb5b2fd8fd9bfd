//! Pointing each real CLI at the scripted model, with a dummy key and everything else switched off.

use serde_json::json;

use super::Model;
use crate::{Sandbox, real};

const KEY: &str = "dummy-key";

impl Model {
    /// A sandbox in which `cli` is the agent, and this is the only model that it can reach.
    #[track_caller]
    pub fn sandbox(&self, cli: &str) -> Sandbox {
        let mut sandbox = real::sandbox(&[]).confining();
        self.serve(&mut sandbox, cli);
        sandbox.set_env("AGENT_CLI", cli);
        sandbox
    }

    /// Installs `cli` in a sandbox made by [`real::sandbox`], and points it here.
    #[track_caller]
    pub fn serve(&self, sandbox: &mut Sandbox, cli: &str) {
        sandbox.link_program(cli, real::program(cli));
        let (url, v1) = (self.server.url.as_str(), format!("{}/v1", self.server.url));
        let cache = real::program(cli).with_file_name("cache");
        let variables: &[(&str, &str)] = match cli {
            "claude" => &[
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", KEY),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("DISABLE_AUTOUPDATER", "1"),
                // Its own ten retries take three minutes, and would hide ours.
                ("CLAUDE_CODE_MAX_RETRIES", "0"),
            ],
            "codex" => {
                sandbox.write("home/.codex/config.toml", codex_config(&v1));
                &[("OPENAI_API_KEY", KEY)]
            }
            "opencode" => {
                sandbox.write("home/.config/opencode/opencode.json", opencode_config(&v1));
                &[
                    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_DEFAULT_PLUGINS", "1"),
                    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
                ]
            }
            "gemini" => {
                sandbox.write("home/.gemini/settings.json", gemini_config());
                &[
                    ("GEMINI_API_KEY", KEY),
                    ("GOOGLE_GEMINI_BASE_URL", url),
                    ("GEMINI_MODEL", "gemini-2.5-pro"),
                ]
            }
            "copilot" => &[
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_AUTO_UPDATE", "false"),
                ("COPILOT_PROVIDER_BASE_URL", &v1),
                ("COPILOT_PROVIDER_API_KEY", KEY),
                ("COPILOT_MODEL", "model"),
                // It unpacks itself there, which takes longer than a turn, so the tests share one copy.
                ("XDG_CACHE_HOME", cache.to_str().unwrap()),
            ],
            "aider" => &[
                ("OPENAI_API_KEY", KEY),
                ("AIDER_OPENAI_API_BASE", &v1),
                ("AIDER_MODEL", "openai/gpt-4o"),
                ("LITELLM_LOCAL_MODEL_COST_MAP", "True"),
            ],
            _ => panic!("`{cli}` is not an agent CLI"),
        };
        for (name, value) in variables {
            sandbox.set_env(name, value);
        }
    }
}

fn codex_config(url: &str) -> String {
    format!(
        r#"model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "{url}"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"#
    )
}

fn opencode_config(url: &str) -> String {
    let model = json!({"reasoning": true, "cost": {"input": 3, "output": 15}, "limit": {"context": 1_000_000, "output": 8000}});
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": KEY},
        "models": {"model": model, "other": model},
    });
    json!({"share": "disabled", "model": "mock/model", "provider": {"mock": provider}}).to_string()
}

fn gemini_config() -> String {
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": false, "maxAttempts": 1},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
    });
    settings.to_string()
}
