//! What weir is told of the job (docs/reference/timely.md), and the counters behind it.

use serde::Serialize;

use super::member::Report;
use super::CacheCounters;

#[derive(Clone, Default, Serialize)]
pub struct Status {
    pub weir_timely: u32,
    pub name: String,
    pub started_s: f64,
    pub operators: Vec<String>,
    pub bins: usize,
    pub pool: usize,
    pub active: usize,
    pub asked: usize,
    pub is_rescaling: bool,
    pub rescales: u64,
    pub rebalances: u64,
    pub moved_bytes: u64,
    #[serde(flatten)]
    pub counters: Counters,
}

#[derive(Clone, Default, Serialize)]
pub struct Counters {
    records: u64,
    backlog: Option<u64>,
    cpu_s: f64,
    cache: Option<CacheCounters>,
    /// For each of the latest records.
    store_s: Option<f64>,
    workers: Vec<WorkerCounters>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct WorkerCounters {
    age_s: f64,
    busy_s: Option<f64>,
    events: u64,
}

/// Of what is recent, from one survey to the next.
const KEPT: f64 = 0.9;

fn caches(reports: &[Report]) -> impl Iterator<Item = CacheCounters> + '_ {
    reports.iter().flat_map(|report| &report.operators).filter_map(|operator| operator.cache)
}

/// Sums the surveys since the bins last settled.
#[derive(Default)]
pub struct Tally {
    counters: Counters,
    /// Of late: seconds in the stores, and records.
    recent: (f64, f64),
    /// The part of the time between the last two surveys that the busiest worker was busy.
    pub peak_busy: Option<f64>,
    last: Vec<Report>,
}

impl Tally {
    /// Starts again at the next survey.
    pub fn reset(&mut self) {
        self.last.clear();
    }

    pub fn add(&mut self, reports: Vec<Report>) {
        let counters = &mut self.counters;
        if self.last.is_empty() {
            counters.records = 0;
            counters.workers = vec![WorkerCounters::default(); reports.len()];
        }
        let inputs = || reports.iter().filter_map(|report| report.input);
        let is_told = inputs().next().is_some();
        self.peak_busy = None;
        let records_before = counters.records;
        for ((worker, now), last) in counters.workers.iter_mut().zip(&reports).zip(&self.last) {
            let span_s = now.age_s - last.age_s;
            let busy_s =
                now.idle_s.zip(last.idle_s).map(|(now, last)| (span_s - now + last).max(0.0));
            worker.age_s += span_s;
            worker.busy_s = busy_s.map(|busy_s| busy_s + worker.busy_s.unwrap_or(0.0));
            worker.events += now.operators.iter().map(|operator| operator.events).sum::<u64>();
            counters.records += match is_told {
                true => now.input.unwrap_or_default().0 - last.input.unwrap_or_default().0,
                false => now.operators.first().map_or(0, |first| first.events),
            };
            self.peak_busy =
                busy_s.map(|busy_s| self.peak_busy.unwrap_or(0.0).max(busy_s / span_s));
        }
        counters.backlog = inputs().filter_map(|(_, backlog)| backlog).reduce(|a, b| a + b);
        counters.cpu_s =
            reports.iter().map(|report| report.cpu_s).sum::<f64>() / reports.len() as f64;
        if !self.last.is_empty() {
            let store_s = |all: &[Report]| caches(all).map(|cache| cache.busy_s).sum::<f64>();
            let (seconds, records) = &mut self.recent;
            *seconds = KEPT * *seconds + store_s(&reports) - store_s(&self.last);
            *records = KEPT * *records + (counters.records - records_before) as f64;
            counters.store_s = Some(*seconds / *records).filter(|each_s| *each_s > 0.0);
        }
        self.last = reports;
    }

    /// With the active workers alone.
    pub fn of_active(&self, active: usize) -> Counters {
        let cache = caches(&self.last[..active]).reduce(|a, b| CacheCounters {
            hits: a.hits + b.hits,
            misses: a.misses + b.misses,
            busy_s: a.busy_s + b.busy_s,
            cache_bytes: a.cache_bytes + b.cache_bytes,
            used_bytes: a.used_bytes + b.used_bytes,
            state_bytes: a.state_bytes + b.state_bytes,
        });
        let workers = self.counters.workers.iter().take(active).copied().collect();
        Counters { cache, workers, ..self.counters }
    }
}
