//! Whatever moves, and whenever, the output is that of a run without a move, and of a plain loop.
//!
//! WEIR_SEEDS sets the number of cases. A case with two processes starts this program again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use timely::dataflow::operators::vec::{Map, UnorderedInput};
use timely::dataflow::operators::{Concat, Inspect, Probe};
use timely::dataflow::{ProbeHandle, StreamVec};
use timely::worker::Worker;
use timely::{CommunicationConfig, Config, ExchangeData};
use weir_timely::{Event, InMemory, Keyed, Pacing, Pool, PoolConfig, Side, Store};

const WORKERS: usize = 4;
const TIMES: u64 = 60;
/// How far ahead of its worker's frontier a record may be.
const DISORDER: u64 = 4;
const SESSION_GAP: u64 = 5;

/// The operator, the time, the key and a value.
type Row = (u8, u64, u64, u64);

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (mixed ^ mixed >> 29) % bound
    }
}

/// What a worker sends while its frontier is at `now`: times, keys and values.
fn records(seed: u64, worker: usize, now: u64) -> Vec<(u64, u64, u64)> {
    let mut random = Random(seed << 32 | now << 8 | worker as u64);
    let keys = 3 + Random(seed).below(200);
    let count = random.below(8);
    (0..count)
        .map(|_| (now + random.below(DISORDER), random.below(keys), random.below(100)))
        .collect()
}

/// Each key's running sum at the end of each of its times; its sessions' sums; and a join of the
/// two under other keys.
fn expected(seed: u64) -> Vec<Row> {
    let mut sums = BTreeMap::<u64, BTreeMap<u64, u64>>::new();
    for (worker, now) in (0..WORKERS).flat_map(|worker| (0..TIMES).map(move |now| (worker, now))) {
        for (time, key, value) in records(seed, worker, now) {
            *sums.entry(key).or_default().entry(time).or_default() += value;
        }
    }
    let mut rows = Vec::new();
    for (&key, sums) in &sums {
        let (mut total, mut session) = (0, 0);
        for (&time, sum) in sums {
            (total, session) = (total + sum, session + sum);
            rows.push((0, time, key, total));
            if sums.range(time + 1..=time + SESSION_GAP).next().is_none() {
                rows.push((1, time + SESSION_GAP, key, std::mem::take(&mut session)));
            }
        }
    }
    let (totals, sessions): (Vec<Row>, Vec<Row>) = rows.iter().partition(|row| row.0 == 0);
    for (left, right) in totals.iter().flat_map(|left| sessions.iter().map(move |r| (left, r))) {
        if left.3 % 97 == right.3 % 97 {
            rows.push((2, left.1.max(right.1), left.3 % 97, left.2 * 1000 + right.2));
        }
    }
    rows.sort_unstable();
    rows
}

#[cfg(not(feature = "disk"))]
fn store<S: ExchangeData + Default>() -> impl Store<u64, S> {
    InMemory::default()
}

#[cfg(feature = "disk")]
fn store<S: ExchangeData + Default>() -> impl Store<u64, S> {
    weir_timely::OnDisk::new(env!("CARGO_TARGET_TMPDIR"), 1 << 16).unwrap()
}

fn job<'s>(input: StreamVec<'s, u64, (u64, u64)>, pool: &Pool) -> StreamVec<'s, u64, Row> {
    let input = pool.spread(input);
    let totals =
        input.clone().keyed(pool, "Totals", InMemory::default(), |cx, total, event| match event {
            Event::Record(value) => {
                *total += value;
                cx.wake_at(0);
            }
            Event::Timer => cx.give((0, *cx.time(), *cx.key(), *total)),
        });
    let sessions =
        input.keyed(pool, "Sessions", store(), |cx, (sum, end): &mut (u64, u64), event| {
            if let Event::Record(value) = event {
                (*sum, *end) = (*sum + value, cx.time() + SESSION_GAP);
                cx.wake_at(*end);
            } else if end == cx.time() {
                cx.give((1, *end, *cx.key(), *sum));
                cx.forget();
            }
        });
    let by_value = |rows: StreamVec<'s, u64, Row>| rows.map(|row| (row.3 % 97, row.2));
    let (left, right) = (by_value(totals.clone()), by_value(sessions.clone()));
    let joined =
        left.keyed_binary(right, pool, "Join", store(), |cx, seen: &mut [Vec<u64>; 2], event| {
            let (side, key) = match event {
                Event::Record(Side::Left(key)) => (0, key),
                Event::Record(Side::Right(key)) => (1, key),
                Event::Timer => panic!("it has set none"),
            };
            for other in &seen[1 - side] {
                let pair = if side == 0 { key * 1000 + other } else { other * 1000 + key };
                cx.give((2, *cx.time(), *cx.key(), pair));
            }
            seen[side].push(key);
        });
    totals.concat(sessions).concat(joined)
}

