package weir.lab.topologies;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The tuples that a component has taken, by its own count. For a spout it is also the position in a
 * queue outside, which fills at a steady rate. Both outlast a rescale.
 */
public final class Truth {
  private static final Map<String, Truth> ALL = new ConcurrentHashMap<>();

  private final Part part;
  private final long startNs = System.nanoTime();
  private final AtomicLong taken = new AtomicLong();
  private long committed;
  private long committedNs = startNs;

  private Truth(Part part) {
    this.part = part;
  }

  /** All tasks of a component share one. */
  public static Truth of(Part part) {
    return ALL.computeIfAbsent(part.topology() + "/" + part.name(), key -> new Truth(part));
  }

  /** By component, what each has taken and what waits for it outside. */
  public static Map<String, Object> report(String topology) {
    Map<String, Object> report = new TreeMap<>();
    for (Truth truth : ALL.values()) {
      if (truth.part.topology().equals(topology)) {
        long taken = truth.taken.get();
        report.put(
            truth.part.name(),
            Map.of("taken", taken, "waiting", Math.max(truth.arrived() - taken, 0)));
      }
    }
    return report;
  }

  /** In the queue outside, since the start. */
  public long arrived() {
    return (long) (part.number("rate", 0) * (System.nanoTime() - startNs) / 1e9);
  }

  /** As far as a Kafka spout would have told its broker. */
  public synchronized long committed() {
    return committed;
  }

  /** Takes the next tuple from outside, if one is there. */
  public synchronized boolean poll() {
    if (System.nanoTime() - committedNs > part.number("commit", 0) * 1e9) {
      committed = taken.get();
      committedNs = System.nanoTime();
    }
    if (taken.get() >= arrived()) {
      return false;
    }
    count();
    return true;
  }

  void count() {
    taken.incrementAndGet();
  }
}
