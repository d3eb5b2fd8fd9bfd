//! What each CLI keeps outside a project, which the sandbox gives to it alone.

use workhorse_process::Belongings;

pub(super) const CLAUDE: Belongings = Belongings {
    state: &["$CLAUDE_CONFIG_DIR"],
    settings: &[
        "$CLAUDE_CONFIG_DIR/settings.json",
        "$CLAUDE_CONFIG_DIR/settings.local.json",
        "$CLAUDE_CONFIG_DIR/CLAUDE.md",
        "$CLAUDE_CONFIG_DIR/agents",
        "$CLAUDE_CONFIG_DIR/commands",
        "$CLAUDE_CONFIG_DIR/hooks",
        "$CLAUDE_CONFIG_DIR/local",
        "$CLAUDE_CONFIG_DIR/plugins",
        "$CLAUDE_CONFIG_DIR/skills",
    ],
    logins: &["$CLAUDE_CONFIG_DIR/.credentials.json", "$CLAUDE_CONFIG_DIR/.claude.json", "~/.claude.json"],
    variables: &["ANTHROPIC_*", "CLAUDE_*", "AWS_BEARER_TOKEN_BEDROCK"],
};

pub(super) const CODEX: Belongings = Belongings {
    state: &["$CODEX_HOME"],
    settings: &["$CODEX_HOME/config.toml", "$CODEX_HOME/hooks.json", "$CODEX_HOME/AGENTS.md"],
    logins: &["$CODEX_HOME/auth.json", "$CODEX_HOME/.credentials.json"],
    variables: &["OPENAI_*", "CODEX_*", "AZURE_OPENAI_*"],
};

pub(super) const OPENCODE: Belongings = Belongings {
    state: &["$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode", "$XDG_CONFIG_HOME/opencode"],
    settings: &[
        "$XDG_CONFIG_HOME/opencode/opencode.json",
        "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
        "$XDG_CONFIG_HOME/opencode/plugin",
        "$XDG_CONFIG_HOME/opencode/plugins",
    ],
    logins: &["$XDG_DATA_HOME/opencode/auth.json", "$XDG_DATA_HOME/opencode/mcp-auth.json"],
    variables: PROVIDERS,
};

pub(super) const GEMINI: Belongings = Belongings {
    state: &["~/.gemini", "$GEMINI_CLI_HOME/.gemini"],
    settings: &["~/.gemini/settings.json", "~/.gemini/extensions", "~/.gemini/GEMINI.md"],
    logins: &[
        "~/.gemini/oauth_creds.json",
        "~/.gemini/gemini-credentials.json",
        "~/.gemini/mcp-oauth-tokens.json",
        "~/.gemini/.env",
    ],
    variables: &["GEMINI_*", "GOOGLE_API_KEY"],
};

pub(super) const COPILOT: Belongings = Belongings {
    state: &["$COPILOT_HOME"],
    settings: &["$COPILOT_HOME/mcp-config.json", "$COPILOT_HOME/hooks"],
    // It keeps its login in the desktop's keyring where there is one.
    logins: &["$COPILOT_HOME/config.json", "$XDG_RUNTIME_DIR/bus"],
    variables: &["COPILOT_*"],
};

pub(super) const AIDER: Belongings = Belongings {
    state: &["~/.aider"],
    settings: &[],
    logins: &["~/.aider/oauth-keys.env", "~/.aider.conf.yml"],
    variables: PROVIDERS,
};

/// For a CLI that works with any provider's models.
const PROVIDERS: &[&str] = &[
    "AIDER_*",
    "OPENCODE_*",
    "ANTHROPIC_*",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_API_KEY",
    "AZURE_OPENAI_*",
    "CEREBRAS_API_KEY",
    "COHERE_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "GROQ_API_KEY",
    "MISTRAL_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_*",
    "OPENROUTER_API_KEY",
    "TOGETHER_API_KEY",
    "XAI_API_KEY",
];
