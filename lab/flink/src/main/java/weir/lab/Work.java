package weir.lab;

import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.RuntimeContext;

/**
 * An operator's cost for each record: a wait, as for a database, or with spin=1 time on a core. A
 * spin between 0 and 1 stands for a slow core: it computes for that part of the cost, and waits for
 * the rest. With core=s it computes all the time, on a SmallCore of that share. With exponent=e the
 * cost grows with the parallelism p, so that the capacity grows like p^e.
 */
final class Work implements Serializable {
  private static final long serialVersionUID = 1;
  private static final long SHORTEST_WAIT_NS = 5_000_000;
  // Several periods of a quota, since work that fits into one runs at a whole core's speed.
  private static final long SHORTEST_CONFINED_NS = 200_000_000;

  private final String job;
  private final String operator;
  private final double costNs;
  private final double exponent;
  private final double spin;
  private final double core;
  private final boolean shortensGauges;
  private long owedNs;

  Work(Settings settings, String operator, double costMs) {
    this.job = settings.name();
    this.operator = operator;
    this.costNs = costMs * 1e6 * settings.number("cost", 1);
    this.exponent = settings.number("exponent", 1);
    this.spin = settings.number("spin", 0);
    this.core = settings.number("core", 0);
    this.shortensGauges = settings.number("short-gauges", 0) != 0;
  }

  void open(RuntimeContext context) {
    Truth.of(job).parallelism.put(operator, context.getTaskInfo().getNumberOfParallelSubtasks());
    if (shortensGauges) {
      Gauges.shorten(context);
    }
  }

  void spend() {
    Truth truth = Truth.of(job);
    if (truth.isPoisoned) {
      throw new IllegalStateException("the job was told to fail");
    }
    owedNs += (long) (costNs * Math.pow(truth.parallelism.get(operator), 1 - exponent));
    if (owedNs < (core > 0 ? SHORTEST_CONFINED_NS : SHORTEST_WAIT_NS)) {
      return;
    }
    if (core > 0) {
      SmallCore.confine(core);
      compute(core * owedNs);
      owedNs = 0;
      return;
    }
    // What a late wake-up adds is taken off the next wait, so a busy machine does not add cost.
    long startNs = clockNs();
    if (spin > 0) {
      compute(spin * owedNs);
    }
    while (clockNs() - startNs < owedNs && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(owedNs - (clockNs() - startNs));
    }
    owedNs -= clockNs() - startNs;
  }

  private static void compute(double ns) {
    long endNs = cpuNs() + (long) ns;
    while (cpuNs() < endNs && !Thread.currentThread().isInterrupted()) {
      Thread.onSpinWait();
    }
  }

  private long clockNs() {
    return spin >= 1 ? cpuNs() : System.nanoTime();
  }

  private static long cpuNs() {
    return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
  }
}
