package weir.flink;

import weir.common.Activity;
import weir.common.Clock;
import weir.common.TraceText;

/**
 * Turns a lane's events into activities and messages. Waits are exact. The time between them is
 * split by the samples: each stands for the time nearest to it, and for later stretches that are
 * too short to get one.
 */
final class Timeline {
  private enum State {
    RUNNING,
    WAITING,
    /** Its wait is over, but the thread has no core yet. */
    WAKING
  }

  /** A wait with no cause, or a wake-up, that is shorter than this counts as work. */
  private static final long NEGLIGIBLE_NS = 100_000;

  /** How far back a sending may be put. A follower keeps 250 ms open for it. */
  private static final long LONGEST_LOOK_BACK_NS = 200_000_000;

  /** The socket takes a buffer within this time of its credit, unless the socket is full. */
  private static final long LONGEST_WRITE_NS = 20_000_000;

  final Subtask subtask;
  private final Lane lane;
  private final TraceText text;
  private final Pauses pauses;
  private EventLog spare = new EventLog();
  private State state = State.RUNNING;
  private int code = Activity.PROCESSING;
  private long writtenNs = Clock.nowNs();
  private long sampledNs;
  private long waitingSinceNs;
  private long creditNs;
  private boolean hasEnded;

  Timeline(Subtask subtask, Lane lane, TraceText text, Pauses pauses) {
    this.subtask = subtask;
    this.lane = lane;
    this.text = text;
    this.pauses = pauses;
  }

  void sample() {
    lane.sample();
  }

  boolean hasEnded() {
    return hasEnded;
  }

  /** Writes everything up to now, and returns how many events the lane had to drop. */
  int advance() throws ReflectiveOperationException {
    EventLog log = lane.exchange(spare);
    for (Operator operator : subtask.operators) {
      operator.readCounts();
    }
    for (int i = 0; i < log.count; i++) {
      take(log.events[i], log.timesNs[i], log.values[i]);
    }
    int dropped = log.dropped;
    if (dropped > 0) {
      write(codeOfState(), log.timesNs[log.count - 1]);
      write(Activity.UNKNOWN, log.endNs);
      state = log.endsWaiting ? State.WAITING : State.RUNNING;
      waitingSinceNs = log.endNs;
    }
    write(codeOfState(), log.endNs);
    for (Operator operator : subtask.operators) {
      if (operator.hasUnwrittenCounts()) {
        activity(Activity.PROCESSING, operator, writtenNs, writtenNs);
      }
    }
    hasEnded = log.isLast;
    log.clear();
    spare = log;
    return dropped;
  }

  private int codeOfState() {
    return state == State.RUNNING
        ? code
        : state == State.WAITING ? Activity.WAITING : Activity.SCHEDULING;
  }

  private void take(Event event, long atNs, long value) {
    switch (event) {
      case SAMPLED:
        sampled(atNs, (int) value);
        break;
      case RELEASED:
        text.receipt(subtask.id, false, value, writtenNs);
        break;
      case WAITS:
        write(codeOfState(), atNs);
        state = State.WAITING;
        waitingSinceNs = atNs;
        break;
      case RUNS:
        long sinceNs = state == State.WAITING ? waitingSinceNs : writtenNs;
        if (state != State.RUNNING && atNs - sinceNs >= NEGLIGIBLE_NS) {
          write(codeOfState(), atNs);
        }
        state = State.RUNNING;
        break;
      case DATA_SENT:
      case CONTROL_SENT:
        text.sending(subtask.id, event == Event.DATA_SENT, value, sendingNs(atNs));
        break;
      case CREDIT_ARRIVED:
        credited(atNs, value);
        break;
      default:
        woken(event, atNs, value);
    }
  }

  private void sampled(long atNs, int sampledCode) {
    if (state != State.RUNNING) {
      return;
    }
    if (sampledCode != code) {
      write(code, sampledNs + (atNs - sampledNs) / 2);
      code = sampledCode;
    }
    sampledNs = atNs;
  }

  /**
   * Flink's flusher and network threads send while the subtask waits, and no path leads through a
   * wait. What they send was ready when the wait began, so the message starts there.
   */
  private long sendingNs(long atNs) {
    boolean isLate = state == State.WAITING && atNs - waitingSinceNs < LONGEST_LOOK_BACK_NS;
    return isLate ? waitingSinceNs : atNs;
  }

  /** The wait goes on, but the buffer that now leaves depends on the credit. */
  private void credited(long atNs, long message) {
    creditNs = atNs;
    if (state == State.WAITING) {
      write(Activity.WAITING, atNs);
      text.receipt(subtask.id, false, message, atNs);
      waitingSinceNs = atNs;
    }
  }

  private void woken(Event cause, long atNs, long message) {
    boolean followsCredit = cause == Event.SOCKET_TOOK_BUFFER && atNs - creditNs < LONGEST_WRITE_NS;
    write(followsCredit ? Activity.BUFFER : Activity.WAITING, atNs);
    if (message != 0 && !subtask.waitsOnlyForIo) {
      text.receipt(subtask.id, cause == Event.DATA_ARRIVED, message, atNs);
    }
    state = State.WAKING;
  }

  /** Writes the time up to untilNs as that activity, but for the JVM's pauses within work. */
  private void write(int activity, long untilNs) {
    for (int i = 0; activity != Activity.WAITING && i < pauses.count(); i++) {
      if (pauses.endNs(i) > writtenNs && pauses.startNs(i) < untilNs) {
        writePiece(activity, pauses.startNs(i));
        writePiece(Activity.GC, Math.min(untilNs, pauses.endNs(i)));
      }
    }
    writePiece(activity, untilNs);
  }

  private void writePiece(int activity, long untilNs) {
    if (untilNs > writtenNs) {
      boolean isIo = activity == Activity.WAITING && subtask.waitsOnlyForIo;
      int type = isIo ? Activity.IO : activity & Activity.TYPE_MASK;
      Operator operator =
          type < Activity.GC ? subtask.operatorAt(activity >> Activity.TYPE_BITS) : null;
      activity(type, operator, writtenNs, untilNs);
      writtenNs = untilNs;
    }
  }

  /** The operator may be null. Its processing carries the records counted since the last. */
  private void activity(int type, Operator operator, long startNs, long endNs) {
    if (type == Activity.PROCESSING && operator.hasUnwrittenCounts()) {
      long[] counts = {operator.in.takeUnwritten(), operator.out.takeUnwritten()};
      text.activity(subtask.id, type, operator.quotedName, startNs, endNs, counts);
    } else {
      text.activity(
          subtask.id, type, operator == null ? null : operator.quotedName, startNs, endNs);
    }
  }
}
