//! Time in a trace, and whether a thread spent it on a core.

use std::time::{Duration, Instant, SystemTime};

/// Nanoseconds: a length, or a time since 1970.
pub type Nanos = u64;

pub const MICROSECOND: Nanos = 1_000;
pub const MILLISECOND: Nanos = 1_000_000;

pub fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos() as Nanos
}

/// The monotonic clock, set once by the time of day.
#[derive(Clone, Copy)]
pub struct Clock {
    anchor: Instant,
    anchor_ns: Nanos,
}

impl Clock {
    pub fn new() -> Self {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { anchor: Instant::now(), anchor_ns: nanos(since_1970) }
    }

    pub fn at(&self, instant: Instant) -> Nanos {
        let later = self.anchor_ns + nanos(instant.saturating_duration_since(self.anchor));
        later.saturating_sub(nanos(self.anchor.saturating_duration_since(instant)))
    }

    pub fn now(&self) -> Nanos {
        self.at(Instant::now())
    }
}

/// What the calling thread had used of a core at one time.
#[derive(Clone, Copy)]
pub struct CpuReading {
    pub time: Nanos,
    used: Nanos,
}

impl CpuReading {
    pub fn at(time: Nanos) -> Self {
        Self { time, used: thread_cpu_time().unwrap_or(time) }
    }

    /// Whether the thread slept through a `pause` that lies between `earlier` and this reading.
    ///
    /// Timely calls back only after the step that follows a pause, so the readings cover both. Each
    /// may have slept or run; of the four cases, the one nearest to the CPU time holds.
    pub fn slept_through(&self, earlier: &Self, pause: Nanos) -> bool {
        let used = self.used.saturating_sub(earlier.used);
        let rest = self.time.saturating_sub(earlier.time + pause);
        let error_if = |ran: Nanos| used.abs_diff(ran).min(used.abs_diff(ran + rest));
        error_if(0) < error_if(pause)
    }
}

#[cfg(unix)]
fn thread_cpu_time() -> Option<Nanos> {
    cpu_time(libc::CLOCK_THREAD_CPUTIME_ID)
}

#[cfg(unix)]
pub fn process_cpu_time() -> Option<Nanos> {
    cpu_time(libc::CLOCK_PROCESS_CPUTIME_ID)
}

#[cfg(unix)]
fn cpu_time(clock: libc::clockid_t) -> Option<Nanos> {
    let mut time = std::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the pointer is to a timespec, for which all zeros are valid.
    let (status, time) =
        unsafe { (libc::clock_gettime(clock, time.as_mut_ptr()), time.assume_init()) };
    (status == 0).then(|| nanos(Duration::new(time.tv_sec as u64, time.tv_nsec as u32)))
}

#[cfg(not(unix))]
fn thread_cpu_time() -> Option<Nanos> {
    None
}

#[cfg(not(unix))]
pub fn process_cpu_time() -> Option<Nanos> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_sleeping_program_from_a_sleeping_operator() {
        let start = CpuReading { time: 0, used: 0 };
        let slept = |used| CpuReading { time: 13_000, used }.slept_through(&start, 10_000);
        assert!(slept(100) && slept(3_100));
        assert!(!slept(9_800) && !slept(12_900));
    }
}
