//! Sends a question to a model's API, and retries temporary failures.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Response, Url};
use serde_json::Value;
use tokio::time::Instant;

use super::{ApiSettings, ModelError, ModelErrorKind, Provider, Question, anthropic, openai};
use crate::outbound::http_client;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A provider that asks for a longer pause is reported as unavailable, and the caller decides.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 16 << 20;

/// The model's words.
pub(super) async fn ask(
    settings: &ApiSettings,
    http: &OnceLock<Client>,
    time_limit: Duration,
    question: &Question,
) -> Result<String, ModelError> {
    let url = endpoint(settings)?;
    let key = key_for(settings)?;
    let exchange =
        Exchange { settings, client: client_for(&url, http)?, url, key, deadline: Instant::now() + time_limit };
    let timed_out = |_| {
        let message = format!("{} gave no answer within {time_limit:?}. Raise `timeout_secs`", settings.model);
        ModelError::new(ModelErrorKind::TimedOut, message)
    };
    let words = tokio::time::timeout(time_limit, exchange.words(question)).await.map_err(timed_out)?;
    words.map_err(|error| error.hiding(exchange.key.as_deref()))
}

/// The key that the settings name. A provider's usual variable is read only for that provider's own address.
pub(super) fn key_for(settings: &ApiSettings) -> Result<Option<String>, ModelError> {
    let variable = match (&settings.api_key_env, &settings.base_url, settings.provider) {
        (Some(variable), ..) => variable,
        (None, Some(_), _) => return Ok(None),
        (None, None, Provider::Anthropic) => "ANTHROPIC_API_KEY",
        (None, None, Provider::OpenAi) => "OPENAI_API_KEY",
    };
    match std::env::var(variable).unwrap_or_default().trim() {
        "" => Err(ModelError::new(
            ModelErrorKind::NotSetUp,
            format!("The environment variable {variable} is not set. Put the API key in it, or change `api_key_env`"),
        )),
        key => Ok(Some(key.to_owned())),
    }
}

fn endpoint(settings: &ApiSettings) -> Result<Url, ModelError> {
    let (own_address, route) = match settings.provider {
        Provider::Anthropic => ("https://api.anthropic.com", "/messages"),
        Provider::OpenAi => ("https://api.openai.com", "/chat/completions"),
    };
    let mut url = http_client::parse_url(settings.base_url.as_deref().unwrap_or(own_address))
        .ok_or_else(|| ModelError::new(ModelErrorKind::NotSetUp, "`base_url` is no http or https address"))?;
    let base = url.path().trim_end_matches('/').trim_end_matches(route);
    // By custom, the version is part of an OpenAI base address and no part of an Anthropic one. Both are taken.
    let lacks_version = base.is_empty() || (settings.provider == Provider::Anthropic && !base.ends_with("/v1"));
    url.set_path(&format!("{base}{}{route}", if lacks_version { "/v1" } else { "" }));
    Ok(url)
}

fn client_for<'a>(url: &Url, http: &'a OnceLock<Client>) -> Result<&'a Client, ModelError> {
    if let Some(client) = http.get() {
        return Ok(client);
    }
    let client = http_client::without_redirects(url)
        .map_err(|cause| ModelError::new(ModelErrorKind::NotSetUp, "No HTTP client could be made").quoting(&cause))?;
    Ok(http.get_or_init(|| client))
}

struct Exchange<'a> {
    settings: &'a ApiSettings,
    client: &'a Client,
    url: Url,
    key: Option<String>,
    deadline: Instant,
}

