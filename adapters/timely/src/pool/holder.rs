//! The second half of a keyed operator: it keeps the bins, and works through the times in order.
//!
//! At each time it applies the records, fires the timers, and then hands over the bins that move.
//! These travel outside Timely's progress tracking. Their receiver has heard of them, and holds its
//! output at that time until they are there.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::hash::Hash;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use timely::dataflow::channels::pact::{Exchange, Pipeline};
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::{Capability, InputCapability};
use timely::dataflow::StreamVec;
use timely::order::TotalOrder;
use timely::progress::operate::FrontierInterest;
use timely::progress::Timestamp;
use timely::ExchangeData;

use super::bins::Bins;
use super::member::{Channel, Member};
use super::router::{earliest, Routed};
use super::{Context, Event, Move, Store};

/// After this, the other operators get a turn before the next time is begun.
const LONGEST_TURN: Duration = Duration::from_millis(2);
/// How often a receiver looks for its bins, to learn how long they are on the wire.
const POLL: Duration = Duration::from_micros(250);

#[derive(Serialize, Deserialize)]
enum Transfer<P, T, K> {
    Begin,
    Bin {
        bin: usize,
        parcel: P,
        timers: Vec<(T, K)>,
    },
    /// With the time that sending took.
    End(Duration),
}

/// The bins that a worker waits for.
#[derive(Default)]
struct Arrival {
    senders: usize,
    begun: Option<Instant>,
    /// Until the last bin was there. Time that this worker gave to other work is left out.
    transit: Duration,
    unpacking: Duration,
}

/// Carries bins to and from the other workers.
struct Courier<P, T, K> {
    worker: usize,
    channel: Channel<Transfer<P, T, K>>,
    /// In the order of their times; only those that concern this worker.
    steps: VecDeque<(T, Vec<Move>)>,
    /// For the first step, once this worker has sent its part.
    arrival: Option<Arrival>,
}

impl<P: ExchangeData, T: Timestamp, K: ExchangeData + Hash + Eq> Courier<P, T, K> {
    /// False while bins that move at `time` are still to come.
    fn exchange<S>(
        &mut self,
        time: &T,
        bins: &mut Bins<T, K, S, impl Store<K, S, Parcel = P>>,
        member: &Member,
    ) -> bool {
        while self.steps.front().is_some_and(|(at, _)| at == time) {
            let mut arrival = self.arrival.take().unwrap_or_else(|| self.send(bins));
            if arrival.senders > 0 {
                self.receive(&mut arrival, bins);
                if arrival.senders > 0 {
                    self.arrival = Some(arrival);
                    return false;
                }
                member.confirm(arrival.transit + arrival.unpacking);
            }
            self.steps.pop_front();
        }
        true
    }

    fn send<S>(&mut self, bins: &mut Bins<T, K, S, impl Store<K, S, Parcel = P>>) -> Arrival {
        let moves = &self.steps[0].1;
        let leaving = || moves.iter().filter(|one| one.from == self.worker);
        for to in leaving().map(|one| one.to).collect::<BTreeSet<_>>() {
            let start = Instant::now();
            self.channel.send(to, Transfer::Begin);
            for &Move { bin, .. } in leaving().filter(|one| one.to == to) {
                let (parcel, timers) = (bins.store.take(bin), bins.timers.take(bin));
                self.channel.send(to, Transfer::Bin { bin, parcel, timers });
            }
            self.channel.send(to, Transfer::End(start.elapsed()));
        }
        let senders = moves.iter().filter(|one| one.to == self.worker).map(|one| one.from);
        Arrival { senders: senders.collect::<BTreeSet<_>>().len(), ..Arrival::default() }
    }

    /// No later step is announced until this one is confirmed, so all that comes belongs to it.
    fn receive<S>(
        &mut self,
        arrival: &mut Arrival,
        bins: &mut Bins<T, K, S, impl Store<K, S, Parcel = P>>,
    ) {
        let start = Instant::now();
        while let Some(transfer) = self.channel.receive() {
            match transfer {
                Transfer::Begin => arrival.begun = arrival.begun.or(Some(start)),
                Transfer::Bin { bin, parcel, timers } => {
                    bins.store.put(bin, parcel);
                    timers.into_iter().for_each(|(time, key)| bins.timers.add(bin, time, key));
                }
                Transfer::End(sending) => {
                    arrival.senders -= 1;
                    arrival.transit = arrival.transit.max(sending);
                }
            }
        }
        if let (Some(begun), true) = (arrival.begun, arrival.senders > 0) {
            arrival.transit =
                arrival.transit.max((start - begun).saturating_sub(arrival.unpacking));
        }
        arrival.unpacking += start.elapsed();
    }
}

