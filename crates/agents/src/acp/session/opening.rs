//! From the agent's start to a session that takes prompts.

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{self as acp, AGENT_METHOD_NAMES as AGENTS};
use serde_json::Value;

use super::{Session, Step, in_words};
use crate::Result;
use crate::acp::console::Style;

impl Session<'_> {
    /// It offers no files and no terminals: the agent uses its own tools, as it would anywhere.
    pub(super) fn initialize(&mut self) {
        let session = acp::ClientSessionCapabilities::new().compaction(acp::CompactionCapabilities::new());
        let request = acp::InitializeRequest::new(ProtocolVersion::V1)
            .client_capabilities(acp::ClientCapabilities::new().session(session))
            .client_info(acp::Implementation::new("octodeck", env!("CARGO_PKG_VERSION")));
        self.request(Step::Initialize, AGENTS.initialize, request);
    }

    pub(super) fn take_opening(&mut self, step: Step, answer: Result<Value, acp::Error>) -> Result<()> {
        match (step, answer, &self.order.resume) {
            (Step::Initialize, Ok(result), _) => self.initialized(result),
            (Step::Reopen, Ok(_), Some((id, prompt))) => {
                self.opened(acp::SessionId::new(&**id), prompt.clone())
            }
            (Step::Reopen, Err(error), _) => {
                let note = format!("The earlier conversation cannot be continued ({}).", in_words(&error));
                self.dialogue.console.show(Style::Alert, &note);
                self.open();
                Ok(())
            }
            (_, Ok(result), _) => {
                let session: acp::NewSessionResponse = self.read(result)?;
                self.opened(session.session_id, self.order.prompt.clone())
            }
            (_, Err(error), _) => {
                let methods = self.agent.iter().flat_map(|agent| &agent.auth_methods);
                let advice: String =
                    methods.filter_map(|it| Some(format!("\n{}", it.description()?))).collect();
                Err(self.breakdown(format!("The agent refused to start: {}{advice}", in_words(&error))))
            }
        }
    }

    fn initialized(&mut self, result: Value) -> Result<()> {
        let agent: acp::InitializeResponse = self.read(result)?;
        if agent.protocol_version != ProtocolVersion::V1 {
            let version = &agent.protocol_version;
            return Err(
                self.breakdown(format!("The agent speaks version {version} of ACP, and Octodeck version 1."))
            );
        }
        let name = agent.agent_info.as_ref().map(|it| format!("{} {}", it.name, it.version));
        let name = name.unwrap_or_else(|| self.order.argv.join(" "));
        self.dialogue
            .console
            .show(Style::Faint, &format!("{name}. Type to it; Ctrl-C ends a turn, Ctrl-D the agent."));

        let (able, cwd, servers) = (&agent.agent_capabilities, &self.order.cwd, self.servers());
        match self.order.resume.as_ref().map(|(id, _)| acp::SessionId::new(&**id)) {
            Some(id) if able.session_capabilities.resume.is_some() => {
                let request = acp::ResumeSessionRequest::new(id, cwd).mcp_servers(servers);
                self.request(Step::Reopen, AGENTS.session_resume, request);
            }
            Some(id) if able.load_session => {
                let request = acp::LoadSessionRequest::new(id, cwd).mcp_servers(servers);
                self.request(Step::Reopen, AGENTS.session_load, request);
            }
            _ => self.open(),
        }
        self.agent = Some(agent);
        Ok(())
    }

    fn open(&mut self) {
        let request = acp::NewSessionRequest::new(&self.order.cwd).mcp_servers(self.servers());
        self.request(Step::Open, AGENTS.session_new, request);
    }

    fn servers(&self) -> Vec<acp::McpServer> {
        let args = vec!["mcp".to_owned(), self.folder.dir().display().to_string()];
        vec![acp::McpServer::Stdio(acp::McpServerStdio::new("octodeck", &self.order.exe).args(args))]
    }

    fn opened(&mut self, id: acp::SessionId, prompt: Option<String>) -> Result<()> {
        self.id = Some(id);
        let has_prompt = prompt.map(|prompt| self.prompts.push_front((prompt, false))).is_some();
        self.folder.record(|recorder| {
            recorder.notes.life.expects_prompt = has_prompt;
            recorder.ready();
            Ok(())
        })
    }
}