/// Returns the rows that came out here.
fn work(worker: &mut Worker, seed: u64, moves: bool) -> Vec<Row> {
    let mut shared = Random(seed);
    let pacings = [
        Pacing::AllAtOnce,
        Pacing::Batches(1),
        Pacing::Batches(5),
        Pacing::Within(Duration::from_millis(1)),
    ];
    // With many, a step has more moves than one of Timely's batches holds.
    let bins = if shared.below(4) == 0 { 4096 } else { 4 + shared.below(29) };
    let config = PoolConfig {
        active: 1 + shared.below(WORKERS as u64) as usize,
        bins: bins as usize,
        pacing: pacings[seed as usize / 2 % 4],
        rebalances: moves,
        ..PoolConfig::default()
    };
    let (rows, probe) = (Rc::new(RefCell::new(Vec::new())), ProbeHandle::new());
    let (pool, (mut input, mut frontier)) = worker.dataflow::<u64, _, _>(|scope| {
        let (pool, (input, stream)) = (Pool::new(scope, config), scope.new_unordered_input());
        let rows = Rc::clone(&rows);
        let keep = move |stamp: &timely::progress::Stamp<u64>, batch: &Vec<Row>| {
            assert!(batch.iter().all(|row| Some(&row.1) == stamp.least()), "out at a wrong time");
            rows.borrow_mut().extend(batch);
        };
        job(stream, &pool)
            .inspect_core(move |event| event.into_iter().for_each(|(s, b)| keep(s, b)))
            .probe_with(&probe);
        (pool, input)
    });
    let mut own = Random(seed << 8 | worker.index() as u64);
    for now in 0..TIMES {
        for (time, key, value) in records(seed, worker.index(), now) {
            input.activate().session(&frontier.delayed(&time)).give((key, value));
        }
        frontier.downgrade(&(now + 1));
        let mut any_worker = || own.below(WORKERS as u64) as usize;
        match (moves, any_worker() + 4 * any_worker() + 16 * any_worker()) {
            (true, 0..2) => pool.rescale(1 + any_worker()),
            (true, 2..5) => pool.place((0..bins as usize).map(|bin| (bin, any_worker()))),
            _ => {}
        }
        let lag = own.below(6);
        worker.step_or_park_while(None, || probe.less_than(&now.saturating_sub(lag)));
    }
    drop(frontier);
    worker.step_or_park_while(None, || !probe.done());
    rows.take()
}

/// Each worker's rows.
fn run(communication: CommunicationConfig, seed: u64, moves: bool) -> Vec<Vec<Row>> {
    let config = Config { communication, worker: Default::default() };
    let workers = timely::execute(config, move |worker| work(worker, seed, moves)).unwrap();
    workers.join().into_iter().map(Result::unwrap).collect()
}

fn run_as_process(process: usize, addresses: &str, seed: u64) -> Vec<Vec<Row>> {
    let addresses = addresses.split(' ').map(str::to_owned).collect();
    let (threads, report, zerocopy) = (WORKERS / 2, false, false);
    run(CommunicationConfig::Cluster { threads, process, addresses, report, zerocopy }, seed, true)
}

fn run_in_two_processes(seed: u64) -> Vec<Vec<Row>> {
    let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let addresses = free.map(|port| port.local_addr().unwrap().to_string()).join(" ");
    let second = Command::new(std::env::current_exe().unwrap())
        .args([&addresses, &seed.to_string()])
        .env("WEIR_SECOND", "")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let second = std::thread::spawn(|| second.wait_with_output().unwrap().stdout);
    let mut rows = run_as_process(0, &addresses, seed);
    let said = String::from_utf8(second.join().unwrap()).unwrap();
    rows.extend(serde_json::from_str::<Vec<Vec<Row>>>(said.lines().last().unwrap()).unwrap());
    rows
}

fn merged(rows: &[Vec<Row>]) -> Vec<Row> {
    let mut rows = rows.concat();
    rows.sort_unstable();
    rows
}

/// Whether some key of that operator has come out on several workers.
fn has_moved(rows: &[Vec<Row>], operator: u8) -> bool {
    let keys = |rows: &[Row]| -> BTreeSet<u64> {
        rows.iter().filter(|row| row.0 == operator).map(|row| row.2).collect()
    };
    rows.iter().map(|rows| keys(rows).len()).sum::<usize>() > keys(&rows.concat()).len()
}

fn main() {
    // The other workers would wait for ever.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::exit(1);
    }));
    if std::env::var_os("WEIR_SECOND").is_some() {
        let arguments: Vec<String> = std::env::args().collect();
        let rows = run_as_process(1, &arguments[1], arguments[2].parse().unwrap());
        return println!("{}", serde_json::json!(rows));
    }
    let seeds = std::env::var("WEIR_SEEDS").map_or(16, |seeds| seeds.parse().unwrap());
    let mut moved = [0; 3];
    for seed in 0..seeds {
        let threads = || CommunicationConfig::Process(WORKERS);
        let still = run(threads(), seed, false);
        assert!(merged(&still) == expected(seed), "seed {seed}: wrong without a move");
        let moving =
            if seed % 2 == 0 { run(threads(), seed, true) } else { run_in_two_processes(seed) };
        assert!(merged(&moving) == merged(&still), "seed {seed}: the moves changed the output");
        (0..3)
            .for_each(|operator| moved[operator] += u64::from(has_moved(&moving, operator as u8)));
    }
    println!("{seeds} cases; each operator's keys changed workers in {moved:?}");
    assert!(moved.iter().all(|cases| *cases >= seeds / 4), "too little has moved");
}
