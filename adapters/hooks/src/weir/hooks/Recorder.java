package weir.hooks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import weir.common.Clock;
import weir.common.Options;
import weir.common.TraceStream;
import weir.common.TraceText;

/** The thread that writes the lanes of one topology in this process. */
final class Recorder {
  static final String SETTING = "topology.weir.trace";
  private static final long SLICE_NS = 10_000_000;
  private static final long TICK_NS = 100_000_000;
  private static final Map<String, Recorder> BY_TOPOLOGY = new HashMap<>();

  private final TraceStream stream;
  private final Queue<Lane> arrivals = new ConcurrentLinkedQueue<>();
  private final List<Timeline> timelines = new ArrayList<>();
  private volatile boolean isStopped;
  private int lastId;
  private byte[] description = {};

  private Recorder(String engine, Options options) {
    stream = new TraceStream(engine, options, Recorder::log, reason -> log("off: " + reason));
  }

  /** Null if the setting is wrong, which is said once. */
  static synchronized Recorder of(String engine, String topology, Object setting) {
    if (!BY_TOPOLOGY.containsKey(topology)) {
      BY_TOPOLOGY.put(topology, null);
      try {
        Recorder recorder = new Recorder(engine, new Options(setting == null ? "" : "" + setting));
        recorder.stream.start(recorder::record, () -> recorder.isStopped = true);
        BY_TOPOLOGY.put(topology, recorder);
      } catch (RuntimeException | LinkageError failure) {
        log("off: " + SETTING + ": " + failure.getMessage());
      }
    }
    return BY_TOPOLOGY.get(topology);
  }

  private static void log(String message) {
    System.err.println("weir-hooks: " + message);
  }

  void add(Lane lane) {
    arrivals.add(lane);
  }

  private void record() {
    long flushedNs = Clock.nowNs();
    for (boolean isLast = false; !isLast; ) {
      LockSupport.parkNanos(timelines.isEmpty() ? TICK_NS : SLICE_NS);
      isLast = isStopped;
      long nowNs = Clock.nowNs();
      admit();
      timelines.forEach(timeline -> timeline.slice(nowNs));
      if (isLast || nowNs - flushedNs >= TICK_NS) {
        timelines.forEach(timeline -> timeline.write(nowNs));
        stream.flush(description, nowNs, isLast);
        timelines.removeIf(timeline -> timeline.lane.first.hasEnded);
        flushedNs = nowNs;
      }
    }
  }

  private void admit() {
    if (arrivals.isEmpty()) {
      return;
    }
    for (Lane lane = arrivals.poll(); lane != null; lane = arrivals.poll()) {
      timelines.add(new Timeline(lane, ++lastId, stream.text));
    }
    Set<String> lines = new LinkedHashSet<>();
    for (Timeline timeline : timelines) {
      Task task = timeline.lane.first;
      lines.add(stream.text.worker(timeline.id, timeline.lane.name));
      task.producers.forEach(producer -> lines.add(stream.text.edge(producer, task.component)));
    }
    description = TraceText.bytes(String.join("", lines));
  }
}
