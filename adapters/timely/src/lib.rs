//! Writes what a Timely Dataflow program does as a trace for `weir explain` and `weir size`.
//!
//! ```no_run
//! timely::execute(timely::Config::process(4), |worker| {
//!     weir_timely::trace::<u64>(worker, "traces");
//!     worker.dataflow::<u64, _, _>(|scope| { /* ... */ });
//! })
//! .unwrap();
//! ```
//!
//! Tracing never fails or waits for the trace's reader: trouble is one line on standard error, and
//! events that cannot be written are dropped and counted.
//!
//! A program whose state is in [`Keyed`] operators can also be rescaled as it runs: see [`Pool`].

mod clock;
mod graph;
mod json;
mod messages;
mod pool;
mod sink;
mod steps;
mod timeline;
mod writer;

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use timely::logging::{TimelyEventBuilder, TimelyProgressEventBuilder};
use timely::logging_core::Registry;
use timely::order::Product;
use timely::progress::Timestamp;
use timely::worker::Worker;

use pool::idle::IdleMeter;
#[cfg(feature = "disk")]
pub use pool::OnDisk;
pub use pool::{
    CacheCounters, Context, Event, InMemory, Keyed, Pacing, Pool, PoolConfig, Side, Store,
};
use steps::{ProgressMessage, Steps};

const DEFAULT_DISK_BYTES: u64 = 256 << 20;

/// Traces this worker's dataflows, whose timestamps are of type `T`.
///
/// Call it on every worker, before the first dataflow. `destination` is a folder or
/// `tcp://HOST:PORT`; if it is empty, nothing is traced.
pub fn trace<T: Timestamp>(worker: &Worker, destination: &str) {
    Tracer::new(destination).timestamp::<T>().attach(worker);
}

/// [`trace`], for a program with several types of timestamp or another limit on the disk.
#[must_use]
pub struct Tracer {
    destination: String,
    disk_bytes: u64,
    progress_hooks: Vec<ProgressHook>,
}

type ProgressQueue = Rc<RefCell<Vec<ProgressMessage>>>;
type Flusher = Box<dyn Fn()>;
type ProgressHook = fn(&mut Registry, &ProgressQueue) -> Option<Flusher>;

impl Tracer {
    /// `destination` is as for [`trace`].
    pub fn new(destination: &str) -> Self {
        Self {
            destination: destination.to_owned(),
            disk_bytes: DEFAULT_DISK_BYTES,
            progress_hooks: Vec::new(),
        }
    }

    /// Follows the progress messages of scopes with this timestamp, and of loops within them.
    pub fn timestamp<T: Timestamp>(mut self) -> Self {
        self.progress_hooks.extend([
            hook_progress::<T> as ProgressHook,
            hook_progress::<Product<T, u32>>,
            hook_progress::<Product<T, u64>>,
            hook_progress::<Product<T, usize>>,
        ]);
        self
    }

    /// The most that this process keeps in the folder; the oldest files go first. 256 MiB by default.
    pub fn disk_bytes(mut self, bytes: u64) -> Self {
        self.disk_bytes = bytes;
        self
    }

    /// Starts tracing. It ends with the worker.
    pub fn attach(self, worker: &Worker) {
        if self.destination.is_empty() {
            return;
        }
        if let Err(reason) = self.try_attach(worker) {
            warn(&format!("worker {} is not traced: {reason}", worker.index()));
        }
    }

    fn try_attach(self, worker: &Worker) -> Result<(), String> {
        let (Some(timer), Some(mut registry)) = (worker.timer(), worker.log_register()) else {
            return Err("it was made without a timer, and so has no log".into());
        };
        if registry.names().any(|name| name == "timely") {
            return Err("its \"timely\" log already has a reader".into());
        }
        if worker.has_dataflows() {
            return Err("tracing must start before the first dataflow".into());
        }
        let seat =
            writer::join(&self.destination, self.disk_bytes, worker.index(), worker.peers())?;
        let mut steps = Steps::new(seat, timer);
        let mut idle = IdleMeter::new(timer.elapsed());
        let progress = ProgressQueue::default();
        let flushers: Vec<Flusher> =
            self.progress_hooks.iter().filter_map(|hook| hook(&mut registry, &progress)).collect();
        registry.insert::<TimelyEventBuilder, _>("timely", move |now, events| {
            idle.take(*now, events);
            match events {
                Some(events) => {
                    // Timely flushes its logs in no fixed order.
                    flushers.iter().for_each(|flush| flush());
                    steps.take(*now, events, &mut progress.borrow_mut());
                }
                None => steps.end_step(*now),
            }
        });
        Ok(())
    }
}

/// None if that log already has a reader.
fn hook_progress<T: Timestamp>(registry: &mut Registry, queue: &ProgressQueue) -> Option<Flusher> {
    let name = format!("timely/progress/{}", std::any::type_name::<T>());
    if registry.names().any(|taken| taken == name) {
        return None;
    }
    let (queue, is_used) = (Rc::clone(queue), Rc::new(Cell::new(false)));
    let has_heard = Rc::clone(&is_used);
    registry.insert::<TimelyProgressEventBuilder<T>, _>(&name, move |_, events| {
        let Some(events) = events else { return };
        has_heard.set(true);
        let messages = events.iter().map(|(time, event)| ProgressMessage {
            time: *time,
            is_send: event.is_send,
            channel: event.channel,
            source: event.source,
            sequence: event.seq_no,
        });
        queue.borrow_mut().extend(messages);
    });
    let logger = registry.get::<TimelyProgressEventBuilder<T>>(&name)?;
    // A flush reads the clock, and most programs use one of these logs.
    Some(Box::new(move || {
        if is_used.get() {
            logger.flush();
        }
    }))
}

/// Unlike `eprintln!`, it does not panic when standard error is closed.
fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "weir: {message}");
}

/// A panic elsewhere must not spread through the trace's locks.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
