package weir.common;

import java.time.Instant;

/** Nanoseconds since the epoch, from a clock that never steps. */
public final class Clock {
  private static final long OFFSET_NS = offsetNs();

  private Clock() {}

  /** It never goes back. */
  public static long nowNs() {
    return System.nanoTime() + OFFSET_NS;
  }

  /** A reading is too low by any delay between the two clocks, so the highest is the best. */
  private static long offsetNs() {
    long bestNs = Long.MIN_VALUE;
    for (int i = 0; i < 5; i++) {
      Instant now = Instant.now();
      long epochNs = now.getEpochSecond() * 1_000_000_000 + now.getNano();
      bestNs = Math.max(bestNs, epochNs - System.nanoTime());
    }
    return bestNs;
  }
}
