//! The first half of a keyed operator: it sends each record to the owner of its bin.
//!
//! Worker 0's router announces moves, at the frontier of its input. A move at a time applies to
//! the records *after* that time. So a record can leave as soon as the announcements have reached
//! its own time, and at rest those at the frontier never wait.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::rc::Rc;

use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::operators::vec::Broadcast;
use timely::dataflow::operators::{Capability, ConnectLoop, Feedback};
use timely::dataflow::StreamVec;
use timely::order::TotalOrder;
use timely::progress::frontier::MutableAntichain;
use timely::progress::Timestamp;
use timely::scheduling::Activator;

use super::member::Member;
use super::placement::first_owners;
use super::{bin_of, Move};

/// Each bin's owner.
type Owners = Rc<[u32]>;

/// The coordinator's hold on worker 0's router.
pub struct Announcer {
    /// None once the input has ended, when nothing can move any more.
    moves: RefCell<Option<Vec<Move>>>,
    router: Activator,
}

impl Announcer {
    /// False if the input has ended.
    pub fn announce(&self, moves: &[Move]) -> bool {
        self.router.activate();
        self.moves.borrow_mut().as_mut().map(|waiting| waiting.extend(moves)).is_some()
    }
}

pub struct Routed<'scope, T: Timestamp, D> {
    pub records: StreamVec<'scope, T, D>,
    /// A step is one record, since Timely may cut a batch in two.
    pub moves: StreamVec<'scope, T, Vec<Move>>,
    pub route: Route,
    pub announcer: Rc<Announcer>,
}

/// The destinations of the batch that is being sent, the last first. Timely partitions a batch in
/// order, within the call that gives it, so the router need not copy the records to add them.
#[derive(Clone, Default)]
pub struct Route(Rc<RefCell<Vec<u32>>>);

impl Route {
    fn set<K: Hash, V>(&self, batch: &[(K, V)], owners: &[u32]) {
        let mut route = self.0.borrow_mut();
        route.clear();
        route.extend(batch.iter().rev().map(|(key, _)| owners[bin_of(key, owners.len())]));
    }

    #[inline]
    pub fn next_owner(&self) -> u64 {
        self.0.borrow_mut().pop().expect("Timely partitions a batch as it is given").into()
    }
}

/// The owners at each time that may still come.
struct History<T> {
    first: Owners,
    /// The owners after a time, in the order of the times.
    later: VecDeque<(T, Owners)>,
}

impl<T: Ord> History<T> {
    fn add(&mut self, after: T, moves: &[Move]) {
        let mut owners = self.later.back().map_or(&self.first, |(_, owners)| owners).to_vec();
        moves.iter().for_each(|one| owners[one.bin] = one.to as u32);
        self.later.push_back((after, owners.into()));
    }

    fn at(&self, time: &T) -> Owners {
        let latest = self.later.iter().rfind(|(after, _)| after < time);
        Rc::clone(latest.map_or(&self.first, |(_, owners)| owners))
    }

    fn forget_before(&mut self, time: &T) {
        while self.later.front().is_some_and(|(after, _)| after < time) {
            self.later.pop_front().into_iter().for_each(|(_, owners)| self.first = owners);
        }
    }
}

/// None if it is empty.
pub fn earliest<T: Timestamp>(frontier: &MutableAntichain<T>) -> Option<T> {
    frontier.frontier().first().cloned()
}

pub fn build<'scope, T: Timestamp + TotalOrder, K: Hash + 'static, V: 'static>(
    records: StreamVec<'scope, T, (K, V)>,
    member: &Member,
    name: &str,
) -> Routed<'scope, T, (K, V)> {
    let scope = records.scope();
    let (announced, moves) = scope.feedback::<Vec<Vec<Move>>>(Default::default());
    let moves = moves.broadcast();
    let mut builder = OperatorBuilder::new(format!("{name} (route)"), scope);
    let mut input = builder.new_input(records, Pipeline);
    let (mut output, records) = builder.new_output::<Vec<(K, V)>>();
    // These two connect to nothing, so that Timely sees no cycle.
    let mut moves_in = builder.new_input_connection(moves.clone(), Pipeline, []);
    let (mut moves_out, announcements) = builder.new_output_connection::<Vec<Vec<Move>>, _>([]);
    let router = scope.activator_for(builder.operator_info().address);
    let announcer = Rc::new(Announcer { moves: RefCell::new(Some(Vec::new())), router });
    let first: Owners = first_owners(member.bins, member.active.get()).map(|w| w as u32).collect();
    let route = Route::default();
    let routed = Routed { records, moves, route: route.clone(), announcer: Rc::clone(&announcer) };

    let mut history = History { first, later: VecDeque::new() };
    let mut held = BTreeMap::<T, (Capability<T>, Vec<Vec<(K, V)>>)>::new();
    let is_first = scope.index() == 0;
    builder.build(move |mut capabilities| {
        let mut right_to_announce = capabilities.pop().filter(|_| is_first);
        move |frontiers| {
            let (frontier, known_until) = (earliest(&frontiers[0]), earliest(&frontiers[1]));
            let is_known = |time: &T| known_until.as_ref().is_none_or(|until| time <= until);
            moves_in.for_each(|stamp, steps| {
                let Some(time) = stamp.least() else { return };
                steps.iter().for_each(|moves| history.add(time.clone(), moves));
            });
            input.for_each(|stamp, batch| {
                let Some(time) = stamp.least() else { return };
                let (_, batches) = held
                    .entry(time.clone())
                    .or_insert_with(|| (stamp.delayed(time, 0), Vec::new()));
                batches.push(std::mem::take(batch));
            });
            while let Some(entry) = held.first_entry().filter(|entry| is_known(entry.key())) {
                let (time, batches) = entry.remove();
                let (owners, mut output) = (history.at(&time), output.activate());
                for mut batch in batches {
                    route.set(&batch, &owners);
                    output.give(&time, &mut batch);
                }
            }
            let oldest = held.keys().next().into_iter().chain(&frontier).min();
            oldest.into_iter().for_each(|time| history.forget_before(time));

            let mut waiting = announcer.moves.borrow_mut();
            if let (Some(right), Some(moves)) = (&right_to_announce, waiting.as_mut()) {
                if !moves.is_empty() {
                    moves_out.activate().give(right, &mut vec![std::mem::take(moves)]);
                }
            }
            match (&mut right_to_announce, &frontier) {
                (Some(right), Some(frontier)) => right.downgrade(frontier),
                _ => (right_to_announce, *waiting) = (None, None),
            }
        }
    });
    announcements.connect_loop(announced);
    routed
}
