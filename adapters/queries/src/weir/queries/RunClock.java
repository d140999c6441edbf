package weir.queries;

import java.io.IOException;
import java.io.Serializable;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskexecutor.GlobalAggregateManager;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;

/** The time since the run began, which is when the last of its instances was ready. */
final class RunClock implements Serializable {
  /** The run is counted in this many equal ticks. */
  static final int TICKS = 128;

  private static final long serialVersionUID = 1;
  private static final long POLL_MS = 10;
  private static final long LEAD_NS = 15_000_000;

  final long lengthNs;
  final boolean hasEventTime;
  private final int instances;
  private transient GlobalAggregateManager jobManager;
  private transient boolean hasStarted;
  private transient long startNs;

  RunClock(long lengthNs, boolean hasEventTime, int instances) {
    this.lengthNs = lengthNs;
    this.hasEventTime = hasEventTime;
    this.instances = instances;
  }

  /** Event time does not start on a window's edge, as that of a real stream does not. */
  static long timestampOf(long timeNs) {
    return 1_700_000_012_347L + timeNs / 1_000_000;
  }

  void open(RuntimeContext context, boolean answersRollCall) throws IOException {
    jobManager = ((StreamingRuntimeContext) context).getGlobalAggregateManager();
    if (answersRollCall) {
      report(1);
    }
  }

  /** The first call waits for the start. */
  long nowNs() throws IOException, InterruptedException {
    while (!hasStarted) {
      long wallStartNs = report(0);
      hasStarted = wallStartNs != 0;
      startNs = System.nanoTime() + (wallStartNs - wallNs());
      if (!hasStarted) {
        Thread.sleep(POLL_MS);
      }
    }
    return System.nanoTime() - startNs;
  }

  /** TICKS once the run is over. */
  int tickAt(long timeNs) {
    return timeNs >= lengthNs ? TICKS : (int) (Math.max(timeNs, 0) * TICKS / lengthNs);
  }

  private long report(int ready) throws IOException {
    return jobManager.updateGlobalAggregate("start", ready, new RollCall(instances));
  }

  private static long wallNs() {
    return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
  }

  /** Runs on the JobManager. Holds how many are missing, and the start once none is. */
  private static final class RollCall implements AggregateFunction<Integer, long[], Long> {
    private static final long serialVersionUID = 1;

    private final int instances;

    RollCall(int instances) {
      this.instances = instances;
    }

    @Override
    public long[] createAccumulator() {
      return new long[] {instances, 0};
    }

    @Override
    public long[] add(Integer ready, long[] state) {
      long missing = state[0] - ready;
      return new long[] {missing, ready > 0 && missing == 0 ? wallNs() + LEAD_NS : state[1]};
    }

    @Override
    public Long getResult(long[] state) {
      return state[1];
    }

    @Override
    public long[] merge(long[] one, long[] other) {
      throw new UnsupportedOperationException("there is one roll call");
    }
  }
}
