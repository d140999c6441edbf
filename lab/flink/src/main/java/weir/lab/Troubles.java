package weir.lab;

import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;

/** Jobs with the troubles of production, for `weir explain`. Their operators compute. */
final class Troubles {
  private final StreamExecutionEnvironment environment;
  private final Settings settings;

  Troubles(StreamExecutionEnvironment environment, Settings settings) {
    this.environment = environment;
    this.settings = settings;
  }

  DataStream<Event> query(String name) {
    return switch (name) {
      case "splits" -> totals(splits());
      case "topic" -> totals(topic());
      case "poison" -> orders().rebalance().map(new Parse(settings)).name("parse");
      case "chain" -> chain();
      case "profiles" -> profiles();
      default -> throw new IllegalArgumentException("there is no query " + name);
    };
  }

  /** Work that no compiler can drop. A round takes a few nanoseconds. */
  static long churn(long seed, int rounds) {
    long value = seed | 1;
    for (int round = 0; round < rounds; round++) {
      value ^= value << 13;
      value ^= value >>> 7;
      value ^= value << 17;
    }
    return value;
  }

  private DataStream<Event> orders() {
    return environment
        .fromSource(
            new Generator(settings, "orders", 1), WatermarkStrategy.noWatermarks(), "orders")
        .setParallelism(1)
        .setMaxParallelism(1);
  }

  private DataStream<Event> splits() {
    WatermarkStrategy<Event> strategy = WatermarkStrategy.forMonotonousTimestamps();
    if (settings.number("idleness", 0) > 0) {
      strategy = strategy.withIdleness(Duration.ofSeconds((long) settings.number("idleness", 0)));
    }
    return environment
        .fromSource(new Splits(settings), strategy, "orders")
        .setParallelism((int) settings.number("readers", 4));
  }

  private DataStream<Event> topic() {
    String job = settings.name();
    return environment
        .fromSource(Topic.source(settings), WatermarkStrategy.forMonotonousTimestamps(), "topic")
        .map(text -> Topic.read(job, text));
  }

  private DataStream<Event> totals(DataStream<Event> orders) {
    return orders
        .keyBy(order -> order.key)
        .window(TumblingEventTimeWindows.of(Duration.ofSeconds(2)))
        .reduce((first, second) -> first)
        .name("totals")
        .map(new Score(settings.number("publish", 100_000)))
        .name("publish");
  }

  /** Three operators of one class, so that only its place in the chain tells them apart. */
  private DataStream<Event> chain() {
    DataStream<Event> stream = orders().rebalance();
    for (String name : new String[] {"decode", "enrich", "encode"}) {
      stream = stream.map(new Score(settings.number(name + "-rounds", 100_000))).name(name);
    }
    return stream;
  }

  private DataStream<Event> profiles() {
    long keys = (long) settings.number("keys", 50_000);
    double skew = settings.number("skew", 1);
    return orders()
        .keyBy(order -> Profiles.keyOf(order.sequence, keys, skew))
        .transform("profiles", TypeInformation.of(Event.class), new Profiles(settings));
  }

  private static final class Score implements MapFunction<Event, Event> {
    private static final long serialVersionUID = 1;

    private final int rounds;

    Score(double rounds) {
      this.rounds = (int) rounds;
    }

    @Override
    public Event map(Event event) {
      event.value = churn(event.value, rounds);
      return event;
    }
  }

  /** Fails on the record whose number is `bad`, however often that is replayed. */
  private static final class Parse implements MapFunction<Event, Event> {
    private static final long serialVersionUID = 1;

    private final double bad;

    Parse(Settings settings) {
      this.bad = settings.number("bad", -1);
    }

    @Override
    public Event map(Event event) {
      try {
        event.value = Long.parseLong(event.sequence == bad ? "12,50" : "1250");
      } catch (NumberFormatException cause) {
        throw new IllegalStateException("cannot parse order " + event.sequence, cause);
      }
      return event;
    }
  }
}
