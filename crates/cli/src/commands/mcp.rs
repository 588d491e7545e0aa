//! `mcp`: an agent's tools, as an MCP server on stdio.

mod advice_tools;
mod plan_tools;
mod run_tools;
mod tool;

use std::path::PathBuf;
use std::sync::Arc;

use octodeck_agents::{Companion, TerminalFolder, mcp_instructions};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::failure::{self, Failure};
use tool::Tool;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The terminal's folder. Default: that of the terminal it runs in; outside one, the plan is kept in memory
    terminal_dir: Option<PathBuf>,
    /// Serve nothing, for Gemini CLI sessions that Octodeck did not start
    #[arg(long, hide = true)]
    no_tools: bool,
}

#[derive(Default)]
struct Server {
    instructions: Option<String>,
    tools: Vec<Arc<Tool>>,
    folder: Option<TerminalFolder>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<()> {
    let server = match args.terminal_dir.map(TerminalFolder::new).or_else(TerminalFolder::from_environment) {
        _ if args.no_tools => Server::default(),
        Some(folder) => Server::in_terminal(folder)?,
        None => Server::new(None, plan_tools::all(None)),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served =
        runtime.block_on(async { Ok(server.serve(rmcp::transport::stdio()).await?.waiting().await?) });
    // A read of stdin may still be blocked, and would hold up an orderly shutdown for ever.
    runtime.shutdown_background();
    served.map(drop)
}

impl Server {
    fn new(folder: Option<&TerminalFolder>, tools: Vec<Tool>) -> Self {
        let tools = tools.into_iter().map(Arc::new).collect();
        Self { instructions: mcp_instructions(folder), tools, folder: folder.cloned() }
    }

    fn in_terminal(folder: TerminalFolder) -> Result<Self, Failure> {
        let assignment = folder.assignment().ok_or_else(|| {
            let message = format!("{} is not a terminal's folder.", folder.dir().display());
            Failure::new(message, "Leave it out to keep the plan in memory.")
        })?;
        if let Some(companion) = Companion::new(folder.clone()) {
            std::thread::spawn(|| companion.run());
        }
        let mut tools = plan_tools::all(Some(folder.clone()));
        tools.extend(run_tools::for_role(&folder, assignment.role));
        Ok(Self::new(Some(&folder), tools))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("octodeck", env!("CARGO_PKG_VERSION")));
        info.instructions.clone_from(&self.instructions);
        info
    }

    async fn list_tools(
        &self,
        _request: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|tool| tool.listing.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.listing.name == request.name).cloned() else {
            return Err(ErrorData::invalid_params(format!("There is no tool {:?}.", request.name), None));
        };
        let (call, folder) = (move || tool.call(request.arguments.unwrap_or_default()), self.folder.clone());
        let called = tokio::task::spawn_blocking(move || match folder {
            Some(folder) => folder.with_news(call),
            None => (call(), None),
        });
        let (outcome, news) =
            called.await.map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        let content = |text: String| {
            vec![ContentBlock::text(news.iter().fold(text, |text, news| text + "\n\n" + news))]
        };
        // A refusal is a result and not a protocol error, so that the model gets to read it.
        let result = match outcome {
            Ok(text) => CallToolResult::success(content(text)),
            Err(error) => CallToolResult::error(content(failure::with_hint(&error))),
        };
        Ok(result.into())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use octodeck_api::Role;

    use super::*;

    #[test]
    fn every_tool_is_one_that_agents_may_use_unasked() {
        let folder = TerminalFolder::new("/nowhere");
        let roles = [Role::Worker, Role::Coordinator, Role::Reviewer, Role::Planner, Role::Free];
        let tools = roles
            .into_iter()
            .flat_map(|role| run_tools::for_role(&folder, role))
            .chain(plan_tools::all(None));
        let names: BTreeSet<_> = tools.map(|tool| tool.listing.name.to_string()).collect();
        assert_eq!(names, octodeck_agents::OWN_TOOLS.map(str::to_owned).into());
    }
}
