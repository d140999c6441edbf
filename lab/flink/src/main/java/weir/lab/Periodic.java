package weir.lab;

import java.time.Duration;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.KeyedStream;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.Collector;

/** Operators that are cheap, keep their records, and emit them all at once every `period`. */
final class Periodic {
  private Periodic() {}

  /** By processing-time timers, of which the job's plan says nothing. */
  static DataStream<Event> timers(DataStream<Event> input, Settings settings) {
    return byRecord(input).process(new Flush(periodMs(settings))).name("flush").setParallelism(1);
  }

  /** By a tumbling window. */
  static DataStream<Event> window(DataStream<Event> input, Settings settings) {
    return byRecord(input)
        .window(TumblingEventTimeWindows.of(Duration.ofMillis(periodMs(settings))))
        .reduce((first, second) -> second)
        .name("totals")
        .setParallelism(1);
  }

  private static KeyedStream<Event, Long> byRecord(DataStream<Event> input) {
    return input.keyBy(event -> event.sequence);
  }

  private static long periodMs(Settings settings) {
    return (long) (1000 * settings.number("period", 60));
  }

  private static final class Flush extends KeyedProcessFunction<Long, Event, Event> {
    private static final long serialVersionUID = 1;
    private final long periodMs;
    private transient ValueState<Event> kept;

    Flush(long periodMs) {
      this.periodMs = periodMs;
    }

    @Override
    public void open(OpenContext context) {
      kept = getRuntimeContext().getState(new ValueStateDescriptor<>("kept", Event.class));
    }

    @Override
    public void processElement(Event event, Context context, Collector<Event> out)
        throws Exception {
      kept.update(event);
      long nowMs = context.timerService().currentProcessingTime();
      context.timerService().registerProcessingTimeTimer(nowMs - nowMs % periodMs + periodMs);
    }

    @Override
    public void onTimer(long timeMs, OnTimerContext context, Collector<Event> out)
        throws Exception {
      out.collect(kept.value());
      kept.clear();
    }
  }
}
