package weir.queries;

import java.time.Duration;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.datastream.WindowedStream;
import org.apache.flink.streaming.api.functions.windowing.RichWindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingProcessingTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingProcessingTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.api.windowing.windows.Window;
import org.apache.flink.util.Collector;

/** Aggregates and joins, on Flink's own windows. */
final class Windows {
  private Windows() {}

  static SingleOutputStreamOperator<Event> apply(
      KeyedStream<Event, Integer> input, Step step, RunClock clock) {
    long size = (long) step.number("window");
    long slide = (long) step.number("slide");
    if (step.is("unit", "records")) {
      return finish(
          size == slide ? input.countWindow(size) : input.countWindow(size, slide), step, clock);
    }
    return finish(
        input.window(assigner(Duration.ofMillis(size), Duration.ofMillis(slide), clock)),
        step,
        clock);
  }

  private static WindowAssigner<Object, TimeWindow> assigner(
      Duration size, Duration slide, RunClock clock) {
    if (clock.hasEventTime) {
      return size.equals(slide)
          ? TumblingEventTimeWindows.of(size)
          : SlidingEventTimeWindows.of(size, slide);
    }
    return size.equals(slide)
        ? TumblingProcessingTimeWindows.of(size)
        : SlidingProcessingTimeWindows.of(size, slide);
  }

  private static <W extends Window> SingleOutputStreamOperator<Event> finish(
      WindowedStream<Event, Integer, W> windows, Step step, RunClock clock) {
    return step.is("kind", "join")
        ? windows.apply(new Firing<>(step, clock), QueryJob.EVENTS)
        : windows.reduce(Fields::combined, new Firing<>(step, clock), QueryJob.EVENTS);
  }

  /** A join pairs the two sides of a key's window, as DataStream.join does. */
  private static final class Firing<W extends Window>
      extends RichWindowFunction<Event, Event, Integer, W> {
    private static final long serialVersionUID = 1;

    private final Step step;
    private final RunClock clock;
    private final boolean joins;
    private final int left;
    private transient Outlet outlet;
    private long firings;
    private long lateMs;

    Firing(Step step, RunClock clock) {
      this.step = step;
      this.clock = clock;
      this.joins = step.is("kind", "join");
      this.left = step.inputs()[0];
    }

    @Override
    public void open(OpenContext context) throws Exception {
      clock.open(getRuntimeContext(), false);
      outlet = new Outlet(step, clock, getRuntimeContext());
    }

    @Override
    public void apply(Integer key, W window, Iterable<Event> events, Collector<Event> output)
        throws Exception {
      long nowNs = clock.nowNs();
      if (nowNs >= clock.lengthNs) {
        return;
      }
      if (window instanceof TimeWindow && nowNs >= clock.lengthNs / 2) {
        long nowMs = clock.hasEventTime ? RunClock.timestampOf(nowNs) : System.currentTimeMillis();
        firings++;
        lateMs += nowMs - window.maxTimestamp();
      }
      for (Event one : events) {
        if (!joins) {
          outlet.emit(one.dueNs, Fields.digest(one), nowNs, output);
        } else if (one.sender == left) {
          pair(one, events, output);
        }
      }
    }

    private void pair(Event one, Iterable<Event> events, Collector<Event> output) throws Exception {
      for (Event other : events) {
        if (other.sender != left) {
          long digest = Fields.digest(one) + Fields.digest(other);
          outlet.emit(Math.min(one.dueNs, other.dueNs), digest, clock.nowNs(), output);
        }
      }
    }

    @Override
    public void close() {
      if (outlet != null) {
        outlet.report(getRuntimeContext());
        getRuntimeContext().addAccumulator("firings " + step.index, new Counts(firings));
        getRuntimeContext().addAccumulator("late_ms " + step.index, new Counts(lateMs));
      }
    }
  }
}
