package weir.lab;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.AsyncDataStream;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Word count and the six Nexmark queries of the DS2 paper, with short windows and slow records. */
public final class Queries {
  private static final int WORDS = 2000;

  private final StreamExecutionEnvironment environment;
  private final Settings settings;

  Queries(StreamExecutionEnvironment environment, Settings settings) {
    this.environment = environment;
    this.settings = settings;
  }

  /** For submission as a jar. */
  public static void main(String[] words) throws Exception {
    StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
    Settings settings = new Settings(words);
    new Queries(environment, settings).build();
    environment.executeAsync(settings.name());
  }

  void build() {
    environment.setParallelism((int) settings.number("parallelism", 1));
    long checkpointMs = (long) (1000 * settings.number("checkpoint", 5));
    if (checkpointMs > 0) {
      environment.enableCheckpointing(checkpointMs);
    }
    DataStream<Event> results = query(settings.text("query", "wordcount"));
    for (int more = (int) settings.number("sinks", 1); more-- > 1; ) {
      results
          .sinkTo(new DiscardingSink<>())
          .name("a sink with a name of ordinary length, number " + more)
          .setParallelism(results.getParallelism());
    }
    results.sinkTo(Sinks.of(settings)).name("out").setParallelism(results.getParallelism());
  }

  private DataStream<Event> query(String name) {
    return switch (name) {
      case "wordcount" -> count(step(source("sentences", 1), "split", 33, Queries::split), 26);
      case "count" -> count(source("words", 1), 40);
      case "q1" -> step(source("bids", 1), "convert", 66, Queries::toEuros);
      case "q2" ->
          step(source("bids", 1), "select", 52, selectAuctions(settings.number("passes", 1) != 0));
      case "q3" -> localItems();
      case "q5" -> window(source("bids", 1), "hot-items", sliding(4, 2), 27, false);
      case "q8" -> window(personsAndAuctions(), "new-users", tumbling(5), 43, true);
      case "q11" -> window(source("bids", 1), "sessions", sessions(1), 60, false);
      case "forward" -> forward();
      case "timers" -> publish(Periodic.timers(source("orders", 1), settings));
      case "window" -> publish(Periodic.window(source("orders", 1), settings));
      case "sql" -> sqlTotals();
      case "async" -> lookUp(source("orders", 1));
      case "async-source" -> lookUp(generator("orders", 1));
      case "totals" -> totals();
      case "kafka" -> count(step(kafka(), "parse", 20, (event, out) -> out.collect(event)), 20);
      default -> new Troubles(environment, settings).query(name);
    };
  }

  private static void split(Event sentence, Collector<Event> out) {
    for (int word = 0; word < 2; word++) {
      out.collect(new Event(sentence.sequence, (2 * sentence.sequence + word) % WORDS, 1));
    }
  }

  private static void toEuros(Event bid, Collector<Event> out) {
    out.collect(new Event(bid.sequence, bid.key, bid.value * 908 / 1000));
  }

  private static Operators.Step selectAuctions(boolean passesAny) {
    return (bid, out) -> {
      if (passesAny && bid.key % 123 == 0) {
        out.collect(bid);
      }
    };
  }

  private static void selectStates(Event person, Collector<Event> out) {
    if (person.value % 2 == 0) {
      out.collect(person);
    }
  }

  private DataStream<Event> localItems() {
    DataStream<Event> locals = step(source("persons", 0.2), "local", 90, Queries::selectStates);
    return named(
        source("auctions", 0.8)
            .connect(locals)
            .keyBy(auction -> auction.key, person -> person.key)
            .flatMap(new Operators.Join(new Work(settings, "join", 58))),
        "join");
  }

  private DataStream<Event> personsAndAuctions() {
    return source("auctions", 0.75).union(source("persons", 0.25));
  }

  /** Two tasks joined by a forward edge, of which only the second is slow. */
  private DataStream<Event> forward() {
    DataStream<Event> first = step(source("bids", 1), "first", 2, Queries::toEuros);
    return step(first, "second", 25, Queries::toEuros).startNewChain();
  }