/// Keeps the right to emit from the earliest time that there is work for. Returns the stamp's time.
fn retain<T: Timestamp + TotalOrder>(
    right: &mut Option<Capability<T>>,
    stamp: &InputCapability<T>,
) -> Option<T> {
    let time = stamp.least()?;
    if right.as_ref().is_none_or(|right| time < right.time()) {
        *right = stamp.retain_least(0);
    }
    Some(time.clone())
}

pub fn build<'scope, T, K, V, S: 'static, O: 'static>(
    Routed { records, moves, route, announcer }: Routed<'scope, T, (K, V)>,
    member: &Rc<Member>,
    name: &str,
    store: impl Store<K, S>,
    mut logic: impl FnMut(&mut Context<T, K, O>, &mut S, Event<V>) + 'static,
) -> StreamVec<'scope, T, O>
where
    T: Timestamp + TotalOrder,
    K: ExchangeData + Hash + Eq,
    V: ExchangeData,
{
    let (scope, worker) = (records.scope(), records.scope().index());
    let mut builder = OperatorBuilder::new(name.to_owned(), scope);
    let by_owner = Exchange::new(move |_: &(K, V)| route.next_owner());
    let mut input = builder.new_input(records, by_owner);
    let mut moves_in = builder.new_input(moves, Pipeline);
    (0..2).for_each(|input| builder.set_notify_for(input, FrontierInterest::IfCapability));
    let (mut output, stream) = builder.new_output::<Vec<O>>();
    let address = builder.operator_info().address;
    let holder = scope.activator_for(Rc::clone(&address));
    let channel = Channel::new(scope.worker(), address);
    let mut courier = Courier { worker, channel, steps: VecDeque::new(), arrival: None };

    let bins = Rc::new(RefCell::new(Bins::new(store, member.bins)));
    let seat = member.enrol(name, Rc::<RefCell<_>>::downgrade(&bins), announcer);
    let (mut right, mut pending) = (None, BTreeMap::<T, Vec<Vec<(K, V)>>>::new());
    let mut results = Vec::new();
    builder.build(move |_| {
        move |frontiers| {
            let (start, bins) = (Instant::now(), &mut *bins.borrow_mut());
            input.for_each(|stamp, batch| {
                let Some(time) = retain(&mut right, &stamp) else { return };
                pending.entry(time).or_default().push(std::mem::take(batch));
            });
            moves_in.for_each(|stamp, steps| {
                let Some(time) = retain(&mut right, &stamp) else { return };
                for mut moves in steps.drain(..) {
                    moves.retain(|one| one.from == worker || one.to == worker);
                    courier.steps.push_back((time.clone(), moves));
                }
            });
            let (known_until, mut has_worked) = (earliest(&frontiers[1]), false);
            while let Some(capability) = &mut right {
                let step = courier.steps.front().map(|(time, _)| time);
                let next = pending.keys().next().into_iter().chain(bins.timers.next()).chain(step);
                let Some(time) = next.min().cloned() else { return right = None };
                capability.downgrade(&time);
                if frontiers[0].less_equal(&time) || known_until.as_ref().is_some_and(|t| *t < time)
                {
                    return;
                }
                if std::mem::replace(&mut has_worked, true) && start.elapsed() > LONGEST_TURN {
                    return holder.activate();
                }
                let mut output = output.activate();
                let mut emit = |results: &mut Vec<O>| {
                    output.give(capability, results);
                    results.clear();
                };
                for batch in pending.remove(&time).into_iter().flatten() {
                    bins.apply(&time, batch, Event::Record, &mut results, &mut logic);
                    emit(&mut results);
                }
                while let Some(keys) = bins.timers.pop(&time) {
                    let batch = keys.into_iter().map(|key| (key, ())).collect();
                    bins.apply(&time, batch, |()| Event::Timer, &mut results, &mut logic);
                }
                emit(&mut results);
                if !courier.exchange(&time, bins, seat.member()) {
                    if courier.arrival.as_ref().is_some_and(|arrival| arrival.begun.is_some()) {
                        holder.activate_after(POLL);
                    }
                    return;
                }
            }
        }
    });
    stream
}
