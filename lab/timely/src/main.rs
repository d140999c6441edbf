//! A Timely job with causes to plant. Worker 0 prints its median throughput and latency as JSON.
//!
//! Usage: weir-lab [TIMELY'S FLAGS] [KEY=VALUE...]

mod elastic;
mod job;
mod queries;
mod settings;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use timely::dataflow::operators::Input;
use timely::dataflow::{InputHandleVec, ProbeHandle};
use timely::logging::{TimelyEventBuilder, TimelyProgressEventBuilder};
use timely::worker::Worker;

use settings::Settings;

/// The part of the run that is not measured.
const WARM_UP: f64 = 0.2;
/// The throughput is the median over slices this many times shorter than the run: a stall is in few.
const SLICES: usize = 7;

/// When a round of records was due, and when it had passed through the job.
struct Round {
    due_s: f64,
    done_s: f64,
}

/// Feeds rounds as they fall due, or as fast as they are taken, with at most `ahead` under way.
fn run(worker: &mut Worker, settings: &Arc<Settings>) -> Vec<Round> {
    let (mut input, probe) = (InputHandleVec::<u64, u64>::new(), ProbeHandle::new());
    worker.dataflow(|scope| job::build(scope.input_from(&mut input), settings, &probe));
    let [size, ahead, rate, seconds] =
        ["round", "ahead", "rate", "seconds"].map(|k| settings.get(k));
    let (polls, naps) = (settings.get("poll") > 0.0, settings.get("nap") > 0.0);
    let (mut under_way, mut rounds) = (VecDeque::new(), Vec::new());
    loop {
        let now_s = settings.start.elapsed().as_secs_f64();
        while !probe.less_equal(&(rounds.len() as u64)) {
            let Some(due_s) = under_way.pop_front() else { break };
            rounds.push(Round { due_s, done_s: now_s });
        }
        let round = *input.time();
        let due_s = if rate > 0.0 { round as f64 * size / rate } else { now_s };
        let until_due = Duration::from_secs_f64((due_s - now_s).max(0.0));
        if now_s >= seconds {
            return rounds;
        } else if under_way.len() >= ahead as usize {
            worker.step_or_park(polls.then_some(Duration::ZERO));
        } else if due_s <= now_s {
            let records = round * size as u64..(round + 1) * size as u64;
            records.skip(worker.index()).step_by(worker.peers()).for_each(|r| input.send(r));
            input.advance_to(round + 1);
            under_way.push_back(due_s);
        } else if naps {
            std::thread::sleep(until_due);
        } else {
            worker.step_or_park(Some(if polls { Duration::ZERO } else { until_due }));
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn report(rounds: &[Round], settings: &Settings) {
    let rounds =
        &rounds[rounds.partition_point(|r| r.done_s < WARM_UP * settings.get("seconds"))..];
    let records = settings.get("round");
    if rounds.len() < 2 {
        // A panic would leave the other workers waiting for this one.
        eprintln!("too few rounds were done");
        std::process::exit(1);
    }
    // The rounds that are under way together tend to end together.
    let length = rounds.len().div_ceil(SLICES).next_multiple_of(settings.get("ahead") as usize);
    let length = length.min(rounds.len() - 1);
    let slices = || rounds.windows(length + 1);
    let throughput =
        median(slices().map(|s| length as f64 * records / (s[length].done_s - s[0].done_s)));
    // Rounds stay late for long after a stall, and none is ever early, so the best part counts.
    let latency_s = slices()
        .step_by(length)
        .map(|slice| median(slice.iter().map(|round| round.done_s - round.due_s)))
        .fold(f64::INFINITY, f64::min);
    println!(r#"{{"throughput":{throughput:.1},"latency_s":{latency_s:.6}}}"#);
}

fn main() -> Result<(), String> {
    let (keys, flags): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|a| a.contains('='));
    let settings = Arc::new(Settings::parse(&keys)?);
    let workers = timely::execute_from_args(flags.into_iter(), move |worker| {
        let tracer = weir_timely::Tracer::new(settings.text("trace")).timestamp::<u64>();
        tracer.disk_bytes(settings.get("disk") as u64).attach(worker);
        if let (Some(mut logs), true) = (worker.log_register(), settings.get("log") > 0.0) {
            logs.insert::<TimelyEventBuilder, _>("timely", |_, _| {});
            if settings.get("log") > 1.0 {
                logs.insert::<TimelyProgressEventBuilder<u64>, _>("timely/progress/u64", |_, _| {});
            }
        }
        if !settings.text("query").is_empty() {
            return elastic::run(worker, &settings);
        }
        let rounds = run(worker, &settings);
        if worker.index() == 0 {
            report(&rounds, &settings);
        }
    })?;
    workers.join().into_iter().collect()
}
