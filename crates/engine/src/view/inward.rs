//! Wire types as the core takes them.

use octodeck_api::{self as api, AgentRuntimeState};
use octodeck_core::{Activity, Finding, Item, ItemId, Severity, Usage};
use octodeck_todo::{Divider, Step};

pub(crate) fn core_item(item: &api::Item) -> Item {
    Item {
        id: ItemId::new(&item.id),
        index: item.index,
        line: item.line,
        text: item.text.clone(),
        done: item.done,
        in_progress: item.in_progress,
        optional: item.optional,
        parent: item.parent,
        section: item.section.clone(),
        notes: item.notes.clone(),
        label: item.label.clone(),
        needs: item.needs.clone(),
        step: item.step.map(core_step),
        is_group: item.group,
        for_person: item.for_person,
        agent: item.agent.clone(),
    }
}

fn core_step(step: api::PlanStep) -> Step {
    let after = match step.after {
        api::Divider::Heading => Divider::Heading,
        api::Divider::Checkpoint => Divider::Checkpoint,
        api::Divider::Wave => Divider::Wave,
    };
    Step { number: step.number, after }
}

pub(crate) fn core_finding(
    octodeck_agents::Finding { file, line, severity, text }: octodeck_agents::Finding,
) -> Finding {
    let severity = if severity == api::Severity::Major { Severity::Major } else { Severity::Minor };
    Finding { file, line, severity, text }
}

pub(crate) fn core_usage(usage: api::Usage) -> Usage {
    let api::Usage { input_tokens, output_tokens, cached_tokens, cost_usd } = usage;
    Usage { input_tokens, output_tokens, cached_tokens, cost_usd }
}

pub(crate) fn core_activity(
    state: AgentRuntimeState,
    tool: Option<String>,
    subject: Option<String>,
) -> Activity {
    match state {
        AgentRuntimeState::Idle => Activity::Idle,
        AgentRuntimeState::Processing => Activity::Processing,
        AgentRuntimeState::WaitingForPermission => Activity::AsksPermission { tool, subject },
        AgentRuntimeState::WaitingForUser => Activity::AsksQuestion(subject),
    }
}
