package weir.queries;

import java.util.SplittableRandom;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.util.Collector;

/** Makes the records that one instance emits, and counts them by the lane that they go to. */
final class Outlet {
  private final Step step;
  private final RunClock clock;
  private final SplittableRandom random;
  private final double selectivity;
  private final Fields fields;
  private final Step[] readers;
  private final Counts[] sent;
  private long emittedInSecondHalf;

  Outlet(Step step, RunClock clock, RuntimeContext context) {
    this.step = step;
    this.clock = clock;
    random =
        new SplittableRandom(
            (long) step.index << Integer.SIZE | context.getTaskInfo().getIndexOfThisSubtask());
    selectivity = step.number("selectivity");
    fields = new Fields(step);
    readers = step.readers.toArray(new Step[0]);
    sent = new Counts[readers.length];
    for (int i = 0; i < readers.length; i++) {
      sent[i] = new Counts(new long[readers[i].lanes() * RunClock.TICKS]);
    }
  }

  /** Emits as many records as the selectivity says, on average. */
  void pass(long dueNs, long digest, long nowNs, Collector<Event> output) {
    for (int left = (int) (selectivity + random.nextDouble()); left > 0; left--) {
      emit(dueNs, digest + left, nowNs, output);
    }
  }

  /** Passes the record itself on, or drops it. */
  void filter(Event event, long nowNs, Collector<Event> output) {
    if (((Fields.digest(event) + random.nextInt()) & 0xffffff) < selectivity * 0x1p24) {
      send(event, nowNs, output);
    }
  }

  void emit(long dueNs, long digest, long nowNs, Collector<Event> output) {
    send(fields.derived(dueNs, digest), nowNs, output);
  }

  private void send(Event event, long nowNs, Collector<Event> output) {
    int tick = clock.tickAt(nowNs);
    if (tick == RunClock.TICKS) {
      return;
    }
    emittedInSecondHalf += tick >= RunClock.TICKS / 2 ? 1 : 0;
    event.dice = random.nextInt() >>> 1;
    event.sender = step.index;
    for (int i = 0; i < readers.length; i++) {
      sent[i].values[laneOf(event, readers[i]) * RunClock.TICKS + tick]++;
    }
    output.collect(event);
  }

  void report(RuntimeContext context) {
    context.addAccumulator("emitted " + step.index, new Counts(emittedInSecondHalf));
    for (int i = 0; i < readers.length; i++) {
      context.addAccumulator("sent " + step.index + " " + readers[i].index, sent[i]);
    }
  }

  private static int laneOf(Event event, Step reader) {
    return reader.isKeyed
        ? KeyGroupRangeAssignment.assignKeyToParallelOperator(
            reader.keyOf(event), reader.keyGroups(), reader.parallelism)
        : 0;
  }
}
