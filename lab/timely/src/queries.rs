//! Jobs with keyed state. An event is its number, from which all its fields follow.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use foldhash::{quality::FixedState, HashMap};
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::vec::{Filter, Map};
use timely::dataflow::operators::Operator;
use timely::dataflow::StreamVec;
use timely::ExchangeData;
use weir_timely::{Context, Event, InMemory, Keyed, OnDisk, Pool, Side};

use crate::job::{compute, wait};
use crate::settings::Settings;

/// Events, or the digests of results.
pub type Numbers<'scope> = StreamVec<'scope, u64, u64>;

/// Of Nexmark's every 50 events, one is a person, three are auctions, and the rest bids.
const EPOCH: u64 = 50;
const AUCTIONS: u64 = 3;
/// In rounds.
const WINDOW: u64 = 40;
const SLIDE: u64 = 20;
const HOT_KEYS: usize = 16;
/// Less is not worth a sleep.
const SHORTEST_WAIT_S: f64 = 3e-4;

fn digest(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Takes the `cost` of one event.
fn costly(settings: &Settings) -> impl FnMut() {
    let (cost_s, computes) = (settings.get("cost") / 1e6, settings.get("compute") > 0.0);
    let (mut unpaid_s, mut owed_s) = (0.0, 0.0);
    move || {
        unpaid_s += cost_s;
        if computes {
            compute(cost_s);
        } else if unpaid_s >= SHORTEST_WAIT_S {
            wait(&mut owed_s, std::mem::take(&mut unpaid_s));
        }
    }
}

/// As in Nexmark, all but one in `ratio` pick the hot one of the latest hundred.
fn pick(event: u64, latest: u64, ratio: u64) -> u64 {
    match digest((event, 1)) % ratio {
        0 => latest.saturating_sub(digest((event, 2)) % 1000),
        _ => latest / 100 * 100,
    }
}

fn persons(events: Numbers) -> Numbers {
    events.filter(|event| event % EPOCH == 0).map(|event| event / EPOCH)
}

/// Sellers, and their auctions.
fn auctions(events: Numbers) -> StreamVec<u64, (u64, u64)> {
    let auctions = events.filter(|event| (1..=AUCTIONS).contains(&(event % EPOCH)));
    auctions.map(|event| (pick(event, event / EPOCH, 4), event))
}

/// From round `heat` on, the `hot` part of the words are a few whose bins all start on worker 0.
fn words<'s>(events: Numbers<'s>, pool: &Pool, settings: &Settings) -> Numbers<'s> {
    let [keys, heat, size] = ["keys", "heat", "round"].map(|key| settings.get(key) as u64);
    let (hot_percent, mut pay) = ((settings.get("hot") * 100.0) as u64, costly(settings));
    let all = (0..).map(|number| format!("hot{number}"));
    let hot: Vec<String> =
        all.filter(|word| pool.bin_of(word).is_multiple_of(12)).take(HOT_KEYS).collect();
    let word = move |event: u64| match event >= heat * size && digest(event) % 100 < hot_percent {
        true => hot[event as usize % HOT_KEYS].clone(),
        false => format!("word{}", digest((event, 1)) % keys),
    };
    let words = events.map(move |event| (word(event), ()));
    let mut add = move |time: u64, word: u64, count: &mut u64| {
        pay();
        *count += 1;
        digest((time, word, *count))
    };
    if settings.get("plain") > 0.0 {
        let mut counts = HashMap::default();
        return plain(words, move |time, word| {
            add(time, digest(&word), counts.entry(word).or_default())
        });
    }
    words.keyed(pool, "Count", InMemory::default(), move |cx, count, _| {
        cx.give(add(*cx.time(), digest(cx.key()), count));
    })
}

/// Who sells in three of six states, in one of five categories: a join without a window.
fn q3<'s>(events: Numbers<'s>, pool: &Pool, mut pay: impl FnMut() + 'static) -> Numbers<'s> {
    let persons = persons(events.clone()).filter(|id| digest(id) % 6 < 3).map(|id| (id, ()));
    let auctions = auctions(events).filter(|(_, id)| digest(id) % 5 == 0);
    let join = move |cx: &mut Context<_, _, _>,
                     (is_known, waiting): &mut (bool, Vec<u64>),
                     event| {
        pay();
        match event {
            Event::Record(Side::Right(auction)) => waiting.push(auction),
            _ => *is_known = true,
        }
        if *is_known {
            waiting.drain(..).for_each(|auction| cx.give(digest((cx.time(), cx.key(), auction))));
        }
    };
    persons.keyed_binary(auctions, pool, "Sellers", InMemory::default(), join)
}

