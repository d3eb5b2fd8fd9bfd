use serde_json::Value;

/// One request to the model.
#[derive(Debug, Clone)]
pub struct Request {
    /// The URL's path.
    pub path: String,
    /// The JSON that was posted.
    pub body: Value,
    pub(super) dialect: Dialect,
}

/// A provider's API.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Anthropic's, for claude.
    Messages,
    /// OpenAI's newer one, for codex.
    Responses,
    /// OpenAI's older one, for opencode, copilot and aider.
    Chat,
    Gemini,
}

impl Request {
    pub(super) fn parse(path: &str, body: &[u8]) -> Option<Self> {
        let dialect = match path {
            "/v1/messages" => Dialect::Messages,
            "/v1/responses" => Dialect::Responses,
            "/v1/chat/completions" => Dialect::Chat,
            _ if path.ends_with("enerateContent") => Dialect::Gemini,
            _ => return None,
        };
        Some(Self { path: path.to_owned(), body: serde_json::from_slice(body).ok()?, dialect })
    }

    /// The text of each of the user's messages so far, oldest first. Tool results are not among them.
    pub fn prompts(&self) -> Vec<String> {
        let text_of = |message: &Value| {
            let parts = items(&message["content"]).chain(items(&message["parts"])).map(|part| &part["text"]);
            parts.chain([&message["content"]]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
        };
        self.messages().filter(|message| message["role"] == "user").map(text_of).collect()
    }

    /// The name of the model asked for.
    pub fn model(&self) -> &str {
        let in_path = || self.path.rsplit_once('/')?.1.split(':').next();
        self.body["model"].as_str().or_else(in_path).unwrap_or_default()
    }

    /// A request that offers no tools is for a title or a summary, unless it is aider's, which has none.
    pub(super) fn is_housekeeping(&self) -> bool {
        let is_aiders = self.dialect == Dialect::Chat && !self.streams();
        self.tools().next().is_none() && !is_aiders
    }

    pub(super) fn streams(&self) -> bool {
        self.body["stream"] == true || self.path.ends_with(":streamGenerateContent")
    }

    pub(super) fn offers(&self, tool: &str) -> bool {
        self.tools().any(|offered| offered["name"] == tool || offered["function"]["name"] == tool)
    }

    fn tools(&self) -> impl Iterator<Item = &Value> {
        let listed = items(&self.body["tools"]).chain(self.messages().flat_map(|item| items(&item["tools"])));
        listed
            .flat_map(|tool| items(&tool["tools"]).chain(items(&tool["functionDeclarations"])).chain([tool]))
    }

    fn messages(&self) -> impl Iterator<Item = &Value> {
        ["messages", "input", "contents"].into_iter().flat_map(|key| items(&self.body[key]))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
