package weir.queries;

import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.util.Collector;

/** The functions of the operators that have no window. */
final class Operators {
  private Operators() {}

  private abstract static class Metered<T> extends RichFlatMapFunction<T, Event> {
    private static final long serialVersionUID = 1;

    final Step step;
    final RunClock clock;
    transient Intake intake;
    transient Outlet outlet;

    Metered(Step step, RunClock clock) {
      this.step = step;
      this.clock = clock;
    }

    @Override
    public void open(OpenContext context) throws Exception {
      intake = new Intake(step, clock, getRuntimeContext());
      outlet = new Outlet(step, clock, getRuntimeContext());
    }

    @Override
    public void close() {
      if (outlet != null) {
        intake.report(getRuntimeContext());
        report();
      }
    }

    void report() {
      outlet.report(getRuntimeContext());
    }
  }

  /**
   * Emits each record no sooner than it is due. Each number that it takes stands for a slice of the
   * run, and between two slices Flink can take a checkpoint.
   */
  static final class Source extends Metered<Long> {
    static final long SLICE_NS = 5_000_000;
    private static final long serialVersionUID = 1;

    private final double gapNs;
    private long sliceEndNs;
    private long next;

    Source(Step step, RunClock clock) {
      super(step, clock);
      gapNs = 1e9 / step.number("rate");
    }

    @Override
    public void open(OpenContext context) throws Exception {
      super.open(context);
      next = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
    }

    @Override
    public void flatMap(Long turn, Collector<Event> output) throws Exception {
      sliceEndNs += SLICE_NS;
      long nowNs = clock.nowNs();
      for (; nowNs < sliceEndNs && !Thread.currentThread().isInterrupted(); nowNs = clock.nowNs()) {
        LockSupport.parkNanos(sliceEndNs - nowNs);
      }
      for (; next * gapNs < sliceEndNs && nowNs < clock.lengthNs; next += step.parallelism) {
        nowNs = intake.take();
        outlet.pass((long) (next * gapNs), next, nowNs, output);
      }
    }
  }

  /** A filter or a map. */
  static final class Stateless extends Metered<Event> {
    private static final long serialVersionUID = 1;

    private final boolean filters;

    Stateless(Step step, RunClock clock) {
      super(step, clock);
      filters = step.is("kind", "filter") && step.number("selectivity") <= 1;
    }

    @Override
    public void flatMap(Event event, Collector<Event> output) throws Exception {
      if (filters) {
        outlet.filter(event, intake.take(), output);
      } else {
        outlet.pass(event.dueNs, Fields.digest(event), intake.take(), output);
      }
    }
  }

  /** An aggregate without a window: a sum for each key. */
  static final class RunningSum extends Metered<Event> {
    private static final long serialVersionUID = 1;

    private transient ValueState<Event> sum;

    RunningSum(Step step, RunClock clock) {
      super(step, clock);
    }

    @Override
    public void open(OpenContext context) throws Exception {
      super.open(context);
      sum = getRuntimeContext().getState(new ValueStateDescriptor<>("sum", QueryJob.EVENTS));
    }

    @Override
    public void flatMap(Event event, Collector<Event> output) throws Exception {
      long nowNs = intake.take();
      if (nowNs < clock.lengthNs) {
        Event before = sum.value();
        Event after = before == null ? event : Fields.combined(before, event);
        sum.update(after);
        outlet.pass(event.dueNs, after.numbers[0], nowNs, output);
      }
    }
  }

  /** Chained before a window, since Flink's window functions do not see records as they come. */
  static final class WindowEntry extends Metered<Event> {
    private static final long serialVersionUID = 1;

    WindowEntry(Step step, RunClock clock) {
      super(step, clock);
    }

    @Override
    public void flatMap(Event event, Collector<Event> output) throws Exception {
      if (intake.take() < clock.lengthNs) {
        output.collect(event);
      }
    }

    @Override
    void report() {}
  }

  /** Adds up the latency of what comes in each of the last two quarters of the run. */
  static final class Sink extends Metered<Event> {
    private static final long serialVersionUID = 1;

    private final Counts results = new Counts(0, 0);
    private final Counts latencyUs = new Counts(0, 0);

    Sink(Step step, RunClock clock) {
      super(step, clock);
    }

    @Override
    public void flatMap(Event event, Collector<Event> output) throws Exception {
      long nowNs = intake.take();
      if (nowNs >= clock.lengthNs / 2 && nowNs < clock.lengthNs) {
        int quarter = nowNs < clock.lengthNs / 4 * 3 ? 0 : 1;
        results.values[quarter]++;
        latencyUs.values[quarter] += (nowNs - event.dueNs) / 1000;
      }
    }

    @Override
    void report() {
      getRuntimeContext().addAccumulator("results " + step.index, results);
      getRuntimeContext().addAccumulator("latency_us " + step.index, latencyUs);
    }
  }
}
