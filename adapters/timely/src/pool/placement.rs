//! Which bins should move, so that the active workers have equal loads and few bytes travel.

use super::Move;

/// A worker may have this much more than its share.
const TOLERANCE: f64 = 0.03;
/// The part of the load that is taken to be even: a bin that is cold now may not stay so.
const EVEN_PART: f64 = 0.05;
/// What it costs to move an empty bin, in bytes.
const BIN_OVERHEAD: f64 = 1024.0;
const MOST_PASSES: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Bin {
    pub owner: usize,
    pub load: f64,
    pub bytes: u64,
    /// What the last two surveys measured, the latest first.
    pub measured: [f64; 2],
}

impl Bin {
    pub fn weight(&self) -> f64 {
        self.bytes as f64 + BIN_OVERHEAD
    }
}

/// Adds a survey to the loads, of which the part `kept` stays. A key that is hot for a moment, or
/// an event during which its thread lost the core, says nothing of its bin's next second. So a bin
/// keeps only the load that it also had two surveys ago, and the rest is spread over all.
pub fn learn(bins: &mut [Bin], loads: &[f64], kept: f64) {
    let steady = |bin: &Bin, load: &f64| load.min(bin.measured[1]);
    let passing: f64 = bins.iter().zip(loads).map(|(bin, load)| load - steady(bin, load)).sum();
    let each = passing / bins.len() as f64;
    for (bin, load) in bins.iter_mut().zip(loads) {
        bin.load = kept * bin.load + (1.0 - kept) * (steady(bin, load) + each);
        bin.measured = [*load, bin.measured[0]];
    }
}

pub fn first_owners(bins: usize, active: usize) -> impl Iterator<Item = usize> {
    (0..bins).map(move |bin| bin % active)
}

/// The greatest load of a worker after the moves.
pub fn peak_load(bins: &[Bin], moves: &[Move], workers: usize) -> f64 {
    let mut loads = vec![0.0; workers];
    bins.iter().for_each(|bin| loads[bin.owner] += bin.load);
    for one in moves {
        loads[one.from] -= bins[one.bin].load;
        loads[one.to] += bins[one.bin].load;
    }
    loads.into_iter().fold(0.0, f64::max)
}

/// The moves that take the bins to `owners`, the greatest relief first.
pub fn moves_to(bins: &[Bin], owners: &[usize]) -> Vec<Move> {
    let all = (0..bins.len()).map(|bin| Move { bin, from: bins[bin].owner, to: owners[bin] });
    let mut moves: Vec<Move> = all.filter(|one| one.from != one.to).collect();
    moves.sort_by(|a, b| bins[b.bin].load.total_cmp(&bins[a.bin].load));
    moves
}

struct Packing {
    shares: Vec<f64>,
    owners: Vec<usize>,
    /// Of the active workers.
    loads: Vec<f64>,
    limit: f64,
}

impl Packing {
    fn lightest(&self) -> usize {
        (0..self.loads.len()).min_by(|a, b| self.loads[*a].total_cmp(&self.loads[*b])).unwrap_or(0)
    }

    fn give(&mut self, bin: usize, to: usize) {
        if let Some(load) = self.loads.get_mut(self.owners[bin]) {
            *load -= self.shares[bin];
        }
        self.loads[to] += self.shares[bin];
        self.owners[bin] = to;
    }

    /// Takes bins from the workers that are over the limit. Unless it `must_fit`, a bin may take
    /// its new owner over the limit, if less far; the next pass then moves smaller ones on.
    fn shed(&mut self, order: &[usize], must_fit: bool) -> bool {
        let mut has_moved = false;
        for &bin in order {
            let load = self.loads[self.owners[bin]];
            if load > self.limit {
                let to = self.lightest();
                let room = if must_fit { self.limit } else { load * (1.0 - TOLERANCE) };
                if self.loads[to] + self.shares[bin] <= room {
                    self.give(bin, to);
                    has_moved = true;
                }
            }
        }
        has_moved
    }
}

