//! Cuts a plan into steps. The bins of a step move at one time, and the next step waits for them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::placement::Bin;
use super::Move;

/// The part of the bound that a step aims for, since its cost varies.
const AIM: f64 = 0.4;
/// From one step to the next. Above 2, so that one bin can grow into two that are a little larger.
const MOST_GROWTH: f64 = 2.5;
const FEWEST_TO_JUDGE: usize = 16;

/// How many bins move at a time.
#[derive(Clone, Copy, Debug)]
pub enum Pacing {
    /// All of an operator's. That is over soonest, and holds the job up for all that time.
    AllAtOnce,
    /// So many: 1 is bin by bin.
    Batches(usize),
    /// As many as hold the job up for less than this, by the cost of the steps so far. At least one
    /// bin moves, however long it takes. Between steps the job is left to catch up.
    Within(Duration),
}

/// What is left of one operator's plan.
pub struct Steps {
    pub operator: usize,
    moves: Vec<Move>,
    /// The bytes that a step may take from one worker to another. Each pair has its own: threads
    /// pass a pointer, and hosts a copy.
    budgets: BTreeMap<(usize, usize), f64>,
    /// By receiver: its sender in the step under way, and the bytes.
    awaited: BTreeMap<usize, (usize, f64)>,
    /// The most that the latest step has cost a receiver.
    pub cost: Duration,
    /// The arrivals so far, and those of them that took longer than the bound.
    arrivals: usize,
    late: usize,
}

impl Steps {
    pub fn new(operator: usize, moves: Vec<Move>) -> Self {
        let (budgets, awaited) = Default::default();
        Self { operator, moves, budgets, awaited, cost: Duration::ZERO, arrivals: 0, late: 0 }
    }

    pub fn is_under_way(&self) -> bool {
        !self.awaited.is_empty()
    }

    pub fn bins_left(&self) -> usize {
        self.moves.len()
    }

    /// A step that is late makes the next smaller, so most are late only if single bins are.
    pub fn has_missed_the_bound(&self) -> bool {
        self.arrivals >= FEWEST_TO_JUDGE && 2 * self.late > self.arrivals
    }

    /// Empty when the plan is done.
    pub fn next(&mut self, pacing: Pacing, bins: &[Bin]) -> Vec<Move> {
        let (mut step, mut busy) = (Vec::new(), BTreeSet::new());
        self.cost = Duration::ZERO;
        self.moves.retain(|one| {
            let (weight, load) = (bins[one.bin].weight(), self.awaited.get(&one.to));
            let goes = match (pacing, load) {
                (Pacing::AllAtOnce, _) => true,
                (Pacing::Batches(most), _) => step.len() < most.max(1),
                // A worker has one partner in a step, so that no costs add up.
                (Pacing::Within(_), None) => !busy.contains(&one.from) && !busy.contains(&one.to),
                (Pacing::Within(_), Some(&(from, bytes))) => {
                    let budget = self.budgets.get(&(from, one.to));
                    from == one.from && budget.is_some_and(|budget| bytes + weight <= *budget)
                }
            };
            if goes {
                self.awaited.entry(one.to).or_insert((one.from, 0.0)).1 += weight;
                busy.extend([one.from, one.to]);
                step.push(*one);
            }
            !goes
        });
        step
    }

    pub fn confirm(&mut self, receiver: usize, cost: Duration, pacing: Pacing) {
        self.cost = self.cost.max(cost);
        if let (Some((from, bytes)), Pacing::Within(bound)) =
            (self.awaited.remove(&receiver), pacing)
        {
            self.arrivals += 1;
            self.late += usize::from(cost > bound);
            let room = AIM * bound.as_secs_f64() / cost.as_secs_f64();
            self.budgets.insert((from, receiver), bytes * room.min(MOST_GROWTH));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The costs of the steps, if a bin takes `cost(move)`, and whether they have missed the bound.
    fn run(pacing: Pacing, cost: impl Fn(&Move) -> Duration) -> (Vec<Duration>, bool) {
        let bins = vec![Bin { bytes: 1 << 20, ..Bin::default() }; 600];
        let moves = (0..600).map(|bin| Move { bin, from: 0, to: 1 + bin / 300 }).collect();
        let (mut steps, mut costs) = (Steps::new(0, moves), Vec::new());
        while steps.bins_left() > 0 {
            let step = steps.next(pacing, &bins);
            for to in step.iter().map(|one| one.to).collect::<BTreeSet<_>>() {
                steps.confirm(to, step.iter().filter(|one| one.to == to).map(&cost).sum(), pacing);
            }
            assert!(!steps.is_under_way());
            costs.push(steps.cost);
        }
        (costs, steps.has_missed_the_bound())
    }

    #[test]
    fn fixed_batches() {
        let count = |pacing| run(pacing, |_| Duration::from_millis(1)).0.len();
        assert_eq!(
            [Pacing::AllAtOnce, Pacing::Batches(7), Pacing::Batches(1)].map(count),
            [1, 86, 600]
        );
    }

    #[test]
    fn a_cheap_neighbour_does_not_set_the_batch_for_a_dear_one() {
        let bound = Duration::from_millis(10);
        let cost = |one: &Move| Duration::from_micros(if one.to == 1 { 1 } else { 300 });
        let (costs, _) = run(Pacing::Within(bound), cost);
        assert!(costs.len() < 50 && costs.iter().all(|cost| *cost < bound));
    }

    #[test]
    fn large_bins_miss_the_bound_but_a_few_stalls_do_not() {
        let pacing = Pacing::Within(Duration::from_millis(10));
        assert!(run(pacing, |_| Duration::from_millis(11)).1);
        assert!(
            !run(pacing, |one| Duration::from_millis(if one.bin % 50 == 0 { 99 } else { 1 })).1
        );
    }
}
