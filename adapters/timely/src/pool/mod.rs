//! Keyed state that moves between workers while records flow, after Megaphone (Hoffmann et al.,
//! PVLDB 12(9), 2019).
//!
//! A key's hash picks its *bin*, and each bin of an operator has one owner. An operator is a
//! `router`, which sends a record to the owner at the record's time, and a `holder`, which keeps
//! the bins. The `coordinator` on worker 0 surveys their loads, asks `placement` where they should
//! be, and moves them in the steps that `pacing` cuts. `control` is what weir talks to.

mod bins;
mod control;
mod coordinator;
#[cfg(feature = "disk")]
mod disk;
mod holder;
pub(crate) mod idle;
mod keyed;
mod member;
mod pacing;
mod placement;
mod router;
mod status;
mod store;
mod timers;

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::dataflow::{Scope, StreamVec};
use timely::progress::Timestamp;
use timely::ExchangeData;

#[cfg(feature = "disk")]
pub use disk::OnDisk;
pub use keyed::{Context, Event, Keyed, Side};
use member::{Member, Order};
pub use pacing::Pacing;
pub use store::{CacheCounters, InMemory, Store};

const MOST_BINS: usize = 1 << 16;

/// A bin changes its owner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Move {
    bin: usize,
    from: usize,
    to: usize,
}

/// The same in every process that runs the same program.
#[inline]
fn bin_of<K: Hash>(key: &K, bins: usize) -> usize {
    let hash = foldhash::quality::FixedState::default().hash_one(key);
    (((hash >> 32) * bins as u64) >> 32) as usize
}

/// How a [`Pool`] starts and behaves. Every worker must give the same.
#[derive(Clone)]
pub struct PoolConfig {
    /// The job's name in weir's history. By default the program's.
    pub name: String,
    /// How many workers are active at first. By default all.
    pub active: usize,
    /// Into how many pieces each operator's state is cut, up to 65,536. By default 4,096.
    pub bins: usize,
    /// How many bins move at a time. By default as many as delay a record by less than 10 ms.
    pub pacing: Pacing,
    /// Whether bins move by themselves when the active workers' loads differ. By default they do.
    pub rebalances: bool,
    /// Where worker 0 listens for weir, as `tcp://HOST:PORT`. By default it does not listen.
    pub listen: String,
    /// What weir must show. Only with one may the host be other than loopback.
    pub token: String,
}

impl Default for PoolConfig {
    fn default() -> Self {
        let program = std::env::current_exe().unwrap_or_default();
        Self {
            name: program.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            active: usize::MAX,
            bins: 4096,
            pacing: Pacing::Within(Duration::from_millis(10)),
            rebalances: true,
            listen: String::new(),
            token: String::new(),
        }
    }
}

/// The workers of one dataflow, of which the first few are *active*: they own the bins of its
/// [`Keyed`] operators. Timely cannot add or remove workers, so the others stay, and park.
#[derive(Clone)]
pub struct Pool(Rc<Member>);

impl Pool {
    /// Call it on every worker. If worker 0 cannot listen, it says why and the job runs on.
    pub fn new<T: Timestamp>(scope: Scope<T>, mut config: PoolConfig) -> Self {
        config.active = config.active.clamp(1, scope.peers());
        config.bins = config.bins.clamp(scope.peers().min(MOST_BINS), MOST_BINS);
        Self(member::join(scope, config))
    }

    /// How many workers are active, or will be when the move under way is over.
    pub fn active(&self) -> usize {
        self.0.active.get()
    }

    /// How many orders, of [`rescale`](Self::rescale), [`place`](Self::place) or weir, have been
    /// carried out, as far as this worker has heard.
    pub fn orders_done(&self) -> u64 {
        self.0.orders_done.get()
    }

    /// Starts to move the state to the first `active` workers. Any one worker may call it.
    pub fn rescale(&self, active: usize) {
        self.0.order(Order::Rescale(active));
    }

    /// Starts to move each bin to the worker that is paired with it, in every operator. A pair is
    /// left out if there is no such bin or worker.
    pub fn place(&self, owners: impl IntoIterator<Item = (usize, usize)>) {
        self.0.order(Order::Place(owners.into_iter().collect()));
    }

    /// The bin of a key.
    pub fn bin_of<K: Hash>(&self, key: &K) -> usize {
        bin_of(key, self.0.bins)
    }

    /// Tells weir that this worker has read `records` more from outside, where `backlog` still wait
    /// for it. Without the backlog, weir cannot see how far an overloaded job falls short.
    pub fn note_input(&self, records: u64, backlog: Option<u64>) {
        let (before, _) = self.0.input.get().unwrap_or_default();
        self.0.input.set(Some((before + records, backlog)));
    }

    /// Deals the records to the active workers in turn. Put it before stateless work.
    pub fn spread<'scope, T: Timestamp, D: ExchangeData>(
        &self,
        records: StreamVec<'scope, T, D>,
    ) -> StreamVec<'scope, T, D> {
        let (pool, mut turn) = (self.clone(), records.scope().index());
        let deal = Exchange::new(move |_: &D| {
            turn = if turn + 1 < pool.active() { turn + 1 } else { 0 };
            turn as u64
        });
        records.unary(deal, "Spread", |_, _| {
            |input, output| {
                input.for_each(|time, batch| output.session(&time).give_container(batch))
            }
        })
    }
}
