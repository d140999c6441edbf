//! Reads one worker's log, and tells its timeline what was work and when it was idle.
//!
//! The log comes at the end of each step. The time from there to the next dataflow's turn is a
//! pause, in which the program's own code feeds the inputs, or sleeps.

use std::sync::Arc;
use std::time::{Duration, Instant};

use timely::logging::{MessagesEvent, ParkEvent, StartStop, TimelyEvent};

use crate::clock::{nanos, CpuReading, Nanos, MICROSECOND, MILLISECOND};
use crate::graph::{Graph, Label, Operator, PROGRAM, SCHEDULING};
use crate::messages::Message;
use crate::timeline::{Timeline, Work};
use crate::writer::Seat;
use crate::{lock, warn};

/// An operator's turn without records is work only if it is this long.
const SHORTEST_WORK: Nanos = 20 * MICROSECOND;
/// A shorter pause is not worth a system call to see whether the thread slept.
const LONG_PAUSE: Nanos = 100 * MICROSECOND;
/// A program that has made no long pause for a while has its CPU time read less often.
const PAUSES_RECUR: Nanos = 1000 * MILLISECOND;
const CPU_PERIOD: Nanos = 2 * MILLISECOND;
/// A dataflow that has sent so many messages has most likely made some progress.
const SENDS_BEFORE_PROGRESS: usize = 1000;

pub struct ProgressMessage {
    pub time: Duration,
    pub is_send: bool,
    pub channel: usize,
    pub source: usize,
    pub sequence: usize,
}

pub struct Steps {
    seat: Seat,
    /// When the worker's timer started.
    zero: Nanos,
    graph: Graph,
    /// The scopes whose turn it is, and last the operator; None for a scope.
    running: Vec<Option<Operator>>,
    /// The piece of time that the next event ends, and its records.
    piece_start: Nanos,
    counts: Vec<Work>,
    is_in_pause: bool,
    step_has_work: bool,
    cpu: CpuReading,
    /// When the last long pause ended.
    paused: Nanos,
    /// When the events that are being read came.
    now: Nanos,
    has_heard_progress: bool,
    sends: usize,
}

impl Steps {
    pub fn new(seat: Seat, timer: Instant) -> Self {
        let now = seat.clock().now();
        Self {
            zero: seat.clock().at(timer),
            seat,
            graph: Graph::default(),
            running: Vec::new(),
            piece_start: now,
            counts: Vec::new(),
            is_in_pause: true,
            step_has_work: false,
            cpu: CpuReading::at(now),
            paused: now,
            now,
            has_heard_progress: false,
            sends: 0,
        }
    }

    /// Empties `progress`, whose messages lie among the events.
    pub fn take(
        &mut self,
        now: Duration,
        events: &[(Duration, TimelyEvent)],
        progress: &mut Vec<ProgressMessage>,
    ) {
        self.now = self.zero + nanos(now);
        let timeline = Arc::clone(&self.seat.timeline);
        let timeline = &mut lock(&timeline);
        let mut progress = progress.drain(..).peekable();
        for (time, event) in events {
            while let Some(message) = progress.next_if(|message| message.time < *time) {
                self.on_progress(timeline, &message);
            }
            self.on_event(timeline, self.zero + nanos(*time), event);
        }
        progress.for_each(|message| self.on_progress(timeline, &message));
    }

    pub fn end_step(&mut self, now: Duration) {
        self.now = self.zero + nanos(now);
        let timeline = Arc::clone(&self.seat.timeline);
        let timeline = &mut lock(&timeline);
        self.end_piece(timeline, self.now);
        if !std::mem::take(&mut self.step_has_work) {
            timeline.idle(self.now);
        }
        self.is_in_pause = self.running.is_empty();
        let has_paused = self.now < self.paused + PAUSES_RECUR;
        if self.now >= self.cpu.time + if has_paused { LONG_PAUSE } else { CPU_PERIOD } {
            self.cpu = CpuReading::at(self.now);
        }
    }

