//! The one error type: a stable code, what went wrong, and what to do about it.

use std::{borrow::Cow, fmt, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The result of anything that a caller can ask for.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure as a caller sees it. Match on it with [`Error::is`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Failure>);

/// Who can do something about an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCategory {
    /// The same call may succeed later.
    Retryable,
    /// The caller has to change something.
    UserFixable,
    /// Whoever runs the server has to step in.
    Fatal,
}

/// A stable name for one kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    name: &'static str,
    category: ErrorCategory,
}

/// The codes that all servers share.
pub mod codes {
    use super::Code;

    /// An argument is missing, unknown, of the wrong type or out of range.
    pub const INVALID_ARGUMENT: Code = Code::user_fixable("invalid_argument");
    /// The cursor is damaged, or was made by other filters.
    pub const INVALID_CURSOR: Code = Code::user_fixable("invalid_cursor");
    /// The settings, or a flag, cannot be used.
    pub const INVALID_SETTINGS: Code = Code::user_fixable("invalid_settings");
    /// The key was first used with other arguments.
    pub const IDEMPOTENCY_CONFLICT: Code = Code::user_fixable("idempotency_conflict");
    /// The key's first reply quoted something that has since been erased.
    pub const ERASED: Code = Code::user_fixable("erased");
    /// The server has no tool of that name.
    pub const UNKNOWN_TOOL: Code = Code::user_fixable("unknown_tool");
    /// The token is missing, unknown or revoked.
    pub const UNAUTHORIZED: Code = Code::user_fixable("unauthorized");
    /// The caller's role does not allow this.
    pub const FORBIDDEN: Code = Code::user_fixable("forbidden");
    /// An input is past its stated limit.
    pub const TOO_LARGE: Code = Code::user_fixable("too_large");
    /// A person has to confirm this, and there is no way to ask one.
    pub const CONFIRMATION_REQUIRED: Code = Code::user_fixable("confirmation_required");
    /// The person said no.
    pub const CONFIRMATION_DECLINED: Code = Code::user_fixable("confirmation_declined");
    /// The call was cancelled, or the server is stopping.
    pub const CANCELLED: Code = Code::retryable("cancelled");
    /// The token has made too many calls.
    pub const RATE_LIMITED: Code = Code::retryable("rate_limited");
    /// The database is busy or out of reach.
    pub const STORE_UNAVAILABLE: Code = Code::retryable("store_unavailable");
    /// The store's disk is full.
    pub const STORE_FULL: Code = Code::fatal("store_full");
    /// The file system or the database denies us access.
    pub const STORE_DENIED: Code = Code::fatal("store_denied");
    /// The store is damaged, or is no store.
    pub const STORE_CORRUPT: Code = Code::fatal("store_corrupt");
    /// The store was written by a later version.
    pub const STORE_TOO_NEW: Code = Code::fatal("store_too_new");
    /// An import needs an empty store.
    pub const STORE_NOT_EMPTY: Code = Code::user_fixable("store_not_empty");
    /// Standard output, or an export, could not be written.
    pub const OUTPUT_FAILED: Code = Code::fatal("output_failed");
    /// A bug in the server.
    pub const INTERNAL: Code = Code::fatal("internal");
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
struct Failure {
    /// A stable name for this kind of failure.
    code: Cow<'static, str>,
    /// Who can do something about it.
    category: ErrorCategory,
    /// What went wrong.
    message: String,
    /// What to do next.
    recovery: String,
    /// The argument at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// How long to wait before trying again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
    /// More about the failure, for programs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, Value>>")]
    details: Option<Value>,
}

impl Code {
    /// A failure that waiting may cure.
    pub const fn retryable(name: &'static str) -> Self {
        Self { name, category: ErrorCategory::Retryable }
    }

    /// A failure that the caller can put right.
    pub const fn user_fixable(name: &'static str) -> Self {
        Self { name, category: ErrorCategory::UserFixable }
    }

    /// A failure that no call can put right.
    pub const fn fatal(name: &'static str) -> Self {
        Self { name, category: ErrorCategory::Fatal }
    }

