package weir.lab;

import java.util.Random;

/** The world outside a job: records arrive by the clock, whether or not the job takes them. */
final class Load {
  private final double noise;
  private final double limit;
  private final Random random = new Random(1);
  private double perSecond;
  private double gust = 1;
  private double arrived;
  private long updatedMs = System.currentTimeMillis();
  private long nextGustMs;

  Load(double perSecond, double noise, double limit) {
    this.perSecond = perSecond;
    this.noise = noise;
    this.limit = limit;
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
  }

  synchronized double perSecond() {
    return perSecond;
  }
}