    fn on_event(&mut self, timeline: &mut Timeline, time: Nanos, event: &TimelyEvent) {
        match event {
            TimelyEvent::Schedule(turn) => {
                self.end_piece(timeline, time);
                if turn.start_stop == StartStop::Start {
                    self.running.push(self.graph.operator(turn.id));
                } else {
                    self.running.pop();
                }
            }
            TimelyEvent::Messages(message) => self.on_data(timeline, time, message),
            TimelyEvent::Park(park) => {
                self.end_piece(timeline, time);
                timeline.is_parked = matches!(park, ParkEvent::Park(_));
                timeline.idle(time);
            }
            TimelyEvent::Operates(new) => self.graph.add_operator(new, &mut timeline.catalog),
            TimelyEvent::Channels(new) => self.graph.add_channel(new),
            TimelyEvent::Shutdown(ended) => self.graph.shut_down(ended.id),
            _ => {}
        }
    }

    fn on_data(&mut self, timeline: &mut Timeline, time: Nanos, message: &MessagesEvent) {
        let (channel, is_remote) =
            (self.graph.channel(message.channel), message.source != message.target);
        let records = message.record_count.max(0) as u64;
        if message.is_send {
            if is_remote {
                timeline.send(Message::data(message, time));
                self.check_timestamp();
            }
            if let Some(label) = channel.producer {
                self.counts_of(label).records_out += records;
            }
            return;
        }
        if is_remote && self.counts.is_empty() && timeline.is_waiting() {
            self.end_piece(timeline, time);
            timeline.receive(Message::data(message, time));
        }
        if let Some(label) = channel.consumer {
            self.counts_of(label).records_in += records;
        }
    }

    fn on_progress(&mut self, timeline: &mut Timeline, progress: &ProgressMessage) {
        let time = self.zero + nanos(progress.time);
        let message = Message::progress(progress.channel, progress.source, progress.sequence, time);
        self.has_heard_progress = true;
        if progress.is_send {
            timeline.work(time, Work { label: SCHEDULING, ..Work::default() });
            timeline.send(message);
            self.step_has_work = true;
        } else if progress.source == self.seat.index {
            // Hearing its own progress is the end of the worker's last step, and no sign of a wait.
            self.step_has_work |= !timeline.is_waiting();
        } else {
            timeline.receive(message);
        }
    }

    fn check_timestamp(&mut self) {
        self.sends += 1;
        if self.sends == SENDS_BEFORE_PROGRESS && !self.has_heard_progress && self.seat.index == 0 {
            warn("no progress messages so far: is trace::<T> given the dataflow's timestamp?");
        }
    }

    fn counts_of(&mut self, label: Label) -> &mut Work {
        let found = self.counts.iter().position(|counts| counts.label == label);
        let index = found.unwrap_or_else(|| {
            self.counts.push(Work { label, ..Work::default() });
            self.counts.len() - 1
        });
        &mut self.counts[index]
    }

    fn end_piece(&mut self, timeline: &mut Timeline, end: Nanos) {
        let length = end.saturating_sub(std::mem::replace(&mut self.piece_start, end));
        let owner = match self.running.last().copied().flatten() {
            _ if timeline.is_parked => None,
            _ if self.is_in_pause => self.owner_of_pause(timeline, end, length),
            Some(operator) if !self.counts.is_empty() => Some(operator.label),
            Some(operator) if length >= SHORTEST_WORK && operator.is_source => {
                timeline.idle(end);
                None
            }
            Some(operator) if length >= SHORTEST_WORK => Some(operator.label),
            _ => None,
        };
        self.is_in_pause = false;
        if let Some(label) = owner {
            self.counts_of(label).length = length;
            self.counts.sort_by_key(|counts| counts.label != label);
        }
        self.step_has_work |= !self.counts.is_empty();
        self.counts.drain(..).for_each(|counts| timeline.work(end, counts));
    }

    /// The input that the program fed, or else the program, or nobody if it slept.
    fn owner_of_pause(
        &mut self,
        timeline: &mut Timeline,
        end: Nanos,
        length: Nanos,
    ) -> Option<Label> {
        let input = self.counts.first().map(|counts| counts.label);
        if length < LONG_PAUSE {
            return input;
        }
        self.paused = end;
        if CpuReading::at(self.now).slept_through(&self.cpu, length) {
            timeline.idle(end);
            None
        } else {
            input.or(Some(PROGRAM))
        }
    }
}
