package weir.flink;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import weir.common.Clock;

/**
 * The collector's pauses in this tick. They stop the recorder too, so a pause that it finds after a
 * nap has just ended, to within the nap. The JVM's own notices come too late to be used.
 */
final class Pauses {
  private final List<GarbageCollectorMXBean> collectors = new ArrayList<>();
  private final List<long[]> spansNs = new ArrayList<>();
  private long totalMs;
  private long lookedNs = Clock.nowNs();

  Pauses() {
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      // These count time in which the job runs on.
      if (!collector.getName().matches(".*Cycles|ConcurrentMarkSweep")) {
        collectors.add(collector);
      }
    }
    totalMs = readTotalMs();
  }

  private long readTotalMs() {
    long sumMs = 0;
    for (GarbageCollectorMXBean collector : collectors) {
      sumMs += collector.getCollectionTime();
    }
    return sumMs;
  }

  void look() {
    long pausedMs = readTotalMs() - totalMs;
    long nowNs = Clock.nowNs();
    if (pausedMs > 0) {
      spansNs.add(new long[] {Math.max(lookedNs, nowNs - pausedMs * 1_000_000), nowNs});
      totalMs += pausedMs;
    }
    lookedNs = nowNs;
  }

  int count() {
    return spansNs.size();
  }

  long startNs(int index) {
    return spansNs.get(index)[0];
  }

  long endNs(int index) {
    return spansNs.get(index)[1];
  }

  void clear() {
    spansNs.clear();
  }
}
