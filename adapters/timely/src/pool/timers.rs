//! The timers of one worker's bins, by time and by bin.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use foldhash::HashSet;

pub struct Timers<T, K> {
    bins: Vec<BTreeMap<T, HashSet<K>>>,
    order: BTreeSet<(T, usize)>,
}

impl<T: Ord + Clone, K: Hash + Eq> Timers<T, K> {
    pub fn new(bins: usize) -> Self {
        Self { bins: (0..bins).map(|_| BTreeMap::new()).collect(), order: BTreeSet::new() }
    }

    pub fn add(&mut self, bin: usize, time: T, key: K) {
        let keys = self.bins[bin].entry(time).or_insert_with_key(|time| {
            self.order.insert((time.clone(), bin));
            HashSet::default()
        });
        keys.insert(key);
    }

    pub fn next(&self) -> Option<&T> {
        self.order.first().map(|(time, _)| time)
    }

    /// Takes the keys of one bin that are due at `now`.
    pub fn pop(&mut self, now: &T) -> Option<HashSet<K>> {
        self.next().filter(|time| *time == now)?;
        let (time, bin) = self.order.pop_first()?;
        self.bins[bin].remove(&time)
    }

    pub fn count(&self, bin: usize) -> usize {
        self.bins[bin].values().map(HashSet::len).sum()
    }

    pub fn take(&mut self, bin: usize) -> Vec<(T, K)> {
        let mut timers = Vec::new();
        for (time, keys) in std::mem::take(&mut self.bins[bin]) {
            self.order.remove(&(time.clone(), bin));
            timers.extend(keys.into_iter().map(|key| (time.clone(), key)));
        }
        timers
    }
}