/// Bins of parked workers go to the lightest worker, the heaviest first. Then a worker that has too
/// much gives up the bins with the most load for their bytes. No other bin moves.
pub fn plan(bins: &[Bin], active: usize) -> Vec<Move> {
    let total: f64 = bins.iter().map(|bin| bin.load).sum();
    let measured = if total > 0.0 { (1.0 - EVEN_PART) / total } else { 0.0 };
    let even = (1.0 - measured * total) / bins.len() as f64;
    let shares: Vec<f64> = bins.iter().map(|bin| bin.load * measured + even).collect();
    let mut packing = Packing {
        limit: shares.iter().fold(1.0 / active as f64, |a, b| a.max(*b)) * (1.0 + TOLERANCE),
        shares: shares.clone(),
        owners: bins.iter().map(|bin| bin.owner).collect(),
        loads: vec![0.0; active],
    };
    let (kept, mut orphans): (Vec<_>, Vec<_>) =
        (0..bins.len()).partition(|b| bins[*b].owner < active);
    kept.into_iter().for_each(|bin| packing.loads[bins[bin].owner] += shares[bin]);
    orphans.sort_by(|a, b| shares[*b].total_cmp(&shares[*a]));
    orphans.into_iter().for_each(|bin| packing.give(bin, packing.lightest()));

    // An orphan travels anyway.
    let worth = |b: usize| shares[b] / if bins[b].owner < active { bins[b].weight() } else { 1.0 };
    let mut order: Vec<usize> = (0..bins.len()).collect();
    order.sort_by(|a, b| worth(*b).total_cmp(&worth(*a)));
    for _ in 0..MOST_PASSES {
        if !(packing.shed(&order, true) || packing.shed(&order, false)) {
            break;
        }
    }
    moves_to(bins, &packing.owners)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn even(count: usize, active: usize) -> Vec<Bin> {
        first_owners(count, active)
            .map(|owner| Bin { owner, load: 1.0, bytes: 1 << 20, ..Bin::default() })
            .collect()
    }

    #[test]
    fn only_what_must_move_does() {
        assert_eq!(plan(&even(1024, 4), 4), []);
        let out = plan(&even(1024, 2), 4);
        assert!(out.len() <= 512 && out.iter().all(|one| one.to >= 2));
        assert!(peak_load(&even(1024, 2), &out, 4) <= 256.0 * 1.03);
        let back = plan(&even(1024, 4), 3);
        assert!(back.len() == 256 && back.iter().all(|one| one.from == 3));
    }

    #[test]
    fn only_a_bin_that_stays_hot_counts_as_hot() {
        let moves = |hot: fn(usize) -> usize| {
            let mut bins = even(1024, 1);
            for survey in 0..100 {
                let mut loads = vec![1e-4; 1024];
                loads[hot(survey)] = 0.15;
                learn(&mut bins, &loads, 0.8);
            }
            plan(&bins, 2).len()
        };
        assert!((480..=512).contains(&moves(|survey| survey / 2)));
        assert!(moves(|_| 7) < 20);
    }

    #[test]
    fn of_equal_loads_the_small_bins_move() {
        let mut bins = even(100, 1);
        bins.iter_mut().step_by(2).for_each(|bin| bin.bytes = 10);
        assert!(plan(&bins, 2).iter().all(|one| one.bin % 2 == 0));
    }

    #[test]
    fn bins_without_load_are_dealt_evenly() {
        let bins: Vec<Bin> = even(64, 1).into_iter().map(|b| Bin { load: 0.0, ..b }).collect();
        assert_eq!(plan(&bins, 2).len(), 32);
    }

    #[test]
    fn comes_close_to_the_best_of_all_placements() {
        let mut seed = 1_u64;
        let mut random = |below: u64| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 33) % below
        };
        for _ in 0..300 {
            let mut bin = |_| Bin {
                owner: random(4) as usize,
                load: (1 + random(10)).pow(2) as f64,
                bytes: random(1 << 20),
                ..Bin::default()
            };
            let bins: Vec<Bin> = (0..7).map(&mut bin).collect();
            let peak_of = |code: usize| {
                let owners: Vec<usize> = (0..7).map(|bin| code / 3_usize.pow(bin) % 3).collect();
                peak_load(&bins, &moves_to(&bins, &owners), 4)
            };
            let best = (0..3_usize.pow(7)).map(peak_of).fold(f64::INFINITY, f64::min);
            let moves = plan(&bins, 3);
            assert!((0..7).all(|b| bins[b].owner < 3 || moves.iter().any(|one| one.bin == b)));
            assert!(moves.iter().all(|one| one.to < 3));
            // No single move improves it, which for three workers bounds it at 3/2.
            assert!(peak_load(&bins, &moves, 4) <= 1.5 * best);
        }
    }
}
