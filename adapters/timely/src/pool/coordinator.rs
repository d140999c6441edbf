//! Decides and carries out all moves, on worker 0. It needs no weir to finish one.

use std::collections::VecDeque;
use std::time::{Duration, Instant, SystemTime};

use timely::scheduling::{Activator, SyncActivator};

use super::control::Control;
use super::member::{KeyedOperator, Order, Report, ToCoordinator, ToMember};
use super::pacing::Steps;
use super::placement::{first_owners, learn, moves_to, peak_load, plan, Bin};
use super::status::{Status, Tally};
use super::{Pacing, PoolConfig};
use crate::warn;

const SURVEY_PERIOD: Duration = Duration::from_millis(500);
/// After so long, a measured load counts 1/e as much.
const MEMORY_S: f64 = 2.0;
/// Bins move by themselves if a worker is this busy, and would be spared this part of its time,
/// in so many surveys in a row.
const BUSY: f64 = 0.5;
const WORTHWHILE: f64 = 0.1;
const SURVEYS_IN_A_ROW: u32 = 3;
/// The counters start again after a rebalancing, but not so often that weir never has a window.
const SHORTEST_TALLY: Duration = Duration::from_secs(600);
/// The longest pause after a step, as a multiple of its cost.
const LONGEST_PAUSE: f64 = 4.0;

/// An order or a rebalancing that is being carried out.
struct Migration {
    /// None for a rebalancing.
    order: Option<Order>,
    /// None until the bins' sizes have been surveyed.
    plans: Option<VecDeque<Steps>>,
    /// For each second of a step, the job needs so many to catch up.
    pause: f64,
    next_step: Instant,
}

struct Survey {
    reports: Vec<Option<Report>>,
    wants_sizes: bool,
}

pub struct Coordinator {
    config: PoolConfig,
    control: Option<Control>,
    activator: Activator,
    alarm: Instant,
    status: Status,
    tally: Tally,
    /// Of each operator. A load is a part of a worker's time.
    bins: Vec<Vec<Bin>>,
    orders: VecDeque<Order>,
    orders_done: u64,
    migration: Option<Migration>,
    survey: Option<Survey>,
    surveyed: Instant,
    skewed_surveys: u32,
    rebalanced: Option<Instant>,
    outbox: Vec<ToMember>,
}

impl Coordinator {
    pub fn new(
        config: PoolConfig,
        pool: usize,
        waker: SyncActivator,
        activator: Activator,
    ) -> Self {
        let status = Status {
            weir_timely: 1,
            name: config.name.clone(),
            started_s: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            bins: config.bins,
            pool,
            active: config.active,
            asked: config.active,
            ..Status::default()
        };
        let listen = || {
            let control = Control::listen(&config.listen, &config.token, status.clone(), waker);
            control.map_err(|why| {
                warn(&format!("{}: {why}; weir cannot reach the job", config.listen))
            })
        };
        Self {
            control: (!config.listen.is_empty()).then(listen).and_then(Result::ok),
            config,
            activator,
            alarm: Instant::now(),
            status,
            tally: Tally::default(),
            bins: Vec::new(),
            orders: VecDeque::new(),
            orders_done: 0,
            migration: None,
            survey: None,
            surveyed: Instant::now(),
            skewed_surveys: 0,
            rebalanced: None,
            outbox: Vec::new(),
        }
    }

    /// Returns what all workers must be told.
    pub fn run(
        &mut self,
        heard: impl Iterator<Item = (usize, ToCoordinator)>,
        operators: &[KeyedOperator],
    ) -> Vec<ToMember> {
        for operator in &operators[self.bins.len()..] {
            let owners = first_owners(self.config.bins, self.config.active);
            self.bins.push(owners.map(|owner| Bin { owner, ..Bin::default() }).collect());
            self.status.operators.push(operator.name.clone());
        }
        heard.for_each(|(worker, message)| self.hear(worker, message));
        if let Some(active) = self.control.as_ref().and_then(Control::take_order) {
            self.accept(Order::Rescale(active));
        }
        self.advance(operators);
        if self.migration.is_none() {
            self.orders.pop_front().into_iter().for_each(|order| self.begin(Some(order)));
        }
        let wants_sizes = self.migration.as_ref().is_some_and(|it| it.plans.is_none());
        if self.survey.is_none() && (wants_sizes || self.surveyed.elapsed() >= SURVEY_PERIOD) {
            self.survey = Some(Survey { reports: vec![None; self.status.pool], wants_sizes });
            self.outbox.push(ToMember::Survey { wants_sizes });
        } else if self.survey.is_none() {
            self.wake_at(self.surveyed + SURVEY_PERIOD);
        }
        self.control.iter().for_each(|control| control.publish(&self.status));
        std::mem::take(&mut self.outbox)
    }

