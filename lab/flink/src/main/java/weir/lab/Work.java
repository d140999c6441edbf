package weir.lab;

import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.RuntimeContext;

/**
 * An operator's cost for each record: a wait, as for a database, or with spin=1 time on a core.
 * With exponent=e the cost grows with the parallelism p, so that the capacity grows like p^e.
 */
final class Work implements Serializable {
  private static final long serialVersionUID = 1;
  private static final long SHORTEST_WAIT_NS = 5_000_000;

  private final String job;
  private final String operator;
  private final double costNs;
  private final double exponent;
  private final boolean spins;
  private long owedNs;

  Work(Settings settings, String operator, double costMs) {
    this.job = settings.name();
    this.operator = operator;
    this.costNs = costMs * 1e6 * settings.number("cost", 1);
    this.exponent = settings.number("exponent", 1);
    this.spins = settings.number("spin", 0) != 0;
  }

  void open(RuntimeContext context) {
    Truth.of(job).parallelism.put(operator, context.getTaskInfo().getNumberOfParallelSubtasks());
  }

  void spend() {
    Truth truth = Truth.of(job);
    if (truth.isPoisoned) {
      throw new IllegalStateException("the job was told to fail");
    }
    owedNs += (long) (costNs * Math.pow(truth.parallelism.get(operator), 1 - exponent));
    if (owedNs < SHORTEST_WAIT_NS) {
      return;
    }
    // What a late wake-up adds is taken off the next wait, so a busy machine does not add cost.
    long startNs = clockNs();
    for (long leftNs = owedNs; leftNs > 0; leftNs = owedNs - (clockNs() - startNs)) {
      if (Thread.currentThread().isInterrupted()) {
        break;
      }
      if (!spins) {
        LockSupport.parkNanos(leftNs);
      }
    }
    owedNs -= clockNs() - startNs;
  }

  private long clockNs() {
    return spins
        ? ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime()
        : System.nanoTime();
  }
}
