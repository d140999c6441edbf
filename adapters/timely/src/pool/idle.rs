//! For how long this thread's worker has had nothing to do.

use std::cell::Cell;
use std::time::Duration;

use timely::logging::{ParkEvent, TimelyEvent, TimelyEventBuilder};
use timely::worker::Worker;

/// A step that is shorter has run no operator: the program polls rather than parks.
const EMPTY_STEP: Duration = Duration::from_nanos(1500);

thread_local! {
    static IDLE: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// None if there is no meter: the program reads the log itself.
pub fn so_far() -> Option<Duration> {
    IDLE.get()
}

/// Reads the `timely` log.
pub struct IdleMeter {
    was_parked: bool,
    last_step: Duration,
}

impl IdleMeter {
    pub fn new(now: Duration) -> Self {
        IDLE.set(IDLE.get().or(Some(Duration::ZERO)));
        Self { was_parked: false, last_step: now }
    }

    /// Timely ends the log with `None` before it parks, and after each step.
    #[inline]
    pub fn take(&mut self, now: Duration, events: &Option<Vec<(Duration, TimelyEvent)>>) {
        match events {
            Some(events) => {
                self.was_parked =
                    matches!(events.last(), Some((_, TimelyEvent::Park(ParkEvent::Unpark))));
            }
            None => {
                let step = now.saturating_sub(std::mem::replace(&mut self.last_step, now));
                if std::mem::take(&mut self.was_parked) || step < EMPTY_STEP {
                    IDLE.set(IDLE.get().map(|idle| idle + step));
                }
            }
        }
    }
}

/// Call it once the dataflow is built. Its operators have then looked for the log and found none,
/// so only parking is logged. A tracer that has the log feeds a meter of its own.
pub fn watch(worker: &Worker) {
    let (Some(timer), Some(mut registry)) = (worker.timer(), worker.log_register()) else { return };
    if registry.names().all(|name| name != "timely") {
        let mut meter = IdleMeter::new(timer.elapsed());
        registry.insert::<TimelyEventBuilder, _>("timely", move |now, log| meter.take(*now, log));
    }
}