    /// Each call of `activate_after` wakes it once, so one alarm that is early enough will do.
    fn wake_at(&mut self, time: Instant) {
        let now = Instant::now();
        if self.alarm <= now || time < self.alarm {
            self.activator.activate_after(time.saturating_duration_since(now));
            self.alarm = time;
        }
    }

    fn hear(&mut self, worker: usize, message: ToCoordinator) {
        match message {
            ToCoordinator::Order(order) => self.accept(order),
            ToCoordinator::Report(report) => {
                self.survey.iter_mut().for_each(|it| it.reports[worker] = Some(report.clone()));
                if let Some(survey) =
                    self.survey.take_if(|it| it.reports.iter().all(Option::is_some))
                {
                    self.learn(survey.reports.into_iter().flatten().collect());
                    self.consider(survey.wants_sizes);
                }
            }
            ToCoordinator::Arrived(cost) => {
                let Some(migration) = &mut self.migration else { return };
                let Some(steps) = migration.plans.as_mut().and_then(VecDeque::front_mut) else {
                    return;
                };
                steps.confirm(worker, cost, self.config.pacing);
                migration.next_step = Instant::now() + steps.cost.mul_f64(migration.pause);
            }
        }
    }

    fn accept(&mut self, mut order: Order) {
        if let Order::Rescale(active) = &mut order {
            *active = (*active).clamp(1, self.status.pool);
            (self.status.asked, self.status.is_rescaling) = (*active, true);
        }
        self.orders.push_back(order);
    }

    fn learn(&mut self, reports: Vec<Report>) {
        let span_s = std::mem::replace(&mut self.surveyed, Instant::now()).elapsed().as_secs_f64();
        let kept = (-span_s / MEMORY_S).exp();
        for (operator, bins) in self.bins.iter_mut().enumerate() {
            let mut loads = vec![0.0; bins.len()];
            for report in reports.iter().map(|report| &report.operators[operator]) {
                for (bin, load_s) in &report.loads_s {
                    loads[*bin] += load_s / span_s.max(f64::MIN_POSITIVE);
                }
                report.sizes.iter().for_each(|(bin, bytes)| bins[*bin].bytes = *bytes);
            }
            learn(bins, &loads, kept);
        }
        self.tally.add(reports);
        self.status.counters = self.tally.of_active(self.status.active);
        self.status.is_rescaling = self.is_rescaling();
    }

    /// Whether the counters are about to start again. A skew that a rebalancing is curing must not
    /// pass for a lack of workers.
    fn is_rescaling(&self) -> bool {
        let under_way = self.migration.iter().filter_map(|migration| migration.order.as_ref());
        let rebalances = self.migration.as_ref().is_some_and(|it| it.order.is_none());
        under_way.chain(&self.orders).any(|order| matches!(order, Order::Rescale(_)))
            || (rebalances && self.may_reset_tally())
    }

    fn may_reset_tally(&self) -> bool {
        self.rebalanced.is_none_or(|time| time.elapsed() > SHORTEST_TALLY)
    }

    /// After a survey.
    fn consider(&mut self, has_sizes: bool) {
        match self.migration.take() {
            Some(Migration { order, plans: None, pause, next_step }) if has_sizes => {
                let plan = |operator| Steps::new(operator, self.plan(operator, order.as_ref()));
                let plans = Some((0..self.bins.len()).map(plan).collect());
                self.migration = Some(Migration { order, plans, pause, next_step });
            }
            Some(migration) => self.migration = Some(migration),
            None => {
                let is_skewed = self.config.rebalances
                    && self.tally.peak_busy.is_none_or(|busy| busy >= BUSY)
                    && (0..self.bins.len()).any(|operator| !self.plan(operator, None).is_empty());
                self.skewed_surveys = if is_skewed { self.skewed_surveys + 1 } else { 0 };
                if self.skewed_surveys >= SURVEYS_IN_A_ROW && self.orders.is_empty() {
                    self.begin(None);
                }
            }
        }
    }

