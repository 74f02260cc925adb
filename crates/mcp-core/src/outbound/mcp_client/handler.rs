//! Answers what a server sends unasked: progress reports and questions for the person.

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationCapability,
    FormElicitationCapability, Implementation, ProgressNotificationParam, ProtocolVersion,
};
use rmcp::service::{NotificationContext, RequestContext, RoleClient};
use rmcp::{ClientHandler, ErrorData};
use serde_json::Value;

use crate::Progress;

/// A form that a server wants the person to fill in.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Elicitation {
    /// The question.
    pub message: String,
    /// The JSON Schema of the form.
    pub schema: Value,
}

/// What the person did with an [`Elicitation`].
#[derive(Debug, Clone, PartialEq)]
pub enum ElicitationAnswer {
    /// They sent the form with these values.
    Accept(Value),
    /// They said no.
    Decline,
    /// They closed it without a choice.
    Cancel,
}

type ProgressListener = Box<dyn Fn(Progress) + Send + Sync>;
type Answerer = Box<dyn Fn(Elicitation) -> ElicitationAnswer + Send + Sync>;

#[derive(Default)]
pub(super) struct Handler {
    pub(super) on_progress: Option<ProgressListener>,
    pub(super) on_elicitation: Option<Answerer>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        if self.on_elicitation.is_some() {
            capabilities.elicitation.get_or_insert_with(ElicitationCapability::default).form =
                Some(FormElicitationCapability::default());
        }
        ClientConfig::new(capabilities, Implementation::new("cabinet", env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_progress(&self, report: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        if let Some(listener) = &self.on_progress {
            listener(Progress {
                done: report.progress,
                total: report.total,
                message: report.message.unwrap_or_default(),
            });
        }
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = match (&self.on_elicitation, request) {
            (Some(answerer), ElicitRequestParams::FormElicitationParams { message, requested_schema, .. }) => {
                answerer(Elicitation { message, schema: serde_json::json!(requested_schema) })
            }
            _ => ElicitationAnswer::Decline,
        };
        Ok(match answer {
            ElicitationAnswer::Accept(values) => ElicitResult::new(ElicitationAction::Accept).with_content(values),
            ElicitationAnswer::Decline => ElicitResult::new(ElicitationAction::Decline),
            ElicitationAnswer::Cancel => ElicitResult::new(ElicitationAction::Cancel),
        })
    }
}
