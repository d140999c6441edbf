//! State in a file of redb, an embedded B-tree.

use std::collections::BTreeMap;
use std::fs::File;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use redb::backends::FileBackend;
use redb::{Database, Durability, ReadOnlyTable, ReadableDatabase, ReadableTable, TableDefinition};
use serde::{Deserialize, Serialize};
use timely::ExchangeData;

use super::{CacheCounters, Store};

type Bytes = &'static [u8];
type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// A key starts with its bin, so that a bin is a range.
const STATES: TableDefinition<Bytes, Bytes> = TableDefinition::new("states");
/// Changes are committed when there are so many, which takes a millisecond or two.
const MOST_CHANGES: usize = 256;
const MOST_CHANGED_BYTES: usize = 1 << 20;

/// A file for each operator and worker, behind a cache. It holds more than fits in memory.
///
/// The file has no name, so it goes with the process: this is no checkpoint. Keys that are equal
/// must serialize alike. A worker panics if the file fails, since its results would be wrong.
pub struct OnDisk<K, S> {
    /// As of the last commit.
    committed: Option<ReadOnlyTable<Bytes, Bytes>>,
    database: Database,
    /// Since then. None deletes.
    changes: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    changed_bytes: usize,
    bin_bytes: Vec<u64>,
    counters: CacheCounters,
    types: PhantomData<(K, S)>,
}

/// A bin's keys and states, as the file has them.
#[derive(Serialize, Deserialize)]
pub struct Entries(Vec<(Vec<u8>, Vec<u8>)>);

fn prefix(bin: usize) -> [u8; 4] {
    (bin as u32).to_be_bytes()
}

fn or_panic<T>(outcome: Outcome<T>) -> T {
    outcome.unwrap_or_else(|error| panic!("weir: the state on disk has failed: {error}"))
}

impl<K: ExchangeData, S: ExchangeData + Default> OnDisk<K, S> {
    /// The file goes in `folder`, which is made if need be. `cache_bytes` are for this worker.
    pub fn new(folder: impl AsRef<Path>, cache_bytes: usize) -> std::io::Result<Self> {
        let folder = folder.as_ref();
        let database = Self::create(folder, cache_bytes)
            .map_err(|error| std::io::Error::other(format!("{}: {error}", folder.display())))?;
        Ok(Self {
            committed: None,
            database,
            changes: BTreeMap::new(),
            changed_bytes: 0,
            bin_bytes: Vec::new(),
            counters: CacheCounters { cache_bytes: cache_bytes as u64, ..CacheCounters::default() },
            types: PhantomData,
        })
    }

    fn create(folder: &Path, cache_bytes: usize) -> Outcome<Database> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        std::fs::create_dir_all(folder)?;
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let path = folder.join(format!("weir-{}-{number}.redb", std::process::id()));
        let file = File::options().read(true).write(true).create_new(true).open(&path)?;
        std::fs::remove_file(path)?;
        Ok(Database::builder()
            .set_cache_size(cache_bytes)
            .create_with_backend(FileBackend::new(file))?)
    }

    /// Commits the changes so far, and then those of `more`.
    fn commit(
        &mut self,
        more: impl FnOnce(&mut redb::Table<Bytes, Bytes>) -> Outcome<()>,
    ) -> Outcome<()> {
        // A reader would keep the old pages from being used again.
        self.committed = None;
        let mut transaction = self.database.begin_write()?;
        transaction.set_durability(Durability::None)?;
        let mut table = transaction.open_table(STATES)?;
        for (key, state) in std::mem::take(&mut self.changes) {
            match state {
                Some(state) => table.insert(&key[..], &state[..])?,
                None => table.remove(&key[..])?,
            };
        }
        more(&mut table)?;
        drop(table);
        transaction.commit()?;
        self.changed_bytes = 0;
        self.committed = Some(self.database.begin_read()?.open_table(STATES)?);
        Ok(())
    }

    /// With its size.
    fn read(&mut self, name: &[u8]) -> Outcome<Option<(S, usize)>> {
        let decode = |bytes: &[u8]| bincode::deserialize(bytes).map(|state| (state, bytes.len()));
        let misses = self.database.cache_stats().read_misses();
        let found = match (self.changes.get(name), &self.committed) {
            (Some(changed), _) => changed.as_deref().map(decode),
            (None, Some(table)) => table.get(name)?.map(|state| decode(state.value())),
            (None, None) => None,
        };
        let has_missed = self.database.cache_stats().read_misses() > misses;
        *(if has_missed { &mut self.counters.misses } else { &mut self.counters.hits }) += 1;
        Ok(found.transpose()?)
    }

    fn try_update(
        &mut self,
        bin: usize,
        key: K,
        change: impl FnOnce(&K, &mut S) -> bool,
    ) -> Outcome<()> {
        let (start, mut name) = (Instant::now(), prefix(bin).to_vec());
        bincode::serialize_into(&mut name, &key)?;
        let found = self.read(&name)?;
        self.bin_bytes[bin] -= found.as_ref().map_or(0, |(_, size)| (name.len() + size) as u64);
        let mut state = found.map(|(state, _)| state).unwrap_or_default();
        let reading = start.elapsed();
        let keeps = change(&key, &mut state);
        let start = Instant::now();
        let state = keeps.then(|| bincode::serialize(&state)).transpose()?;
        let size = state.as_ref().map_or(0, |state| name.len() + state.len());
        self.bin_bytes[bin] += size as u64;
        self.changed_bytes += size;
        self.changes.insert(name, state);
        if self.changes.len() >= MOST_CHANGES || self.changed_bytes >= MOST_CHANGED_BYTES {
            self.commit(|_| Ok(()))?;
        }
        self.counters.busy_s += (reading + start.elapsed()).as_secs_f64();
        Ok(())
    }
}

impl<K: ExchangeData, S: ExchangeData + Default> Store<K, S> for OnDisk<K, S> {
    type Parcel = Entries;

    fn open(&mut self, bins: usize) {
        self.bin_bytes.resize(bins, 0);
    }

    fn update(&mut self, bin: usize, key: K, change: impl FnOnce(&K, &mut S) -> bool) {
        or_panic(self.try_update(bin, key, change));
    }

    fn take(&mut self, bin: usize) -> Entries {
        let mut entries = Vec::new();
        self.bin_bytes[bin] = 0;
        or_panic(self.commit(|table| {
            let keep_none = |key: &[u8], state: &[u8]| {
                entries.push((key.to_vec(), state.to_vec()));
                false
            };
            Ok(table.retain_in(&prefix(bin)[..]..&prefix(bin + 1)[..], keep_none)?)
        }));
        Entries(entries)
    }

    fn put(&mut self, bin: usize, Entries(entries): Entries) {
        self.bin_bytes[bin] =
            entries.iter().map(|(key, state)| (key.len() + state.len()) as u64).sum();
        or_panic(self.commit(|table| {
            let mut insert =
                |(key, state): &(Vec<u8>, Vec<u8>)| table.insert(&key[..], &state[..]).map(drop);
            Ok(entries.iter().try_for_each(&mut insert)?)
        }));
    }

    fn bytes(&self, bin: usize) -> u64 {
        self.bin_bytes[bin]
    }

    fn cache(&self) -> Option<CacheCounters> {
        Some(CacheCounters {
            used_bytes: self.database.cache_stats().used_bytes() as u64,
            state_bytes: self.bin_bytes.iter().sum(),
            ..self.counters
        })
    }
}