  private DataStream<Event> publish(DataStream<Event> results) {
    return step(results.rebalance(), "publish", 20, Queries::toEuros);
  }

  @SuppressWarnings("unchecked")
  private DataStream<Event> sqlTotals() {
    try {
      Object query = Class.forName("weir.lab.SqlTotals").getConstructor().newInstance();
      return ((BiFunction<DataStream<Event>, Settings, DataStream<Event>>) query)
          .apply(generator("orders", 1), settings);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalArgumentException("only the contest's build has SQL", failure);
    }
  }

  /** Each instance takes 50 records a second, and looks idle until it gets more. */
  private DataStream<Event> lookUp(DataStream<Event> orders) {
    Operators.LookUp call = new Operators.LookUp(new Work(settings, "enrich", 0), 200);
    return named(AsyncDataStream.orderedWait(orders, call, 1, TimeUnit.MINUTES, 10), "enrich");
  }

  /** Nearly all of its work comes when its window fires. */
  private DataStream<Event> totals() {
    DataStream<Event> totals = window(source("orders", 1), "totals", tumbling(2), 0, false);
    Work work = new Work(settings, "totals", 25);
    return totals
        .flatMap(new Operators.Stateless(work, Queries::toEuros))
        .name("publish")
        .setParallelism(totals.getParallelism());
  }

  private DataStream<Event> source(String stream, double share) {
    return generator(stream, share).rebalance();
  }

  private DataStream<Event> generator(String stream, double share) {
    Generator generator = new Generator(settings, stream, share);
    return environment
        .fromSource(generator, WatermarkStrategy.forMonotonousTimestamps(), stream)
        .uid(stream)
        .setParallelism(1)
        .setMaxParallelism(1);
  }

  private DataStream<Event> kafka() {
    String job = settings.name();
    return environment
        .fromSource(Topic.source(settings), WatermarkStrategy.noWatermarks(), "topic")
        .map(text -> Topic.read(job, text));
  }

  private SingleOutputStreamOperator<Event> step(
      DataStream<Event> input, String name, double costMs, Operators.Step step) {
    return named(
        input.flatMap(new Operators.Stateless(new Work(settings, name, costMs), step)), name);
  }

  private DataStream<Event> count(DataStream<Event> words, double costMs) {
    Operators.Count count =
        new Operators.Count(new Work(settings, "count", costMs), settings.name());
    return named(words.keyBy(word -> word.key).flatMap(count), "count");
  }

  /** Firing a window costs a tenth of what adding a record to it does. */
  private DataStream<Event> window(
      DataStream<Event> input,
      String name,
      WindowAssigner<Object, TimeWindow> windows,
      double costMs,
      boolean joins) {
    return named(
        input
            .keyBy(event -> event.key)
            .window(windows)
            .aggregate(
                new Operators.Tally(new Work(settings, name, costMs)),
                new Operators.Fire(new Work(settings, name, costMs / 10), joins)),
        name);
  }

  private SingleOutputStreamOperator<Event> named(
      SingleOutputStreamOperator<Event> operator, String name) {
    int parallelism = (int) settings.number(name, environment.getParallelism());
    return operator.name(name).uid(name).setParallelism(parallelism);
  }

  private static WindowAssigner<Object, TimeWindow> sliding(int sizeSeconds, int slideSeconds) {
    return SlidingEventTimeWindows.of(
        Duration.ofSeconds(sizeSeconds), Duration.ofSeconds(slideSeconds));
  }

  private static WindowAssigner<Object, TimeWindow> tumbling(int seconds) {
    return TumblingEventTimeWindows.of(Duration.ofSeconds(seconds));
  }

  private static WindowAssigner<Object, TimeWindow> sessions(int gapSeconds) {
    return EventTimeSessionWindows.withGap(Duration.ofSeconds(gapSeconds));
  }
}
