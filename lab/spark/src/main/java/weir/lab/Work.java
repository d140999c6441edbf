package weir.lab;

import java.io.Serializable;
import java.util.SplittableRandom;

/** What one task does. Most work is a wait, so that 16 slots act like 16 cores on any machine. */
interface Work extends Serializable {
  /** Does the work of a task that has read {@code records} records. */
  void run(int task, long records);

  static Work fixed(long ms) {
    return (task, records) -> waitMs(ms);
  }

  /** Waits {@code medianMs} times a log-normal factor that depends only on seed and task. */
  static Work varied(long medianMs, double sigma, long seed) {
    return (task, records) -> {
      double normal = new SplittableRandom(seed * 1_000_003 + task).nextGaussian();
      waitMs(Math.round(medianMs * Math.exp(sigma * normal)));
    };
  }

  static void waitMs(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException killed) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("the task was killed", killed);
    }
  }

  static void computeMs(long ms) {
    long endNs = System.nanoTime() + ms * 1_000_000;
    while (System.nanoTime() < endNs) {
      Thread.onSpinWait();
    }
  }
}
