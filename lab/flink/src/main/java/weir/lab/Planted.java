package weir.lab;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.datastream.AsyncDataStream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSource;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.async.AsyncFunction;
import org.apache.flink.streaming.api.functions.async.ResultFuture;
import org.apache.flink.util.Collector;

/** The jobs that test the agent. docs/lab.md draws them and lists their settings. */
final class Planted {
  private final StreamExecutionEnvironment environment;
  private final Settings settings;

  Planted(StreamExecutionEnvironment environment, Settings settings) {
    this.environment = environment;
    this.settings = settings;
  }

  void build() {
    environment.enableCheckpointing((long) (1000 * settings.number("checkpoint", 5)));
    environment
        .getCheckpointConfig()
        .enableUnalignedCheckpoints(settings.number("unaligned", 0) > 0);
    environment.setBufferTimeout((long) settings.number("flush", 100));
    if (settings.text("query", "").equals("words")) {
      words();
    } else if (settings.text("query", "").equals("relay")) {
      Relay.build(environment, settings);
    } else {
      pipeline();
    }
  }

  /** Bound by the CPU, and as cheap for each record as a real job gets. */
  private void words() {
    environment.setParallelism(2);
    environment
        .fromSequence(0, Long.MAX_VALUE / 2)
        .map(n -> "w" + n % 1000 + " x" + n % 997 + " y" + n % 991 + " z" + n % 983)
        .flatMap(
            (String line, Collector<Tuple2<String, Long>> words) -> {
              for (String word : line.split(" ")) {
                words.collect(Tuple2.of(word, 1L));
              }
            },
            Types.TUPLE(Types.STRING, Types.LONG))
        .keyBy(word -> word.f0, Types.STRING)
        .sum(1)
        .filter(new Meter<>(settings.text("meter", "")));
  }

  private void pipeline() {
    environment.getConfig().enableObjectReuse();
    DataStream<Parcel> events =
        source().setParallelism(width(1)).map(Planted::wrap).name("wrap").setParallelism(width(1));
    if (settings.number("audit", 0) > 0) {
      step(events.rebalance(), "audit", 6, 0);
    }
    DataStream<Parcel> parsed = step(events.rebalance(), "parse", 6, 4.8);
    DataStream<Parcel> enriched =
        step(step(parsed.rebalance(), "decode", 2, 0.4), "enrich", 2, 0.8);
    if (settings.number("lookup", 0) > 0) {
      Lookup lookup = new Lookup((long) settings.number("lookup", 0));
      enriched =
          AsyncDataStream.unorderedWait(enriched, lookup, 1, TimeUnit.MINUTES, 10)
              .name("lookup")
              .setParallelism(width(2));
    }
    step(enriched.keyBy(parcel -> parcel.key), "score", 4, 2.4)
        .rebalance()
        .filter(new Meter<>(settings.text("meter", "")))
        .name("meter")
        .setParallelism(width(1));
  }

  @SuppressWarnings("deprecation") // It is the one way to a SourceFunction that both versions have.
  private DataStreamSource<Event> source() {
    if (settings.number("legacy", 0) != 0) {
      return environment.fromCollection(new Paced(settings.number("rate", 100)), Event.class);
    }
    return environment.fromSource(
        new Generator(settings, "events", 1), WatermarkStrategy.noWatermarks(), "events");
  }

  private int width(int usual) {
    return (int) settings.number("parallelism", usual);
  }

  static Parcel wrap(Event event) {
    Parcel parcel = new Parcel();
    parcel.id = event.sequence;
    parcel.key = event.key;
    parcel.bornNs = System.nanoTime();
    return parcel;
  }

  private DataStream<Parcel> step(DataStream<Parcel> in, String name, int width, double costMs) {
    return in.map(new Step(settings, name, costMs)).name(name).setParallelism(width(width));
  }

  private static final class Step extends RichMapFunction<Parcel, Parcel> {
    private static final long serialVersionUID = 1;

    private final Delay delay = new Delay();
    private final double costMs;
    private final double slowSubtaskMs;
    private final double turnMs;
    private final long turn;
    private final double writingMs;

    Step(Settings settings, String name, double usualMs) {
      costMs = settings.number(name, usualMs);
      slowSubtaskMs = settings.number(name + ".1", costMs);
      turn = name.equals("enrich") ? 0 : 1;
      turnMs = settings.number(name + ".turn", 0);
      writingMs = settings.number(name + ".write", 0);
    }

    @Override
    public Parcel map(Parcel parcel) {
      boolean isItsTurn = turnMs > 0 && System.currentTimeMillis() / 5000 % 2 == turn;
      int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
      delay.spend(isItsTurn ? turnMs : subtask == 1 ? slowSubtaskMs : costMs);
      parcel.writingMs = writingMs;
      return parcel;
    }
  }

  /** Sleeps until the next event is due, as a SourceFunction does. */
  private static final class Paced implements Iterator<Event>, Serializable {
    private static final long serialVersionUID = 1;

    private final Delay delay = new Delay();
    private final double perSecond;
    private long next;

    Paced(double perSecond) {
      this.perSecond = perSecond;
    }

    @Override
    public boolean hasNext() {
      return true;
    }

    @Override
    public Event next() {
      delay.spend(1000 / perSecond);
      return new Event(next, next++, 0);
    }
  }

  /** A service that answers after a fixed time. */
  private record Lookup(long answerMs) implements AsyncFunction<Parcel, Parcel> {
    @Override
    public void asyncInvoke(Parcel parcel, ResultFuture<Parcel> answer) {
      CompletableFuture.delayedExecutor(answerMs, TimeUnit.MILLISECONDS, Runnable::run)
          .execute(() -> answer.complete(List.of(parcel)));
    }
  }
}
