//! The settings that name a model, as they stand in a TOML file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use crate::outbound::{
    agents::{Request, Task},
    http_client,
};

/// Which model to ask, and how.
///
/// ```toml
/// type = "api"                       # or: type = "command", command = ["claude"]
/// provider = "openai"                # or "anthropic"
/// base_url = "http://127.0.0.1:11434/v1"
/// model = "qwen3"
/// api_key_env = "OPENAI_API_KEY"     # optional
/// timeout_secs = 600
/// ```
///
/// Unknown keys are refused. To share a table with other keys, flatten the rest into a `toml::Table` and call its
/// `try_into`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "RawSettings")]
#[non_exhaustive]
pub struct ModelSettings {
    /// An API or a program.
    pub route: Route,
    /// The limit for one question, retries included.
    pub timeout: Duration,
}

/// How a model is reached.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Route {
    /// Over HTTP.
    Api(ApiSettings),
    /// Through a program, which gets the prompt on stdin. Its answer is the last JSON object on stdout.
    Command(CommandSettings),
}

/// A model behind an API.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApiSettings {
    /// Which protocol it speaks.
    pub provider: Provider,
    /// Where it is; by default, at the provider's own address.
    pub base_url: Option<String>,
    /// The model's name there.
    pub model: String,
    /// The environment variable that holds the key. At the provider's own address, its usual one by default.
    pub api_key_env: Option<String>,
    /// The longest reply. By default 16,000 for Anthropic, which needs a figure, and otherwise the server's own.
    pub max_output_tokens: Option<u32>,
    /// How often a temporary failure is retried; 3 by default.
    pub max_retries: u32,
}

/// The protocols that an API may speak.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Provider {
    /// Anthropic's Messages API.
    Anthropic,
    /// OpenAI's Chat Completions API, which Ollama, llama.cpp and OpenRouter speak too.
    OpenAi,
}

/// A model behind a program.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandSettings {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Further environment variables.
    pub env: BTreeMap<String, String>,
    /// The working folder.
    pub cwd: Option<PathBuf>,
}

const DEFAULT_TIMEOUT_SECS: u64 = 600;
const MAX_TIMEOUT_SECS: u64 = 86_400;
const DEFAULT_RETRIES: u32 = 3;
const MAX_RETRIES: u32 = 10;

impl ModelSettings {
    /// Settings for a program, with the default time limit.
    pub fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let command = words.into_iter().map(Into::into).collect();
        Self::by(Route::Command(CommandSettings { command, env: BTreeMap::new(), cwd: None }))
    }

    /// Settings for an API, with the default limits.
    pub fn api(provider: Provider, base_url: Option<String>, model: impl Into<String>) -> Self {
        Self::by(Route::Api(ApiSettings {
            provider,
            base_url,
            model: model.into(),
            api_key_env: None,
            max_output_tokens: None,
            max_retries: DEFAULT_RETRIES,
        }))
    }

    fn by(route: Route) -> Self {
        Self { route, timeout: Duration::from_secs(DEFAULT_TIMEOUT_SECS) }
    }
}

/// The environment's values may be secrets.
impl fmt::Debug for CommandSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandSettings")
            .field("command", &self.command)
            .field("cwd", &self.cwd)
            .finish_non_exhaustive()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawSettings {
    r#type: RawType,
    provider: Option<Provider>,
    base_url: Option<String>,
    model: Option<String>,
    api_key_env: Option<String>,
    max_output_tokens: Option<u32>,
    max_retries: Option<u32>,
    command: Option<Vec<String>>,
    env: Option<BTreeMap<String, String>>,
    cwd: Option<PathBuf>,
    timeout_secs: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum RawType {
    Api,
    Command,
}

impl TryFrom<RawSettings> for ModelSettings {
    type Error = String;

    fn try_from(raw: RawSettings) -> Result<Self, String> {
        let timeout_secs = raw.timeout_secs.unwrap_or(DEFAULT_TIMEOUT_SECS);
        if !(1..=MAX_TIMEOUT_SECS).contains(&timeout_secs) {
            return Err(format!("`timeout_secs` must be from 1 to {MAX_TIMEOUT_SECS}"));
        }
        let route = match raw.r#type {
            RawType::Api => Route::Api(raw.into_api()?),
            RawType::Command => Route::Command(raw.into_command()?),
        };
        Ok(Self { route, timeout: Duration::from_secs(timeout_secs) })
    }
}

impl RawSettings {
    fn into_api(self) -> Result<ApiSettings, String> {
        let strays = [("command", self.command.is_some()), ("env", self.env.is_some()), ("cwd", self.cwd.is_some())];
        refuse_strays("api", &strays)?;
        if self.base_url.as_deref().is_some_and(|url| http_client::parse_url(url).is_none()) {
            return Err("`base_url` must be an address such as \"http://127.0.0.1:11434/v1\"".into());
        }
        // A key pasted here by mistake must not be echoed, now or in a later message.
        let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if self.api_key_env.as_deref().is_some_and(|name| !is_name(name)) {
            return Err("`api_key_env` takes the name of an environment variable, not the key itself".into());
        }
        let max_retries = self.max_retries.unwrap_or(DEFAULT_RETRIES);
        if max_retries > MAX_RETRIES {
            return Err(format!("`max_retries` must be at most {MAX_RETRIES}"));
        }
        Ok(ApiSettings {
            provider: self.provider.ok_or("type = \"api\" needs `provider`: \"openai\" or \"anthropic\"")?,
            base_url: self.base_url,
            model: self
                .model
                .filter(|name| !name.trim().is_empty())
                .ok_or("type = \"api\" needs the `model`'s name")?,
            api_key_env: self.api_key_env,
            max_output_tokens: self.max_output_tokens,
            max_retries,
        })
    }

    fn into_command(self) -> Result<CommandSettings, String> {
        let strays = [
            ("provider", self.provider.is_some()),
            ("base_url", self.base_url.is_some()),
            ("model", self.model.is_some()),
            ("api_key_env", self.api_key_env.is_some()),
            ("max_output_tokens", self.max_output_tokens.is_some()),
            ("max_retries", self.max_retries.is_some()),
        ];
        refuse_strays("command", &strays)?;
        let command = self.command.filter(|words| words.first().is_some_and(|program| !program.is_empty()));
        let command = command.ok_or("type = \"command\" needs `command`, such as [\"claude\"]")?;
        let request = Request { command: &command, task: Task::Answer, ..Request::default() };
        request.check().map_err(|refusal| refusal.to_string().trim_end_matches('.').to_owned())?;
        Ok(CommandSettings { command, env: self.env.unwrap_or_default(), cwd: self.cwd })
    }
}

fn refuse_strays(r#type: &str, keys: &[(&str, bool)]) -> Result<(), String> {
    match keys.iter().find(|(_, is_set)| *is_set) {
        Some((key, _)) => Err(format!("`{key}` has no meaning with type = \"{type}\"; remove it")),
        None => Ok(()),
    }
}
