//! How often each phase, effect, outcome, request and refusal was reached.

use std::collections::BTreeMap;
use std::fmt::{self, Debug, Display, Write};

use octodeck_core::*;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Coverage {
    pub(crate) crashes: u64,
    counts: BTreeMap<&'static str, BTreeMap<String, u64>>,
}

/// The name of a value's variant.
pub(super) fn name(value: &dyn Debug) -> String {
    struct FirstWrite(String);
    impl Write for FirstWrite {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.push_str(text);
            Err(fmt::Error)
        }
    }
    let mut first = FirstWrite(String::new());
    _ = write!(first, "{value:?}");
    first.0
}

pub(crate) fn effect_name(effect: &Effect) -> String {
    match effect {
        Effect::Run(_, effect) => name(effect),
        Effect::Terminal(_, effect) => name(effect),
        effect => name(effect),
    }
}

pub(crate) fn phase_name(phase: &Phase) -> String {
    let detail: &dyn Debug = match phase {
        Phase::Queued { is_overlooked: true } => &Reason::Overlooked,
        Phase::Preparing(step) => step,
        Phase::Blocked(blocker) => blocker,
        Phase::Review(Review { hold: Some(hold), .. }) => hold,
        Phase::Landing(landing) => &landing.step,
        Phase::Failed(Failure::OutOfAttempts(feedback)) => feedback,
        Phase::Failed(failure) => failure,
        Phase::Closed { ending: Ending::Discarded(dismissal), .. } => dismissal,
        Phase::Closed { ending, .. } => ending,
        _ => return name(phase),
    };
    format!("{}.{}", name(phase), name(detail))
}

impl Coverage {
    pub(super) fn count(&mut self, group: &'static str, what: &str) {
        *self.counts.entry(group).or_default().entry(what.to_owned()).or_default() += 1;
    }

    pub(super) fn count_input(&mut self, input: &Input) {
        match input {
            Input::Request(request) => self.count("request", &name(request)),
            Input::Finished(effect, outcome) => {
                self.count("effect and outcome", &format!("{}.{}", effect_name(effect), name(outcome)));
            }
            Input::Agent(_, events) => events.iter().for_each(|(event, _)| self.count("event", &name(event))),
            input => self.count("input", &name(input)),
        }
    }

    pub(crate) fn has_reached(&self, what: &str) -> bool {
        self.counts.values().any(|group| group.contains_key(what))
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.crashes += other.crashes;
        for (group, counts) in other.counts {
            for (what, times) in counts {
                *self.counts.entry(group).or_default().entry(what).or_default() += times;
            }
        }
    }
}

impl Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (group, counts) in &self.counts {
            let counts: Vec<_> = counts.iter().map(|(what, times)| format!("{what} {times}")).collect();
            writeln!(formatter, "{group}: {}\n", counts.join(", "))?;
        }
        Ok(())
    }
}
