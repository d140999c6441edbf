package weir.flink;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import weir.common.Activity;
import weir.common.Clock;

/** Where Flink's threads note what happens to one subtask, until the recorder takes it. */
final class Lane {
  /** By the id of a result partition. */
  private static final Map<Object, Lane> PRODUCERS = new ConcurrentHashMap<>();

  /** The release that a subtask of this process sent last. */
  private static volatile long lastReleaseId;

  private final Marker marker;
  private final List<Object> partitions;
  private final long releaseId;
  private final Thread taskThread = Thread.currentThread();

  /** The task's thread, or the one of its own that a SourceFunction runs on. */
  private volatile Thread thread = taskThread;

  private volatile boolean isWaiting;
  private boolean isWakeOnItsWay;
  private long endedNs;
  private EventLog log = new EventLog();

  /**
   * Flink starts a batch job's subtask when its last input is written, or a slot comes free. Either
   * way that is the last subtask to end before it, so all of a job's releases have one id.
   */
  Lane(Marker marker, Subtask subtask) {
    this.marker = marker;
    partitions = subtask.partitions;
    releaseId = subtask.releaseId;
    partitions.forEach(partition -> PRODUCERS.put(partition, this));
    if (releaseId != 0 && (subtask.hasStoredInput || lastReleaseId == releaseId)) {
      note(Event.RELEASED, releaseId);
    }
  }

  /** Null unless it is a traced subtask of this process. */
  static Lane producerOf(Object partition) {
    return PRODUCERS.get(partition);
  }

  boolean isWaiting() {
    return isWaiting;
  }

  synchronized void note(Event event, long value) {
    if (endedNs == 0) {
      log.add(event, value);
    }
  }

  synchronized void expectWake() {
    isWakeOnItsWay = false;
  }

  /** The wake can come between the decision to wait and the wait itself. */
  synchronized void awaitMail() {
    if (!isWakeOnItsWay) {
      await();
    }
  }

  synchronized void await() {
    if (Thread.currentThread() == thread) {
      isWaiting = true;
      note(Event.WAITS, 0);
    }
  }

  synchronized void wake(Event cause, long message) {
    isWakeOnItsWay = true;
    if (isWaiting) {
      isWaiting = false;
      note(cause, message);
    }
  }

  synchronized void run() {
    if (Thread.currentThread() == thread) {
      isWaiting = false;
      note(Event.RUNS, 0);
    }
  }

  synchronized void handToSourceThread() {
    thread = Thread.currentThread();
    run();
  }

  synchronized void handBack() {
    await();
    isWakeOnItsWay = false;
    thread = taskThread;
  }

  synchronized void end() {
    partitions.forEach(partition -> PRODUCERS.remove(partition, this));
    if (releaseId != 0) {
      note(Event.CONTROL_SENT, releaseId);
      lastReleaseId = releaseId;
    }
    endedNs = Clock.nowNs();
  }

  synchronized boolean hasEnded() {
    return endedNs != 0;
  }

  void sample() {
    if (!isWaiting) {
      long code = marker.code;
      note(Event.SAMPLED, code == Activity.PROCESSING && isSourceIdle() ? Activity.WAITING : code);
    }
  }

  /** A SourceFunction never tells Flink that it has no data: it blocks its own thread. */
  private boolean isSourceIdle() {
    Thread worker = thread;
    Thread.State state = worker == taskThread ? Thread.State.RUNNABLE : worker.getState();
    return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
  }

  synchronized EventLog exchange(EventLog empty) {
    EventLog full = log;
    log = empty;
    full.isLast = endedNs != 0;
    full.endNs = full.isLast ? endedNs : Clock.nowNs();
    full.endsWaiting = isWaiting;
    return full;
  }
}