    fn plan(&self, operator: usize, order: Option<&Order>) -> Vec<super::Move> {
        let (bins, Status { pool, active, .. }) = (&self.bins[operator], &self.status);
        match order {
            Some(Order::Rescale(active)) => plan(bins, *active),
            Some(Order::Place(pairs)) => {
                let mut owners: Vec<usize> = bins.iter().map(|bin| bin.owner).collect();
                let pairs = pairs.iter().filter(|(bin, worker)| *bin < bins.len() && worker < pool);
                pairs.for_each(|(bin, worker)| owners[*bin] = *worker);
                moves_to(bins, &owners)
            }
            None => {
                let (peak, total) = (peak_load(bins, &[], *pool), bins.iter().map(|bin| bin.load));
                let may_gain = peak - total.sum::<f64>() / *active as f64 >= WORTHWHILE;
                let moves = may_gain.then(|| plan(bins, *active));
                moves
                    .filter(|it| peak - peak_load(bins, it, *pool) >= WORTHWHILE)
                    .unwrap_or_default()
            }
        }
    }

    fn begin(&mut self, order: Option<Order>) {
        if let Some(Order::Rescale(active)) = order {
            self.outbox.push(ToMember::News { active, orders_done: self.orders_done });
        }
        let busy = self.tally.peak_busy.unwrap_or(0.0).min(0.99);
        let pause = match self.config.pacing {
            Pacing::Within(_) => (busy / (1.0 - busy)).clamp(1.0, LONGEST_PAUSE),
            _ => 0.0,
        };
        self.skewed_surveys = 0;
        self.bins.iter_mut().flatten().for_each(|bin| bin.bytes = 0);
        self.migration = Some(Migration { order, plans: None, pause, next_step: Instant::now() });
    }

    /// Announces the next step, once the last has arrived and the job has caught up.
    fn advance(&mut self, operators: &[KeyedOperator]) {
        let Some(Migration { plans: Some(plans), next_step, .. }) = &mut self.migration else {
            return;
        };
        while let Some(steps) = plans.front_mut() {
            if steps.is_under_way() {
                return;
            }
            if steps.bins_left() > 0 && Instant::now() < *next_step {
                let time = *next_step;
                return self.wake_at(time);
            }
            let bins = &mut self.bins[steps.operator];
            let step = steps.next(self.config.pacing, bins);
            if step.is_empty() || !operators[steps.operator].announcer.announce(&step) {
                if steps.has_missed_the_bound() {
                    let bytes = bins.iter().map(|bin| bin.bytes).sum::<u64>() / bins.len() as u64;
                    warn(&format!(
                        "{}: single bins, of about {bytes} bytes, took longer to move than the \
                         bound; more `bins` would make them smaller",
                        operators[steps.operator].name
                    ));
                }
                plans.pop_front();
                continue;
            }
            for one in step {
                bins[one.bin].owner = one.to;
                self.status.moved_bytes += bins[one.bin].bytes;
            }
        }
        let order = self.migration.take().and_then(|migration| migration.order);
        self.finish(order);
    }

    fn finish(&mut self, order: Option<Order>) {
        match order {
            Some(Order::Rescale(active)) => {
                self.status.active = active;
                self.status.rescales += 1;
                self.tally.reset();
            }
            Some(Order::Place(_)) => {}
            None => {
                self.status.rebalances += 1;
                if self.may_reset_tally() {
                    self.rebalanced = Some(Instant::now());
                    self.tally.reset();
                }
            }
        }
        self.orders_done += u64::from(order.is_some());
        let (active, orders_done) = (self.status.active, self.orders_done);
        self.outbox.push(ToMember::News { active, orders_done });
    }
}
