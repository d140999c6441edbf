package weir.lab;

import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** The world outside a job: records arrive by the clock, whether or not the job takes them. */
final class Load {
  private final double noise;
  private final double limit;
  private final Random random = new Random(1);

  /** From the records that had arrived at each change of the rate. */
  private final TreeMap<Double, Change> changes = new TreeMap<>();

  private double perSecond;
  private double gust = 1;
  private double arrived;
  private long updatedMs = System.currentTimeMillis();
  private long nextGustMs;

  Load(double perSecond, double noise, double limit) {
    this.perSecond = perSecond;
    this.noise = noise;
    this.limit = limit;
    changes.put(0.0, new Change(updatedMs, perSecond));
  }

  private record Change(long timeMs, double perSecond) {}

  /** When that record arrived, or would have without noise. */
  synchronized double arrivalMs(long sequence) {
    Map.Entry<Double, Change> last = changes.floorEntry((double) sequence);
    Change change = last.getValue();
    return change.timeMs() + (sequence - last.getKey()) * 1000 / change.perSecond();
  }

  synchronized long arrived() {
    long nowMs = System.currentTimeMillis();
    arrived = Math.min(limit, arrived + perSecond * gust * (nowMs - updatedMs) / 1000);
    updatedMs = nowMs;
    if (nowMs >= nextGustMs) {
      gust = 1 + noise * (2 * random.nextDouble() - 1);
      nextGustMs = nowMs + 3000;
    }
    return (long) arrived;
  }

  synchronized void multiply(double factor) {
    arrived();
    perSecond *= factor;
    changes.put(arrived, new Change(updatedMs, perSecond));
  }

  synchronized double perSecond() {
    return perSecond;
  }
}
