//! A worker's part in its pool: it answers surveys, and passes messages to and from the coordinator.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use timely::communication::{Pull, Push};
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use timely::dataflow::Scope;
use timely::progress::Timestamp;
use timely::scheduling::Activator;
use timely::worker::Worker;
use timely::{Bincode, ExchangeData};

use super::coordinator::Coordinator;
use super::router::Announcer;
use super::{idle, CacheCounters, PoolConfig};
use crate::clock::process_cpu_time;

/// Between the instances of an operator, without timestamps. A message schedules its receiver.
pub struct Channel<M> {
    pushers: Vec<Box<dyn Push<Bincode<M>>>>,
    puller: Box<dyn Pull<Bincode<M>>>,
}

impl<M: ExchangeData> Channel<M> {
    pub fn new(worker: &Worker, address: Rc<[usize]>) -> Self {
        let (pushers, puller) = worker.allocate(worker.new_identifier(), address);
        Self { pushers, puller }
    }

    pub fn send(&mut self, to: usize, message: M) {
        self.pushers[to].send(message.into());
        self.pushers[to].done();
    }

    pub fn receive(&mut self) -> Option<M> {
        self.puller.recv().map(|message| message.payload)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    Rescale(usize),
    /// Bins, and their new owners.
    Place(Vec<(usize, usize)>),
}

#[derive(Serialize, Deserialize)]
pub enum ToCoordinator {
    Order(Order),
    Report(Report),
    /// The worker has all its bins of this step, which held it up for so long.
    Arrived(Duration),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ToMember {
    Survey { wants_sizes: bool },
    News { active: usize, orders_done: u64 },
}

/// All but the operators' figures count from the start.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub age_s: f64,
    pub idle_s: Option<f64>,
    /// Of its process, for each core.
    pub cpu_s: f64,
    /// Records, and the backlog.
    pub input: Option<(u64, Option<u64>)>,
    pub operators: Vec<OperatorReport>,
}

/// Since the last survey. The lists leave out the bins that have nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OperatorReport {
    pub events: u64,
    pub loads_s: Vec<(usize, f64)>,
    pub sizes: Vec<(usize, u64)>,
    pub cache: Option<CacheCounters>,
}

pub trait Surveyed {
    fn survey(&mut self, wants_sizes: bool) -> OperatorReport;
}

pub struct KeyedOperator {
    pub name: String,
    pub announcer: Rc<Announcer>,
    /// Gone once the operator has ended.
    bins: Weak<RefCell<dyn Surveyed>>,
}

pub struct Member {
    pub bins: usize,
    pub active: Cell<usize>,
    pub orders_done: Cell<u64>,
    pub input: Cell<Option<(u64, Option<u64>)>>,
    pub operators: RefCell<Vec<KeyedOperator>>,
    worker: usize,
    start: Instant,
    cores: f64,
    upward: RefCell<Channel<(usize, ToCoordinator)>>,
    activator: Activator,
}

/// An operator's hold on the pool, which ends with the last of them.
pub struct Seat(Rc<Member>);

impl Seat {
    pub fn member(&self) -> &Member {
        &self.0
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.0.activator.activate();
    }
}

impl Member {
    pub fn enrol(
        self: &Rc<Self>,
        name: &str,
        bins: Weak<RefCell<impl Surveyed + 'static>>,
        announcer: Rc<Announcer>,
    ) -> Seat {
        self.operators.borrow_mut().push(KeyedOperator { name: name.to_owned(), announcer, bins });
        Seat(Rc::clone(self))
    }

    pub fn order(&self, order: Order) {
        self.tell(ToCoordinator::Order(order));
    }

    pub fn confirm(&self, cost: Duration) {
        self.tell(ToCoordinator::Arrived(cost));
    }

    fn tell(&self, message: ToCoordinator) {
        self.upward.borrow_mut().send(0, (self.worker, message));
    }

    fn hear(&self, message: ToMember) {
        match message {
            ToMember::Survey { wants_sizes } => {
                self.tell(ToCoordinator::Report(self.report(wants_sizes)));
            }
            ToMember::News { active, orders_done } => {
                self.active.set(active);
                self.orders_done.set(orders_done);
            }
        }
    }

    fn report(&self, wants_sizes: bool) -> Report {
        let survey = |operator: &KeyedOperator| {
            operator.bins.upgrade().map(|bins| bins.borrow_mut().survey(wants_sizes))
        };
        Report {
            age_s: self.start.elapsed().as_secs_f64(),
            idle_s: idle::so_far().map(|idle| idle.as_secs_f64()),
            cpu_s: process_cpu_time().unwrap_or(0) as f64 / 1e9 / self.cores,
            input: self.input.get(),
            operators: self
                .operators
                .borrow()
                .iter()
                .map(|o| survey(o).unwrap_or_default())
                .collect(),
        }
    }
}

/// Adds the operator that runs the member, and on worker 0 the coordinator.
pub fn join<T: Timestamp>(scope: Scope<T>, config: PoolConfig) -> Rc<Member> {
    let builder = OperatorBuilder::new("Pool".to_owned(), scope);
    let (worker, address) = (scope.worker(), builder.operator_info().address);
    let member = Rc::new(Member {
        bins: config.bins,
        active: Cell::new(config.active),
        orders_done: Cell::new(0),
        input: Cell::new(None),
        operators: RefCell::default(),
        worker: worker.index(),
        start: Instant::now(),
        cores: std::thread::available_parallelism().map_or(1.0, |cores| cores.get() as f64),
        upward: RefCell::new(Channel::new(worker, Rc::clone(&address))),
        activator: worker.activator_for(Rc::clone(&address)),
    });
    let mut downward = Channel::new(worker, Rc::clone(&address));
    let mut coordinator = (worker.index() == 0).then(|| {
        let waker = worker.sync_activator_for(address.to_vec());
        Coordinator::new(config, worker.peers(), waker, worker.activator_for(address))
    });
    let (shared, peers, mut unwatched) = (Rc::clone(&member), worker.peers(), Some(worker.clone()));
    builder.build_reschedule(move |_| {
        move |_| {
            unwatched.take().iter().for_each(idle::watch);
            while let Some(message) = downward.receive() {
                member.hear(message);
            }
            if let Some(coordinator) = &mut coordinator {
                let heard = std::iter::from_fn(|| member.upward.borrow_mut().receive());
                for message in coordinator.run(heard, &member.operators.borrow()) {
                    (0..peers).for_each(|to| downward.send(to, message));
                }
            }
            member.operators.borrow().iter().any(|operator| operator.bins.strong_count() > 0)
        }
    });
    shared
}
