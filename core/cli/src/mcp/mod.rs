//! `ctx mcp`: the MCP server on stdin and stdout. Outside a project it is dormant, since a
//! user-wide entry starts it in every folder. A client may name the project among its roots.

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/", $name, ".md"))
    };
}

mod arguments;
mod generate;
mod graph;
mod migrate;
mod precheck;
mod prompts;
mod read;
mod recall;
mod resources;
mod roots;
mod sync;
mod tool;
mod write;

use std::sync::Arc;

use ctx_app::request;
use ctx_base::{Code, Error, Result, process};
use ctx_knowledge::Project;
use ctx_runtime::hook_log;
use prompts::Prompt;
use rmcp::model::*;
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tool::{Access, Call, Tool, given};

use crate::cli::Cli;
use crate::report::{self, Failure};

const INSTRUCTIONS: &str = template!("mcp-instructions");

fn tools() -> Vec<Tool> {
    vec![
        Tool::new("ctx_brief", Access::Reads, recall::brief).online(),
        Tool::new("ctx_search", Access::Reads, recall::search).online(),
        Tool::new("ctx_why", Access::Reads, recall::why),
        Tool::new("ctx_confirm", Access::Writes, recall::confirm),
        Tool::new("ctx_read", Access::Reads, read::read).online(),
        Tool::new("ctx_write_page", Access::Writes, write::write),
        Tool::new("ctx_status", Access::Reads, sync::status).online(),
        Tool::new("ctx_push", Access::Writes, sync::push).online(),
        Tool::new("ctx_pull", Access::Writes, sync::pull).online(),
        Tool::new("ctx_history", Access::Reads, sync::history).online(),
        Tool::new("ctx_diff", Access::Reads, sync::diff).online(),
        Tool::new("ctx_evolution", Access::Reads, sync::evolution).online(),
        Tool::new("ctx_capture_session", Access::Reads, sync::capture_session),
        Tool::new("ctx_precheck", Access::Reads, precheck::precheck),
        Tool::new("ctx_graph", Access::Deletes, graph::run),
        Tool::new("ctx_migrate", Access::Writes, migrate::migrate),
        Tool::new("ctx_generate", Access::Writes, generate::generate),
    ]
}

/// What the server's instructions and tool list take of an agent's context.
pub fn tool_list_bytes() -> usize {
    let listings: Vec<_> = tools().into_iter().map(|tool| tool.listing).collect();
    INSTRUCTIONS.len() + serde_json::to_vec(&listings).map_or(0, |listed| listed.len())
}

pub fn serve(cli: &Cli) -> Result<()> {
    let failed = |error: &dyn std::fmt::Display| Error::internal(format!("MCP server: {error}"));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(&error))?;
    let server = Server { cli: cli.clone(), tools: Arc::new(tools()) };
    runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
            // A client that only asked what we speak has left.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    })
}

struct Server {
    cli: Cli,
    tools: Arc<Vec<Tool>>,
}

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

impl Server {
    async fn project(&self, context: &Context) -> Result<Project> {
        match self.cli.project() {
            Err(error) if error.code == Code::NotInitialized && self.cli.root.is_none() => {
                roots::project(&context.peer).await.ok_or(error)
            }
            found => found,
        }
    }

    async fn when_live<T>(&self, context: &Context, items: Vec<T>) -> Vec<T> {
        if self.project(context).await.is_ok() { items } else { Vec::new() }
    }

    /// Runs on a thread of its own, so that a slow push does not hold up other requests. A request
    /// that is cancelled starts no more programs, so its push does not publish.
    async fn work<T: Send + 'static>(
        &self,
        context: &Context,
        job: impl FnOnce(&Call) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let call = Call {
            project: self.project(context).await?,
            client: context.client_info().map(|client| client.name.clone()),
        };
        let request = context.ct.clone();
        tokio::task::spawn_blocking(move || {
            let serve = || request::serve(ctx_adapters::ALL, &call.project, || job(&call));
            process::cancellable(move || request.is_cancelled(), serve)
        })
        .await
        .map_err(|error| Error::internal(error.to_string()))?
    }
}

fn explain(error: &Error) -> String {
    report::plain(&Failure::from(error))
}

fn protocol_error(error: Error) -> ErrorData {
    match error.code {
        Code::PageNotFound | Code::NotFound | Code::NotInitialized => {
            ErrorData::resource_not_found(explain(&error), None)
        }
        Code::Usage | Code::InvalidPath => ErrorData::invalid_params(explain(&error), None),
        _ => ErrorData::internal_error(explain(&error), None),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_resources()
            .enable_prompts()
            .build();
        let info = ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("contexo", env!("CARGO_PKG_VERSION")));
        let Ok(project) = self.cli.project() else { return info };
        // A hook without its adapter cannot speak to its agent, but this server can.
        let unguarded = hook_log::without_adapter(ctx_adapters::ALL, &project);
        let notices = unguarded.iter().map(|why| format!("\nTell the user: {why}"));
        info.with_instructions(INSTRUCTIONS.to_owned() + &notices.collect::<String>())
    }

    async fn list_tools(&self, _: Page, context: Context) -> Result<ListToolsResult, ErrorData> {
        let listings: Vec<_> = self.tools.iter().map(|tool| tool.listing.clone()).collect();
        Ok(ListToolsResult::with_all_items(self.when_live(&context, listings).await))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let position = self.tools.iter().position(|tool| tool.listing.name == request.name);
        let position = position.ok_or_else(|| {
            ErrorData::invalid_params(format!("there is no tool `{}`", request.name), None)
        })?;
        let tools = Arc::clone(&self.tools);
        let answer = self.work(&context, move |call| {
            tools[position].call(call, request.arguments.unwrap_or_default())
        });
        let result = match answer.await {
            Ok(texts) => {
                CallToolResult::success(texts.into_iter().map(ContentBlock::text).collect())
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(explain(&error))]),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Page,
        context: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(
            self.when_live(&context, resources::fixed().into()).await,
        ))
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        context: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(
            self.when_live(&context, resources::templates()).await,
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri.clone();
        let text = self
            .work(&context, move |call| resources::read(call, &uri))
            .await
            .map_err(protocol_error)?;
        let contents =
            ResourceContents::text(text, request.uri).with_mime_type(resources::MARKDOWN);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn list_prompts(
        &self,
        _: Page,
        context: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let listing = |prompt: Prompt| {
            let focus = PromptArgument::new("focus").with_description("What to concentrate on");
            rmcp::model::Prompt::new(prompt.name, Some(prompt.description), Some(vec![focus]))
        };
        let listings: Vec<_> = prompts::all().into_iter().map(listing).collect();
        Ok(ListPromptsResult::with_all_items(self.when_live(&context, listings).await))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let text = self.work(&context, move |call| {
            let prompt = prompts::all().into_iter().find(|prompt| prompt.name == request.name);
            let prompt = prompt
                .ok_or_else(|| Error::usage(format!("there is no prompt `{}`", request.name)))?;
            let arguments = request.arguments.unwrap_or_default();
            (prompt.text)(call, arguments.get("focus").and_then(|focus| focus.as_str()))
        });
        let message = PromptMessage::new_text(Role::User, text.await.map_err(protocol_error)?);
        Ok(GetPromptResult::new(vec![message]).into())
    }
}
