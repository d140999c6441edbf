package weir.queries;

import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamUtils;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Runs one query on made-up records for a set time, and leaves its counts in accumulators. The
 * arguments are the query's settings, and then the steps, inputs first.
 */
public final class QueryJob {
  static final TypeInformation<Event> EVENTS = Types.POJO(Event.class);

  private final StreamExecutionEnvironment environment;
  private final List<Step> steps = new ArrayList<>();
  private final List<DataStream<Event>> outputs = new ArrayList<>();
  private final RunClock clock;
  private final boolean isSql;

  private QueryJob(String[] arguments) {
    Step query = new Step(0, arguments[0]);
    isSql = query.is("sql", "true");
    environment = StreamExecutionEnvironment.getExecutionEnvironment(settings(query));
    environment.setBufferTimeout((long) query.number("timeout"));
    if (query.number("checkpoint") > 0) {
      environment.enableCheckpointing((long) query.number("checkpoint"));
    } else {
      environment.getCheckpointConfig().disableCheckpointing();
    }
    for (int i = 1; i < arguments.length; i++) {
      Step step = new Step(steps.size(), arguments[i]);
      steps.add(step);
      for (int input : step.is("kind", "source") || isSql ? new int[0] : step.inputs()) {
        steps.get(input).readers.add(step);
      }
    }
    int metered = steps.stream().filter(this::isMetered).mapToInt(step -> step.parallelism).sum();
    clock =
        new RunClock(
            (long) query.number("length") * 1_000_000, query.number("watermark") > 0, metered);
  }

  /** Flink calls this when the jar is run. */
  public static void main(String[] arguments) throws Exception {
    QueryJob job = new QueryJob(arguments);
    if (job.isSql) {
      job.buildInSql();
    } else {
      for (Step step : job.steps) {
        job.outputs.add(step.is("kind", "source") ? job.source(step) : job.operator(step));
      }
    }
    job.environment.executeAsync("weir model collect");
  }

  private static Configuration settings(Step query) {
    Configuration settings = new Configuration();
    settings.setString("restart-strategy.type", "none");
    settings.setString("pipeline.auto-watermark-interval", query.text("watermark"));
    settings.setString("pipeline.closure-cleaner-level", "NONE");
    settings.setString("state.backend.type", query.is("rocksdb", "true") ? "rocksdb" : "hashmap");
    settings.setString("execution.checkpointing.checkpoints-after-tasks-finish", "false");
    return settings;
  }

  /** Flink writes the code of SQL's operators, so they count nothing. */
  private boolean isMetered(Step step) {
    return !isSql || step.is("kind", "source") || step.is("kind", "sink");
  }

  private void buildInSql() {
    environment.setParallelism(steps.get(0).parallelism);
    Sql sql = new Sql(environment, steps);
    for (Step step : steps) {
      if (step.is("kind", "source")) {
        sql.addSource(step, source(step));
      } else if (step.is("kind", "sink")) {
        sql.results(step).flatMap(new Operators.Sink(step, clock), EVENTS);
      } else {
        sql.addOperator(step);
      }
    }
  }

  private DataStream<Event> source(Step step) {
    long slices = clock.lengthNs / Operators.Source.SLICE_NS + 1;
    DataStream<Long> turns =
        environment.fromSequence(1, slices * step.parallelism).setParallelism(step.parallelism);
    DataStream<Event> events =
        place(turns.flatMap(new Operators.Source(step, clock), EVENTS), step);
    WatermarkStrategy<Event> inOrder =
        WatermarkStrategy.<Event>forMonotonousTimestamps()
            .withTimestampAssigner((event, none) -> RunClock.timestampOf(event.dueNs));
    return clock.hasEventTime ? place(events.assignTimestampsAndWatermarks(inOrder), step) : events;
  }

  private DataStream<Event> operator(Step step) {
    boolean hasWindow = step.number("window") > 0;
    SingleOutputStreamOperator<Event> head =
        input(step)
            .flatMap(
                hasWindow
                    ? new Operators.WindowEntry(step, clock)
                    : step.is("kind", "aggregate")
                        ? new Operators.RunningSum(step, clock)
                        : step.is("kind", "sink")
                            ? new Operators.Sink(step, clock)
                            : new Operators.Stateless(step, clock),
                EVENTS);
    place(step.is("chain", "true") ? head : head.startNewChain(), step);
    if (!hasWindow) {
      return head;
    }
    return place(
        Windows.apply(
            DataStreamUtils.reinterpretAsKeyedStream(head, step::keyOf, Types.INT), step, clock),
        step);
  }

  private DataStream<Event> input(Step step) {
    DataStream<Event> all = null;
    for (int input : step.inputs()) {
      all = all == null ? outputs.get(input) : union(all, outputs.get(input));
    }
    if (step.isKeyed) {
      return all.keyBy(step::keyOf, Types.INT);
    }
    return step.is("partitioning", "rebalance") ? all.rebalance() : all;
  }

  @SuppressWarnings("unchecked") // union takes a generic array.
  private static DataStream<Event> union(DataStream<Event> one, DataStream<Event> other) {
    return one.union(other);
  }

  private static DataStream<Event> place(SingleOutputStreamOperator<Event> operator, Step step) {
    return operator
        .name(step.text("kind") + " " + step.index)
        .setParallelism(step.parallelism)
        .setMaxParallelism(step.keyGroups());
  }
}
