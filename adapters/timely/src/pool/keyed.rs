//! The operators that a program uses.

use std::hash::Hash;

use serde::{Deserialize, Serialize};
use timely::dataflow::operators::vec::Map;
use timely::dataflow::operators::Concat;
use timely::dataflow::StreamVec;
use timely::order::TotalOrder;
use timely::progress::Timestamp;
use timely::ExchangeData;

use super::{holder, router, Pool, Store};

/// What happens to a key.
pub enum Event<V> {
    /// A record has come, with this value.
    Record(V),
    /// The time has come that [`Context::wake_at`] was given.
    Timer,
}

/// From which of two inputs a record comes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Side<L, R> {
    /// The first.
    Left(L),
    /// The second.
    Right(R),
}

/// The key and the time of an [`Event`], and what the operator can do about it.
pub struct Context<'a, T, K, O> {
    pub(super) key: &'a K,
    pub(super) time: &'a T,
    pub(super) output: &'a mut Vec<O>,
    pub(super) wakes: &'a mut Vec<(T, K)>,
    pub(super) keeps: bool,
}

impl<'a, T: Ord + Clone, K: Clone, O> Context<'a, T, K, O> {
    /// The key.
    pub fn key(&self) -> &'a K {
        self.key
    }

    /// The time.
    pub fn time(&self) -> &'a T {
        self.time
    }

    /// Emits a record at this time.
    pub fn give(&mut self, record: O) {
        self.output.push(record);
    }

    /// Asks for an [`Event::Timer`] for this key, after the records of `time`. A key has at most
    /// one timer for a time. A time in the past stands for the present one.
    pub fn wake_at(&mut self, time: T) {
        self.wakes.push((time.max(self.time.clone()), self.key.clone()));
    }

    /// Deletes the key's state after this event. Its timers stay.
    pub fn forget(&mut self) {
        self.keeps = false;
    }
}

/// Stateful operators on pairs of a key and a value, whose state can move.
///
/// The logic sees a key's events in the order of their times, once the input has passed a time.
/// Records of one time come in any order. A key's state starts as its type's default. Whatever
/// else the logic remembers stays behind when a key moves.
pub trait Keyed<'scope, T: Timestamp, K, V> {
    /// An operator with one input.
    fn keyed<S: 'static, O: 'static>(
        self,
        pool: &Pool,
        name: &str,
        store: impl Store<K, S>,
        logic: impl FnMut(&mut Context<T, K, O>, &mut S, Event<V>) + 'static,
    ) -> StreamVec<'scope, T, O>;

    /// An operator with two inputs, such as a join.
    fn keyed_binary<R: ExchangeData, S: 'static, O: 'static>(
        self,
        right: StreamVec<'scope, T, (K, R)>,
        pool: &Pool,
        name: &str,
        store: impl Store<K, S>,
        logic: impl FnMut(&mut Context<T, K, O>, &mut S, Event<Side<V, R>>) + 'static,
    ) -> StreamVec<'scope, T, O>;
}

impl<'scope, T, K, V> Keyed<'scope, T, K, V> for StreamVec<'scope, T, (K, V)>
where
    T: Timestamp + TotalOrder,
    K: ExchangeData + Hash + Eq + Clone,
    V: ExchangeData,
{
    fn keyed<S: 'static, O: 'static>(
        self,
        pool: &Pool,
        name: &str,
        store: impl Store<K, S>,
        logic: impl FnMut(&mut Context<T, K, O>, &mut S, Event<V>) + 'static,
    ) -> StreamVec<'scope, T, O> {
        holder::build(router::build(self, &pool.0, name), &pool.0, name, store, logic)
    }

    fn keyed_binary<R: ExchangeData, S: 'static, O: 'static>(
        self,
        right: StreamVec<'scope, T, (K, R)>,
        pool: &Pool,
        name: &str,
        store: impl Store<K, S>,
        logic: impl FnMut(&mut Context<T, K, O>, &mut S, Event<Side<V, R>>) + 'static,
    ) -> StreamVec<'scope, T, O> {
        let left = self.map(|(key, value)| (key, Side::Left(value)));
        let right = right.map(|(key, value)| (key, Side::Right(value)));
        left.concat(right).keyed(pool, name, store, logic)
    }
}
