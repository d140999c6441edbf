//! Applies events to the state of one operator on one worker, and measures what each bin costs.

use std::hash::Hash;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

use timely::progress::Timestamp;

use super::member::{OperatorReport, Surveyed};
use super::timers::Timers;
use super::{bin_of, Context, Event, Store};

/// Events that cost more than this are timed one by one. The others are taken to cost the same.
const DEAR_EVENT_S: f64 = 3e-6;

/// The costs are those since the last survey.
pub struct Bins<T, K, S, B> {
    pub store: B,
    pub timers: Timers<T, K>,
    /// Events, or their nanoseconds if `are_dear`.
    weights: Vec<u64>,
    are_dear: bool,
    events: u64,
    busy: Duration,
    /// The bins of the batch at hand.
    places: Vec<usize>,
    state: PhantomData<S>,
}

impl<T: Timestamp, K: Hash + Eq, S, B: Store<K, S>> Surveyed for Bins<T, K, S, B> {
    fn survey(&mut self, wants_sizes: bool) -> OperatorReport {
        let busy_s = std::mem::take(&mut self.busy).as_secs_f64();
        let events = std::mem::take(&mut self.events);
        let unit_s = busy_s / self.weights.iter().sum::<u64>().max(1) as f64;
        let weights = self.weights.iter_mut().map(std::mem::take).enumerate();
        let loads = weights.filter(|(_, weight)| *weight > 0);
        let loads_s = loads.map(|(bin, weight)| (bin, weight as f64 * unit_s)).collect();
        self.are_dear = busy_s > DEAR_EVENT_S * events as f64;
        let size =
            |bin| self.store.bytes(bin) + (self.timers.count(bin) * size_of::<(T, K)>()) as u64;
        let bins = (0..self.weights.len()).filter(|_| wants_sizes);
        let sizes = bins.map(|bin| (bin, size(bin))).filter(|(_, bytes)| *bytes > 0).collect();
        OperatorReport { events, loads_s, sizes, cache: self.store.cache() }
    }
}

impl<T: Timestamp, K: Hash + Eq, S, B: Store<K, S>> Bins<T, K, S, B> {
    pub fn new(mut store: B, bins: usize) -> Self {
        store.open(bins);
        Self {
            store,
            timers: Timers::new(bins),
            weights: vec![0; bins],
            are_dear: false,
            events: 0,
            busy: Duration::ZERO,
            places: Vec::new(),
            state: PhantomData,
        }
    }

    /// In several short loops, in which the processor can wait for many cache misses at once.
    pub fn apply<X, V, O>(
        &mut self,
        time: &T,
        batch: Vec<(K, X)>,
        event: impl Fn(X) -> Event<V>,
        output: &mut Vec<O>,
        logic: &mut impl FnMut(&mut Context<T, K, O>, &mut S, Event<V>),
    ) {
        let (start, mut wakes) = (Instant::now(), Vec::new());
        let Self { store, places, weights, .. } = self;
        let bins = weights.len();
        places.clear();
        places.extend(batch.iter().map(|(key, _)| bin_of(key, bins)));
        store.prefetch(places.iter().copied().zip(batch.iter().map(|(key, _)| key)));
        let (mut batch, mut last) = (batch.into_iter(), start);
        for group in places.chunks(if self.are_dear { 1 } else { usize::MAX }) {
            for (&bin, (key, value)) in group.iter().zip(&mut batch) {
                store.update(bin, key, |key, state| {
                    let mut context = Context { key, time, output, wakes: &mut wakes, keeps: true };
                    logic(&mut context, state, event(value));
                    context.keeps
                });
            }
            let before = std::mem::replace(&mut last, Instant::now());
            let weight = if self.are_dear { (last - before).as_nanos() as u64 } else { 1 };
            group.iter().for_each(|bin| weights[*bin] += weight);
        }
        self.events += places.len() as u64;
        self.busy += last - start;
        for (time, key) in wakes {
            self.timers.add(bin_of(&key, bins), time, key);
        }
    }
}
