package weir.hooks;

import java.lang.management.ManagementFactory;
import weir.common.Activity;
import weir.common.Json;
import weir.common.TraceText;

/**
 * Writes a lane in slices of time, so that the trace's size does not depend on the rate. A slice is
 * all of its waiting, and then all of its work. Tuples leave at its end.
 */
final class Timeline {
  /** A queue that has not been empty for this long may be the one that a producer waits for. */
  private static final long BACKLOGGED_NS = 100_000_000;

  private static final long SHORTEST_WAIT_NS = 200_000;
  private static final long SHORTEST_WORK_NS = 1_000;

  final Lane lane;
  final int id;
  private final TraceText text;
  private final byte[] operator;
  private final Lane.Look look = new Lane.Look();
  private long writtenNs;
  private long slicedNs;
  private long creditedNs;
  private long cpuNs;
  private boolean isWaiting = true;

  Timeline(Lane lane, int id, TraceText text) {
    this.lane = lane;
    this.id = id;
    this.text = text;
    this.operator = TraceText.bytes(Json.quote(lane.first.component));
  }

  /** Work that is told only at its end fills the slices that follow. */
  private long takeWork(long sliceNs) {
    long workNs = Math.min(Math.max(look.busyNs - creditedNs, 0), sliceNs);
    creditedNs = Math.min(creditedNs + workNs, look.busyNs);
    if (!lane.first.isSpout()) {
      return workNs;
    }
    // A spout that blocks until a tuple comes is waiting, although it is in its own code.
    long earlierNs = cpuNs;
    cpuNs = ManagementFactory.getThreadMXBean().getThreadCpuTime(lane.threadId);
    return cpuNs < 0 || cpuNs - earlierNs > sliceNs / 2
        ? workNs
        : Math.min(workNs, cpuNs - earlierNs);
  }

  void slice(long nowNs) {
    lane.look(nowNs, look);
    long sliceNs = nowNs - slicedNs;
    slicedNs = nowNs;
    if (writtenNs == 0) {
      writtenNs = nowNs;
      creditedNs = look.busyNs;
      return;
    }
    long workNs = takeWork(sliceNs);
    for (Task task : lane.tasks) {
      workNs = task.hasEmitted.get() ? Math.max(workNs, SHORTEST_WORK_NS) : workNs;
    }
    if (!isWaiting && sliceNs - workNs >= SHORTEST_WAIT_NS) {
      write(nowNs - sliceNs);
      isWaiting = true;
    }
    if (workNs > 0) {
      if (isWaiting) {
        wake(nowNs - workNs);
      }
      send(nowNs);
    }
  }

  private void wake(long atNs) {
    write(atNs);
    isWaiting = false;
    if (look.wasBlocked) {
      text.receipt(id, false, lane.first.controlId(lane.first.component), atNs);
    } else if (look.waker > 0) {
      text.receipt(id, true, lane.first.dataId(look.waker), atNs);
    }
  }

  private void send(long atNs) {
    for (Task task : lane.tasks) {
      if (task.hasEmitted.getAndSet(false)) {
        text.sending(id, true, task.dataId(task.id), atNs);
      }
    }
    if (atNs - look.starvedNs > BACKLOGGED_NS) {
      for (String producer : lane.first.producers) {
        text.sending(id, false, lane.first.controlId(producer), atNs);
      }
    }
  }

  /** Writes the open activity up to that time. */
  void write(long untilNs) {
    if (writtenNs > 0 && untilNs > writtenNs) {
      int type = isWaiting ? Activity.WAITING : Activity.PROCESSING;
      text.activity(id, type, isWaiting ? null : operator, writtenNs, untilNs);
      writtenNs = untilNs;
    }
  }
}
