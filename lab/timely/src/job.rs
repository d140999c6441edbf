//! Input → Parse → Enrich → Count, and Parse → Audit on workers of its own.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::vec::{Filter, Partition};
use timely::dataflow::operators::{
    Concat, ConnectLoop, Enter, Leave, LoopVariable, Operator, Probe,
};
use timely::dataflow::{ProbeHandle, Stream};
use timely::progress::Timestamp;

use crate::settings::Settings;

type Records<'scope, T> = Stream<'scope, T, Vec<u64>>;

/// The worker that the hot key hashes to.
const HOT_WORKER: u64 = 1;
const SLOWDOWN: f64 = 4.0;
/// What a record gains on each way round the loop.
const LAP: u64 = 1 << 48;

pub fn build(input: Records<u64>, settings: &Arc<Settings>, probe: &ProbeHandle<u64>) {
    let scope = input.scope();
    let auditors = settings.get("auditors") as u64;
    let others = scope.peers() as u64 - auditors;
    let parsed = stage(input, "Parse", settings, |record| *record);
    if auditors > 0 {
        stage(parsed.clone(), "Audit", settings, move |record| others + record / 7 % auditors)
            .probe_with(probe);
    }
    let spread = move |record: &u64| record / 3 % others;
    let enriched = match settings.get("loops") as u64 {
        0 => stage(parsed, "Enrich", settings, spread),
        loops => scope.iterative::<u64, _, _>(|inner| {
            let (feedback, again) = inner.loop_variable(1);
            let passed = stage(parsed.enter(inner).concat(again), "Enrich", settings, spread);
            let mut parts = passed.partition(2, move |record| match record / LAP + 1 < loops {
                true => (1, record + LAP),
                false => (0, record % LAP),
            });
            parts.remove(1).connect_loop(feedback);
            parts.remove(0).leave(scope)
        }),
    };
    let hot_percent = (settings.get("hot") * 100.0) as u64;
    let by_key = move |record: &u64| match record * 37 % 100 < hot_percent {
        true => HOT_WORKER,
        false => record / 5 % others,
    };
    stage(enriched, "Count", settings, by_key).filter(|record| record % 2 == 0).probe_with(probe);
}

/// An operator that passes on what it gets, at the cost that the key of its name gives.
fn stage<'scope, T: Timestamp>(
    records: Records<'scope, T>,
    name: &str,
    settings: &Arc<Settings>,
    route: impl FnMut(&u64) -> u64 + 'static,
) -> Records<'scope, T> {
    let (settings, key) = (Arc::clone(settings), name.to_lowercase());
    let worker = records.scope().index() as f64;
    let mut owed_s = 0.0;
    records.unary(Exchange::new(route), name, move |_, _| {
        move |input, output| {
            input.for_each_stamp(|time, batches| {
                let batches: Vec<_> = batches.collect();
                let count: usize = batches.iter().map(|batch| batch.len()).sum();
                let pace = if settings.get("slow") == worker { SLOWDOWN } else { 1.0 };
                let cost_s = count as f64 * settings.get(&key) * pace / 1e6;
                if settings.get("compute") > 0.0 {
                    compute(cost_s);
                } else {
                    wait(&mut owed_s, cost_s);
                }
                let mut session = output.session(&time);
                batches.into_iter().for_each(|batch| session.give_container(batch));
            });
        }
    })
}

/// A fixed amount of arithmetic, which takes about that long.
pub fn compute(cost_s: f64) {
    let step = |state: u64, _| black_box(state.wrapping_mul(0x2545_f491_4f6c_dd1d) ^ state >> 31);
    (0..(cost_s * 4e8) as u64).fold(1, step);
}

/// As for a database's answer. What it oversleeps, up to a point, is taken off the next wait.
pub fn wait(owed_s: &mut f64, cost_s: f64) {
    *owed_s += cost_s;
    if *owed_s > 0.0 {
        let start = Instant::now();
        std::thread::sleep(Duration::from_secs_f64(*owed_s));
        *owed_s = (*owed_s - start.elapsed().as_secs_f64()).max(-1e-3);
    }
}
