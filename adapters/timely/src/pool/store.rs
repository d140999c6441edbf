//! Where an operator's bins keep their state.

use std::hash::Hash;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use timely::ExchangeData;

/// The entries from which a bin's size is estimated.
const SAMPLE: usize = 8;

/// The states `S` of the keys `K` that one operator has on one worker.
pub trait Store<K, S>: 'static {
    /// A bin on its way. Timely serializes it only if it leaves the process.
    type Parcel: ExchangeData;

    /// Comes first, with the number of bins.
    fn open(&mut self, bins: usize);
    /// Lends a key's state, or a default one, to `change`, and keeps it if that returns true.
    fn update(&mut self, bin: usize, key: K, change: impl FnOnce(&K, &mut S) -> bool);
    /// A hint that these keys, in these bins, are updated next.
    fn prefetch<'a>(&self, _keys: impl Iterator<Item = (usize, &'a K)>)
    where
        K: 'a,
    {
    }
    /// Leaves the bin empty.
    fn take(&mut self, bin: usize) -> Self::Parcel;
    /// Fills a bin that is empty.
    fn put(&mut self, bin: usize, parcel: Self::Parcel);
    /// About how large the bin's parcel would be.
    fn bytes(&self, bin: usize) -> u64;
    /// For a store that keeps files behind a cache, which weir can then size.
    fn cache(&self) -> Option<CacheCounters> {
        None
    }
}

/// What a store says of its cache.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct CacheCounters {
    /// Updates so far that read no file.
    pub hits: u64,
    /// Those that did.
    pub misses: u64,
    /// The time that both have taken.
    pub busy_s: f64,
    /// The most that the cache may hold.
    pub cache_bytes: u64,
    /// What it holds.
    pub used_bytes: u64,
    /// The size of all keys and states.
    pub state_bytes: u64,
}

/// A hash table for each bin. Within a process, a bin moves without being copied.
pub struct InMemory<K, S>(Vec<HashMap<K, S>>);

impl<K, S> Default for InMemory<K, S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: ExchangeData + Hash + Eq, S: ExchangeData + Default> Store<K, S> for InMemory<K, S> {
    type Parcel = HashMap<K, S>;

    fn open(&mut self, bins: usize) {
        self.0.resize_with(bins, HashMap::default);
    }

    #[inline]
    fn update(&mut self, bin: usize, key: K, change: impl FnOnce(&K, &mut S) -> bool) {
        let (states, mut new) = (&mut self.0[bin], None);
        let state = states.get_mut(&key).unwrap_or_else(|| new.insert(S::default()));
        match (change(&key, state), new) {
            (true, Some(new)) => drop(states.insert(key, new)),
            (false, None) => drop(states.remove(&key)),
            _ => {}
        }
    }

    /// Freeing a key after each update keeps the processor from waiting for several cache misses at
    /// once. Other keys are faster without this pass.
    fn prefetch<'a>(&self, keys: impl Iterator<Item = (usize, &'a K)>) {
        if std::mem::needs_drop::<K>() {
            std::hint::black_box(keys.filter(|(bin, key)| self.0[*bin].contains_key(key)).count());
        }
    }

    fn take(&mut self, bin: usize) -> Self::Parcel {
        std::mem::take(&mut self.0[bin])
    }

    fn put(&mut self, bin: usize, parcel: Self::Parcel) {
        self.0[bin] = parcel;
    }

    fn bytes(&self, bin: usize) -> u64 {
        let states = &self.0[bin];
        let sizes = states.iter().take(SAMPLE).flat_map(|entry| bincode::serialized_size(&entry));
        sizes.sum::<u64>() * states.len() as u64 / states.len().clamp(1, SAMPLE) as u64
    }
}
