//! Feeds a job with keyed state. Worker 0 prints a digest of the results, and each round's latency.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{Exchange, Input, Inspect, Operator, Probe};
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::worker::Worker;
use weir_timely::{Pacing, Pool, PoolConfig};

use crate::queries::{self, Numbers};
use crate::settings::Settings;

/// The job runs for so long before it is told to `rescale`, and after it has.
const CALM_S: f64 = 1.0;
/// While the state is filled, a round is so many times as large.
const FILL_ROUNDS: u64 = 50;

struct Feeder<'a> {
    settings: &'a Settings,
    input: InputHandleVec<u64, u64>,
    probe: ProbeHandle<u64>,
    pool: Pool,
    events: u64,
}

/// By worker 0's clock, from the end of the filling.
#[derive(Default)]
struct Log {
    /// When each round was due, and when it had passed.
    rounds: Vec<(f64, f64)>,
    moved_s: Option<f64>,
}

fn pool_config(settings: &Settings) -> PoolConfig {
    let default = PoolConfig::default();
    PoolConfig {
        name: settings.text("query").to_owned(),
        active: settings.get("active") as usize,
        bins: settings.get("bins") as usize,
        pacing: match settings.get("batch") {
            0.0 => default.pacing,
            f64::INFINITY => Pacing::AllAtOnce,
            bins => Pacing::Batches(bins as usize),
        },
        rebalances: settings.get("rebalance") > 0.0,
        listen: settings.text("listen").to_owned(),
        token: settings.text("token").to_owned(),
    }
}

/// The number of results and their sum, which each worker gives to worker 0 at the end.
fn summary(results: Numbers, probe: &ProbeHandle<u64>) -> Rc<Cell<(u64, u64)>> {
    let add = |all: (u64, u64), more: (u64, u64)| (all.0 + more.0, all.1.wrapping_add(more.1));
    let parts = results.probe_with(probe).unary_frontier(Pipeline, "Digest", |mut right, _| {
        right.downgrade(&u64::MAX);
        let (mut right, mut part) = (Some(right), (0, 0));
        move |(input, frontier), output| {
            input.for_each(|_, batch| {
                part = batch.iter().map(|result| (1, *result)).fold(part, add)
            });
            right
                .take_if(|_| frontier.is_empty())
                .iter()
                .for_each(|it| output.session(it).give(part));
        }
    });
    let all = Rc::new(Cell::new((0, 0)));
    let shared = Rc::clone(&all);
    parts
        .container::<Vec<_>>()
        .exchange(|_| 0)
        .inspect(move |part| shared.set(add(shared.get(), *part)));
    all
}

impl Feeder<'_> {
    fn feed(&mut self, worker: usize, size: u64) {
        let feeders = self.settings.get("feeders") as u64;
        let own = (self.events + worker as u64..self.events + size).step_by(feeders as usize);
        own.for_each(|event| self.input.send(event));
        self.events += size;
        self.input.advance_to(self.input.time() + 1);
    }

    fn fill(&mut self, worker: &mut Worker) {
        while self.events < self.settings.get("keys") as u64 {
            self.feed(worker.index(), FILL_ROUNDS * self.settings.get("round") as u64);
            worker.step_or_park_while(None, || self.probe.less_than(self.input.time()));
        }
    }

    /// Rounds are fed as they fall due, with at most `ahead` under way; the rest are the backlog.
    fn run(&mut self, worker: &mut Worker) -> Log {
        let [size, ahead, rate, seconds, double, halve, most, rescale] =
            ["round", "ahead", "rate", "seconds", "double", "halve", "rounds", "rescale"]
                .map(|key| self.settings.get(key));
        let due_by = |s: f64| (s + (s.min(halve) - double).max(0.0)) * rate / size;
        let (start, first) = (Instant::now(), *self.input.time());
        let (mut log, mut done, mut next_s, mut is_asked) =
            (Log::default(), 0, 0.0, rescale == 0.0);
        loop {
            let now_s = start.elapsed().as_secs_f64();
            while done < log.rounds.len() && !self.probe.less_equal(&(first + done as u64)) {
                log.rounds[done].1 = now_s;
                done += 1;
            }
            if now_s >= CALM_S && worker.index() == 0 && !std::mem::replace(&mut is_asked, true) {
                self.pool.rescale(rescale as usize);
            }
            log.moved_s = log.moved_s.or((self.pool.orders_done() > 0).then_some(now_s));
            let end_s = log.moved_s.filter(|_| rescale > 0.0).map_or(seconds, |s| s + CALM_S);
            let fed = log.rounds.len();
            if now_s >= end_s || fed as f64 >= most {
                log.rounds.truncate(done);
                return log;
            } else if fed - done >= ahead as usize {
                worker.step_or_park(None);
            } else if next_s <= now_s {
                self.feed(worker.index(), size as u64);
                log.rounds.push((if rate > 0.0 { next_s } else { now_s }, 0.0));
                if rate > 0.0 {
                    next_s +=
                        size / rate / if (double..halve).contains(&next_s) { 2.0 } else { 1.0 };
                }
                let backlog = (due_by(now_s) - fed as f64).max(0.0) * size;
                let share = |records: f64| (records / self.settings.get("feeders")) as u64;
                self.pool.note_input(share(size), (rate > 0.0).then(|| share(backlog)));
            } else {
                worker.step_or_park(Some(Duration::from_secs_f64(next_s - now_s)));
            }
        }
    }
}

pub fn run(worker: &mut Worker, settings: &Settings) {
    let (mut input, probe) = (InputHandleVec::new(), ProbeHandle::new());
    let (pool, all) = worker.dataflow(|scope| {
        let pool = Pool::new(scope, pool_config(settings));
        let results = queries::build(scope.input_from(&mut input), &pool, settings);
        (pool, summary(results, &probe))
    });
    let mut feeder = Feeder { settings, input, probe, pool, events: 0 };
    if worker.index() >= settings.get("feeders") as usize {
        return;
    }
    if settings.get("fill") > 0.0 {
        feeder.fill(worker);
    }
    let first = *feeder.input.time();
    let Log { rounds, moved_s } = feeder.run(worker);
    let fed = feeder.input.time() - first;
    drop(feeder);
    while worker.step_or_park(None) {}
    if worker.index() == 0 {
        let (results, digest) = all.get();
        let moved = moved_s.map(|end_s| [CALM_S, end_s]);
        let outcome = serde_json::json!({
            "fed": fed, "results": results, "digest": format!("{digest:x}"), "moved": moved, "rounds": rounds
        });
        println!("{outcome}");
    }
}
