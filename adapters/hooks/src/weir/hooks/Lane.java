package weir.hooks;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import weir.common.Clock;

/** What one thread of spouts or bolts has done. It adds to this, and the recorder takes from it. */
public final class Lane {
  /** What a thread did since the recorder last looked. */
  static final class Look {
    long busyNs;
    boolean wasBlocked;
    long starvedNs;
    int waker;
  }

  /** A thread that polls is out of its wait for a moment, without having found anything. */
  private static final long LONGEST_POLL_NS = 500_000;

  /** Between two tuples of a full queue, Heron needs less than this. */
  private static final long LONGEST_GAP_NS = 200_000;

  final Task first;
  final String name;
  final long threadId = Thread.currentThread().getId();
  final List<Task> tasks = new CopyOnWriteArrayList<>();
  private final boolean tellsWaits;
  private long busyNs;
  private long markNs = Clock.nowNs();
  private long starvedNs = markNs;
  private boolean isIdle;
  private boolean hasWaited = true;
  private boolean isBlocked;
  private int waker;

  Lane(Task first, String name, boolean tellsWaits) {
    this.first = first;
    this.name = name;
    this.tellsWaits = tellsWaits;
  }

  /** The thread begins to wait for room in a queue, or else for input. */
  public synchronized void idle(boolean isForRoom) {
    isIdle = hasWaited = true;
    isBlocked = isForRoom;
    starvedNs = isForRoom ? starvedNs : markNs;
  }

  /** Its wait strategy has returned. */
  public synchronized void woke() {
    isIdle = false;
    markNs = Clock.nowNs();
  }

  /** It has been busy since it woke, or since its last tuple. A spout has no source. */
  public synchronized void worked(int sourceTask) {
    long nowNs = Clock.nowNs();
    busyNs += nowNs - markNs;
    markNs = nowNs;
    waker = hasWaited ? sourceTask : waker;
    hasWaited = false;
  }

  /** For an engine that tells no waits, but how long each tuple took. */
  public synchronized void workedFor(long tookNs, int sourceTask) {
    long startNs = Clock.nowNs() - tookNs;
    if (startNs - markNs > LONGEST_GAP_NS) {
      hasWaited = true;
      starvedNs = markNs = startNs;
    }
    worked(sourceTask);
  }

  /** Work that is not over counts too, unless it may be a spout's wait for outside data. */
  synchronized void look(long nowNs, Look look) {
    long openNs = nowNs - markNs;
    boolean isWorking =
        tellsWaits && !isIdle && !first.isSpout() && (!hasWaited || openNs > LONGEST_POLL_NS);
    look.busyNs = busyNs + (isWorking ? Math.max(openNs, 0) : 0);
    look.wasBlocked = isBlocked;
    look.starvedNs = starvedNs;
    look.waker = waker;
  }
}
