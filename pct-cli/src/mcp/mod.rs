//! The MCP server: the protocol's side of the tools and prompts.

mod connection;
mod elicitation;
mod progress;
mod prompts;
mod reply;
mod shells;
mod tools;
pub mod unreadable;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use pct_pty::{Error, ErrorCode};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse, Implementation,
    ListPromptsResult, ListToolsResult, PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::connection::Connection;
use self::elicitation::{Asked, Forms};
use self::progress::Progress;
use self::tools::{Call, Halt, Tool};
use crate::guard::Guard;

const INSTRUCTIONS: &str = "A persistent terminal on the user's machine. execute_command runs in a shell that keeps \
its directory, variables and jobs between calls. A call never kills a command: when a result says that it is running \
or waits for input, go on with wait_for, send_input or stop_command. Commands are judged first. If one is refused, \
tell the user and do not look for a way round.";

type Request = RequestContext<RoleServer>;

/// The server as one client sees it.
#[derive(Clone)]
pub struct Server {
    guard: Arc<Guard>,
    connection: Arc<Connection>,
    transport: Transport,
}

#[derive(Clone)]
enum Transport {
    Stdio(Arc<Forms>),
    /// It never shows forms: whoever holds the token could fill them in, and that may be the model.
    Http,
}

impl Server {
    /// Serves one client on the standard streams, until it leaves.
    pub async fn serve_stdio(guard: Arc<Guard>, start_dir: PathBuf) -> Result<()> {
        let connection = Arc::new(Connection::new(start_dir));
        let server = Self { guard, connection, transport: Transport::Stdio(Arc::default()) };
        let (input, output) = rmcp::transport::io::stdio_pipes();
        match server.serve(unreadable::Streams::new(input, output)).await {
            Ok(service) => drop(service.waiting().await?),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// Makes a server for each HTTP client.
    pub fn http_factory(guard: Arc<Guard>, start_dir: PathBuf) -> impl Fn() -> std::io::Result<Self> + use<> {
        move || {
            let connection = Arc::new(Connection::new(start_dir.clone()));
            Ok(Self { guard: guard.clone(), connection, transport: Transport::Http })
        }
    }

    /// Calls a tool, and calls it again with the answer if it has a question for a person.
    async fn converse(
        &self,
        tool: Tool,
        params: CallToolRequestParams,
        request: &Request,
    ) -> Result<CallToolResponse, Error> {
        let _place = self.guard.admit()?;
        let (connection, forms, via) = match &self.transport {
            Transport::Stdio(forms) => (self.connection.clone(), Some(forms), "stdio"),
            Transport::Http if is_stateless(request) => (Arc::new(self.connection.for_one_request()), None, "http"),
            Transport::Http => (self.connection.clone(), None, "http"),
        };
        let mut asked = forms.and_then(|forms| forms.returned(&params));
        let arguments = Arc::new(serde_json::Value::Object(params.arguments.unwrap_or_default()));
        loop {
            let progress = Progress::default();
            let call = Call {
                guard: self.guard.clone(),
                connection: connection.clone(),
                caller: serde_json::json!({ "via": via, "client": request.client_info().map(|client| client.name) }),
                can_ask: forms.is_some() && elicitation::is_offered(request),
                progress: progress.clone(),
                asked,
            };
            let arguments = arguments.clone();
            let work = tokio::task::spawn_blocking(move || tool(&call, &arguments));
            let failed = |cause| Error::new(ErrorCode::Other, format!("the tool failed: {cause}"), "try again");
            let question = match progress.report_during(work, request, &self.guard.mask).await.map_err(failed)? {
                Ok(result) => return Ok(result.into()),
                Err(Halt::Refused(error)) => return Err(error),
                Err(Halt::Ask(question)) => question,
            };
            asked = match forms.filter(|_| is_stateless(request)) {
                Some(forms) => return forms.hand_out(question).map(Into::into),
                None => Some(Asked { answer: elicitation::ask(&question, request).await?, question }),
            };
        }
    }
}

/// From this revision on, there is no handshake and the server sends no requests.
fn is_stateless(request: &Request) -> bool {
    request.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new("pct", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Request) -> Result<ListToolsResult, ErrorData> {
        let tools = serde_json::from_str(tools::CATALOG);
        tools.map(ListToolsResult::with_all_items).map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
    }

    async fn call_tool(&self, params: CallToolRequestParams, request: Request) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool {:?}; see tools/list", params.name), None);
        let tool = tools::named(&params.name).ok_or_else(unknown)?;
        Ok(self
            .converse(tool, params, &request)
            .await
            .unwrap_or_else(|error| reply::refusal(error, &self.guard.mask).into()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(prompts::list())
    }

    async fn get_prompt(&self, params: GetPromptRequestParams, _: Request) -> Result<GetPromptResponse, ErrorData> {
        prompts::get(&params).map(Into::into)
    }
}