impl Exchange<'_> {
    async fn words(&self, question: &Question) -> Result<String, ModelError> {
        if self.settings.provider == Provider::Anthropic {
            return anthropic::words(&self.with_retries(&anthropic::request(self.settings, question), question).await?);
        }
        let mut request = openai::request(self.settings, question);
        let mut reply = self.with_retries(&request, question).await;
        // Behind another address, such as Azure's, there may be a model of OpenAI's that refuses the limit's old name.
        if reply.as_ref().is_err_and(|error| error.to_string().contains(openai::NEW_LIMIT))
            && let Some(limit) = request.as_object_mut().and_then(|fields| fields.shift_remove(openai::OLD_LIMIT))
        {
            request[openai::NEW_LIMIT] = limit;
            reply = self.with_retries(&request, question).await;
        }
        let reply = reply?;
        let words = openai::words(&reply, question)?;
        if let Some(longer) = openai::longer_request(request, &reply).filter(|_| self.settings.base_url.is_some()) {
            match self.with_retries(&longer, question).await {
                // A server that refuses a longer prompt does not cut one.
                Err(error) if error.kind() == ModelErrorKind::Rejected => {}
                to_longer => openai::check_count_moved(&reply, &to_longer?)?,
            }
        }
        Ok(words)
    }

    async fn with_retries(&self, body: &Value, question: &Question) -> Result<Value, ModelError> {
        let mut retries = 0;
        loop {
            let error = match self.once(body).await {
                Err(error) if error.kind() == ModelErrorKind::Unavailable && retries < self.settings.max_retries => {
                    error
                }
                result => return result,
            };
            let back_off = (FIRST_PAUSE * (1 << retries.min(5))).mul_f64(rand::random_range(0.75..=1.0));
            let pause = error.retry_after().unwrap_or(back_off);
            if pause > LONGEST_PAUSE || Instant::now() + pause >= self.deadline {
                return Err(error);
            }
            tracing::debug!(?pause, "the model is unavailable; retrying");
            if let Some(retries) = &question.retries {
                let _ = retries.send(error.hiding(self.key.as_deref()));
            }
            tokio::time::sleep(pause).await;
            retries += 1;
        }
    }

    async fn once(&self, request: &Value) -> Result<Value, ModelError> {
        let response = self.post().json(request).send().await.map_err(|error| self.unreachable(error))?;
        let (status, retry_after) = (response.status(), retry_after(response.headers()));
        let text = self.read_body(response).await?;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        // OpenRouter reports a failure further upstream inside a reply with status 200.
        let error = [&body["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null());
        let code = match (status.is_success(), error) {
            (true, None) if body.is_object() => return Ok(body),
            (true, None) => {
                let message = format!("{} did not answer in JSON. Check `base_url`", http_client::shown(&self.url));
                return Err(ModelError::new(ModelErrorKind::Malformed, message).quoting(&text));
            }
            (true, Some(error)) => error["code"].as_u64().unwrap_or(502),
            (false, _) => status.as_u16().into(),
        };
        let error = error.unwrap_or(&body);
        let may_pass = matches!(code, 408 | 409 | 500..) || (code == 429 && !is_spend_cap(error));
        let kind = if may_pass { ModelErrorKind::Unavailable } else { ModelErrorKind::Rejected };
        let words = error["message"].as_str().or(error.as_str()).unwrap_or(&text);
        let advice = if code == 404 { " (check `base_url`, and that `model` has not been retired)" } else { "" };
        let message = format!("{} answered {code}{advice}", http_client::shown(&self.url));
        Err(ModelError::new(kind, message).quoting(words).with_retry_after(retry_after))
    }

    fn post(&self) -> RequestBuilder {
        let post = self.client.post(self.url.clone());
        let post = match (self.settings.provider, &self.key) {
            (_, None) => post,
            (Provider::Anthropic, Some(key)) => post.header("x-api-key", key),
            (Provider::OpenAi, Some(key)) => post.bearer_auth(key),
        };
        match self.settings.provider {
            Provider::Anthropic => post.header("anthropic-version", anthropic::VERSION),
            Provider::OpenAi => post,
        }
    }

    async fn read_body(&self, mut response: Response) -> Result<String, ModelError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            body.extend(chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(ModelError::new(ModelErrorKind::Malformed, "The model's reply is larger than 16 MiB"));
            }
        }
        Ok(String::from_utf8_lossy(&body).into_owned())
    }

    fn unreachable(&self, error: reqwest::Error) -> ModelError {
        let kind = if error.is_builder() { ModelErrorKind::NotSetUp } else { ModelErrorKind::Unavailable };
        let message = format!("The request to {} failed", http_client::shown(&self.url));
        ModelError::new(kind, message).quoting(&http_client::root_cause(&error.without_url()))
    }
}

/// Whether a 429 is about a spending limit, where retrying is useless, rather than a rate limit.
fn is_spend_cap(error: &Value) -> bool {
    const SIGNS: [&str; 7] =
        ["spend limit", "spend cap", "spending", "usage limit", "insufficient quota", "credit balance", "billing hard"];
    let report = error.to_string().to_lowercase().replace('_', " ");
    SIGNS.iter().any(|sign| report.contains(sign))
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |text| (chrono::DateTime::parse_from_rfc2822(text).ok()?.to_utc() - chrono::Utc::now()).to_std().ok();
    let precise = header("retry-after-ms").and_then(seconds).map(|milliseconds| milliseconds / 1000);
    precise.or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
}