/// The auction with the most bids in each sliding window.
fn q5<'s>(events: Numbers<'s>, pool: &Pool, mut pay: impl FnMut() + 'static) -> Numbers<'s> {
    let bids = events.filter(|event| event % EPOCH > AUCTIONS);
    let bids = bids.map(|event| (pick(event, event / EPOCH * AUCTIONS, 2), ()));
    let count = move |cx: &mut Context<u64, u64, _>, counts: &mut BTreeMap<u64, u64>, event| {
        if let Event::Record(()) = event {
            pay();
            let pane = cx.time() / SLIDE;
            for end in (1..=WINDOW / SLIDE).map(|later| (pane + later) * SLIDE - 1) {
                *counts.entry(end).or_default() += 1;
                cx.wake_at(end);
            }
        } else if let Some((end, count)) = counts.pop_first() {
            cx.give((end, (count, *cx.key())));
        }
        if counts.is_empty() {
            cx.forget();
        }
    };
    let counts = bids.keyed(pool, "Bids", InMemory::default(), count);
    counts.keyed(pool, "Hottest", InMemory::default(), |cx, best: &mut (u64, u64), event| {
        if let Event::Record(auction) = event {
            *best = auction.max(*best);
            cx.wake_at(*cx.time());
        } else {
            cx.give(digest((cx.time(), *best)));
            cx.forget();
        }
    })
}

/// Who has joined and opened an auction within one window.
fn q8<'s>(events: Numbers<'s>, pool: &Pool, mut pay: impl FnMut() + 'static) -> Numbers<'s> {
    let join = move |cx: &mut Context<u64, _, _>, (is_new, opened): &mut (bool, u64), event| {
        if let Event::Record(side) = event {
            pay();
            *is_new |= matches!(side, Side::Left(()));
            *opened += u64::from(matches!(side, Side::Right(_)));
            return cx.wake_at((cx.time() / WINDOW + 1) * WINDOW - 1);
        }
        if *is_new && *opened > 0 {
            cx.give(digest((cx.time(), cx.key(), *opened)));
        }
        cx.forget();
    };
    let persons = persons(events.clone()).map(|id| (id, ()));
    persons.keyed_binary(auctions(events), pool, "New sellers", InMemory::default(), join)
}

/// A count, and ballast.
type Tally = (u64, Vec<u64>);

fn add(key: u64, (count, ballast): &mut Tally, words: u64) -> u64 {
    if *count == 0 {
        *ballast = (0..words).map(|word| key ^ word).collect();
    }
    *count += 1;
    key.wrapping_mul(*count) ^ ballast.last().unwrap_or(&0)
}

/// What a program would write without weir: the times in order, and one table in `update`.
fn plain<K: ExchangeData + Hash>(
    keys: StreamVec<u64, (K, ())>,
    mut update: impl FnMut(u64, K) -> u64 + 'static,
) -> Numbers {
    keys.unary_frontier(Exchange::new(|(key, ())| digest(key)), "Count", move |_, _| {
        let mut pending = BTreeMap::new();
        move |(input, frontier), output| {
            input.for_each(|stamp, batch| {
                let Some(time) = stamp.retain_least(0) else { return };
                pending.entry(*time).or_insert((time, Vec::new())).1.push(std::mem::take(batch));
            });
            while let Some(entry) = pending.first_entry().filter(|e| !frontier.less_equal(e.key()))
            {
                let (time, batches) = entry.remove();
                let mut session = output.session(&time);
                for batch in batches {
                    let results = batch.into_iter().map(|(key, ())| update(*time, key));
                    session.give_container(&mut results.collect());
                }
            }
        }
    })
}

/// The first events take the keys in turn, and the later ones at random.
fn count<'s>(events: Numbers<'s>, pool: &Pool, settings: &Settings) -> Numbers<'s> {
    let [keys, words, cache] = ["keys", "words", "cache"].map(|key| settings.get(key) as u64);
    let random = move |event| ((digest(event) >> 32) * keys) >> 32;
    let keys = events.map(move |event| (if event < keys { event } else { random(event) }, ()));
    let logic =
        move |cx: &mut Context<_, u64, _>, tally: &mut _, _| cx.give(add(*cx.key(), tally, words));
    match settings.text("store") {
        _ if settings.get("plain") > 0.0 => {
            let mut tallies = HashMap::default();
            plain(keys, move |_, key| add(key, tallies.entry(key).or_default(), words))
        }
        "" => keys.keyed(pool, "Count", InMemory::default(), logic),
        folder => {
            let store = OnDisk::new(folder, cache as usize).expect("a folder for the state");
            keys.keyed(pool, "Count", store, logic)
        }
    }
}

pub fn build<'s>(events: Numbers<'s>, pool: &Pool, settings: &Settings) -> Numbers<'s> {
    match settings.text("query") {
        "count" => count(events, pool, settings),
        "words" => words(pool.spread(events), pool, settings),
        "q3" => q3(pool.spread(events), pool, costly(settings)),
        "q5" => q5(pool.spread(events), pool, costly(settings)),
        "q8" => q8(pool.spread(events), pool, costly(settings)),
        other => panic!("{other}: no such query"),
    }
}
