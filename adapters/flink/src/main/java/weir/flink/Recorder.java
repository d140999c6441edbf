package weir.flink;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import weir.common.Clock;
import weir.common.Options;
import weir.common.TraceStream;
import weir.common.TraceText;

/** The thread that samples the subtasks, and writes out their timelines at each tick. */
final class Recorder {
  private static final long TICK_NS = 100_000_000;
  private static final long MEAN_NAP_NS = 10_000_000;

  private final Options options;
  private final Names names = new Names();
  private final List<Timeline> timelines = new CopyOnWriteArrayList<>();
  private volatile boolean isStopped;
  private TraceStream stream;
  private Pauses pauses;
  private List<Timeline> described;
  private byte[] description;

  Recorder(Options options) {
    this.options = options;
  }

  /** Runs on the subtask's thread. Returns null for a job that is not to be traced. */
  Lane admit(Object task, Marker marker) throws ReflectiveOperationException {
    Object job = Reflection.get(task, "getEnvironment", "getJobInfo");
    String jobId = Reflection.get(job, "getJobId").toString();
    // A subtask that had finished before a restore has no operators.
    if (!options.traces((String) Reflection.get(job, "getJobName"), jobId)
        || (Boolean)
            Reflection.get(Reflection.field(task, "operatorChain"), "isTaskDeployedAsFinished")) {
      return null;
    }
    start();
    Subtask subtask = new Subtask(task, jobId, marker, names);
    Lane lane = new Lane(marker, subtask);
    timelines.add(new Timeline(subtask, lane, stream.text, pauses));
    return lane;
  }

  /** A process that runs no subtask, such as a JobManager, gets no threads and no files. */
  private synchronized void start() {
    if (stream == null) {
      stream = new TraceStream("flink", options, Agent::log, Agent::turnOff);
      pauses = new Pauses();
      stream.start(this::record, this::stop);
    }
  }

  void stop() {
    isStopped = true;
  }

  private void record() {
    try {
      while (!isStopped) {
        sampleUntil(Clock.nowNs() + TICK_NS);
        tick(false);
      }
      tick(true);
    } catch (ReflectiveOperationException failure) {
      Agent.turnOff("it cannot read Flink's counters: " + failure);
    } finally {
      timelines.clear();
    }
  }

  private void sampleUntil(long endNs) {
    while (Clock.nowNs() < endNs && !isStopped) {
      // Naps of one length could fall into step with the job.
      long napNs = ThreadLocalRandom.current().nextLong(MEAN_NAP_NS / 2, MEAN_NAP_NS * 3 / 2);
      LockSupport.parkNanos(timelines.isEmpty() ? TICK_NS : napNs);
      for (Timeline timeline : timelines) {
        timeline.sample();
      }
      pauses.look();
    }
  }

  private void tick(boolean isLast) throws ReflectiveOperationException {
    final long nowNs = Clock.nowNs();
    List<Timeline> current = new ArrayList<>(timelines);
    if (!current.equals(described)) {
      described = current;
      description = describe(current);
    }
    for (Timeline timeline : current) {
      stream.countDropped(timeline.advance());
      if (timeline.hasEnded()) {
        timelines.remove(timeline);
        timeline.subtask.release();
      }
    }
    pauses.clear();
    stream.flush(description, nowNs, isLast);
  }

  private byte[] describe(List<Timeline> current) {
    Set<String> lines = new LinkedHashSet<>();
    for (Timeline timeline : current) {
      lines.add(stream.text.worker(timeline.subtask.id, timeline.subtask.name));
      for (String[] edge : timeline.subtask.edges) {
        lines.add(stream.text.edge(edge[0], edge[1]));
      }
    }
    return TraceText.bytes(String.join("", lines));
  }
}
