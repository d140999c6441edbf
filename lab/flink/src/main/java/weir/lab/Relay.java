package weir.lab;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A job that computes and sends: events + pack -> check -> store + meter. See docs/lab.md. */
final class Relay {
  private Relay() {}

  static void build(StreamExecutionEnvironment environment, Settings settings) {
    environment.setParallelism((int) settings.number("parallelism", 1));
    boolean isApart = settings.number("apart", 0) != 0;
    DataStream<Parcel> packed =
        environment
            .fromSource(
                new Generator(settings, "events", 1.0 / environment.getParallelism()),
                WatermarkStrategy.noWatermarks(),
                "events")
            .map(Planted::wrap)
            .map(new Step(settings, "pack"))
            .name("pack");
    DataStream<Parcel> checked =
        packed
            .rebalance()
            .map(new Step(settings, "check"))
            .name("check")
            .slotSharingGroup(isApart ? "check" : "default");
    (isApart ? checked.rebalance() : checked)
        .map(new Step(settings, "store"))
        .name("store")
        .slotSharingGroup(isApart ? "store" : "default")
        .filter(new Meter<>(settings.text("meter", "")))
        .name("meter");
  }

  private static final class Step extends RichMapFunction<Parcel, Parcel> {
    private static final long serialVersionUID = 1;

    private final Work work;

    Step(Settings settings, String name) {
      work = new Work(settings, name, settings.number(name, 0.5));
    }

    @Override
    public void open(OpenContext context) {
      work.open(getRuntimeContext());
    }

    @Override
    public Parcel map(Parcel parcel) {
      work.spend();
      return parcel;
    }
  }
}
