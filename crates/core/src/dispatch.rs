//! Closing the gap between the effects that are wanted and those that are under way.

use crate::effect::Effect;
use crate::state::State;

/// Knows which effects are under way. The daemon and the simulator both go by it.
#[derive(Debug, Clone, Default)]
pub struct Dispatcher {
    /// With whether each has been told to stop.
    under_way: Vec<(Effect, bool)>,
}

#[derive(Debug, Default)]
pub struct Orders {
    pub start: Vec<Effect>,
    /// These should end soon. Each still counts as under way until it does.
    pub cancel: Vec<Effect>,
}

impl Dispatcher {
    /// Call it after trying to save `state`.
    pub fn reconcile(&mut self, state: &State) -> Orders {
        let (wanted, mut orders) = (state.wanted(), Orders::default());
        for (effect, is_cancelled) in &mut self.under_way {
            if !wanted.contains(effect) && !std::mem::replace(is_cancelled, true) {
                orders.cancel.push(effect.clone());
            }
        }
        // Until it has ended, a check that is thrown away holds its port and counts toward the limit.
        let is_check_ending =
            self.under_way.iter().any(|(effect, is_cancelled)| *is_cancelled && effect.is_check());
        for effect in wanted {
            let must_wait = state.retries.get(&effect).is_some_and(|retry| retry.not_before > state.now)
                || effect.must_be_saved_first() && state.storage_fault.is_some()
                || effect.is_check() && is_check_ending
                || self.under_way.iter().any(|(other, _)| *other == effect || other.excludes(&effect));
            if !must_wait {
                self.under_way.push((effect.clone(), false));
                orders.start.push(effect);
            }
        }
        orders
    }

    pub fn note_end(&mut self, effect: &Effect) {
        self.under_way.retain(|(other, _)| other != effect);
    }
}