    /// The name that goes over the wire.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Who can do something about it.
    pub const fn category(self) -> ErrorCategory {
        self.category
    }
}

impl Error {
    /// An error that says what went wrong and what to do next, each in whole sentences.
    pub fn new(code: Code, message: impl Into<String>, recovery: impl Into<String>) -> Self {
        Self(Box::new(Failure {
            code: code.name.into(),
            category: code.category,
            message: message.into(),
            recovery: recovery.into(),
            field: None,
            retry_after_ms: (code.category == ErrorCategory::Retryable).then_some(1000),
            details: None,
        }))
    }

    /// `invalid_argument`, for the argument `field`.
    pub fn invalid(field: impl Into<String>, message: impl Into<String>, recovery: impl Into<String>) -> Self {
        Self::new(codes::INVALID_ARGUMENT, message, recovery).with_field(field)
    }

    /// `internal`: something that only a bug can cause.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(
            codes::INTERNAL,
            format!("The server ran into a bug: {cause}"),
            "Report this, with the call that led to it.",
        )
    }

    /// `store_corrupt`, for rows that are each well formed but do not fit together.
    pub fn inconsistent(cause: impl fmt::Display) -> Self {
        Self::new(
            codes::STORE_CORRUPT,
            format!("The store is damaged: {cause}."),
            "If the store or an export was edited by hand, undo that; otherwise restore it from a backup.",
        )
    }

    /// `output_failed`, unless the reader has only stopped reading, as `head` does.
    pub(crate) fn of_output(cause: &std::io::Error) -> Option<Self> {
        (cause.kind() != std::io::ErrorKind::BrokenPipe).then(|| {
            Self::new(
                codes::OUTPUT_FAILED,
                format!("Standard output could not be written, so it is not whole: {cause}."),
                "Send it to a place that has room. Whatever the command changed stays changed.",
            )
        })
    }

    /// Names the argument at fault.
    #[must_use]
    pub fn with_field(mut self, field: impl Into<String>) -> Self {
        self.0.field = Some(field.into());
        self
    }

    /// Adds a JSON object with more about the failure.
    #[must_use]
    pub fn with_details(mut self, details: Value) -> Self {
        self.0.details = Some(details);
        self
    }

    /// Says how long to wait before trying again.
    #[must_use]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after_ms = Some(u64::try_from(wait.as_millis()).unwrap_or(u64::MAX).max(1));
        self
    }

    /// The same error in other words.
    #[cfg(feature = "http")]
    pub(crate) fn reworded(mut self, message: impl Into<String>, recovery: impl Into<String>) -> Self {
        (self.0.message, self.0.recovery) = (message.into(), recovery.into());
        self
    }

    /// Whether this error has that code.
    pub fn is(&self, code: Code) -> bool {
        self.0.code == code.name
    }

    /// The stable name of the failure.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// Who can do something about it.
    pub fn category(&self) -> ErrorCategory {
        self.0.category
    }

    /// What went wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What to do next.
    pub fn recovery(&self) -> &str {
        &self.0.recovery
    }

    /// The argument at fault, if one is.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// How long to wait, if the error is retryable.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after_ms.map(Duration::from_millis)
    }

    /// More about the failure, where its code has any.
    pub fn details(&self) -> Option<&Value> {
        self.0.details.as_ref()
    }

    /// The error as callers receive it: `{"error": {…}}`.
    pub fn to_json(&self) -> Value {
        json!({ "error": self })
    }

    /// The exit status of a command that ends with this error.
    pub fn exit_code(&self) -> u8 {
        match self.0.category {
            // Not 1, which a script would take for the command's own result, such as a failed run.
            _ if self.is(codes::OUTPUT_FAILED) => 74,
            ErrorCategory::UserFixable => 2,
            ErrorCategory::Retryable => 75,
            ErrorCategory::Fatal => 1,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.0.message, self.0.recovery)
    }
}

impl std::error::Error for Error {}

impl schemars::JsonSchema for Error {
    fn schema_name() -> Cow<'static, str> {
        "Error".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Failure::json_schema(generator)
    }
}
