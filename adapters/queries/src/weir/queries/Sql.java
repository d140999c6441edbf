package weir.queries;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * The steps between the sources and a sink as views in Flink SQL. Each view has the columns due,
 * dice, ts and txt, and then the numbers n0, n1 and so on.
 */
final class Sql {
  private final StreamTableEnvironment tables;
  private final List<Step> steps;

  Sql(StreamExecutionEnvironment environment, List<Step> steps) {
    this.tables = StreamTableEnvironment.create(environment);
    this.steps = steps;
  }

  void addSource(Step step, DataStream<Event> events) {
    String[] names = ("due,dice,txt" + columns(step, i -> "n" + i)).split(",");
    TypeInformation<?>[] types = new TypeInformation<?>[names.length];
    for (int i = 0; i < types.length; i++) {
      types[i] = i == 2 ? Types.STRING : Types.LONG;
    }
    Schema schema =
        Schema.newBuilder()
            .columnByMetadata("ts", DataTypes.TIMESTAMP_LTZ(3), "rowtime")
            .watermark("ts", "SOURCE_WATERMARK()")
            .build();
    tables.createTemporaryView(
        "v" + step.index, events.map(Sql::rowOf, Types.ROW_NAMED(names, types)), schema);
  }

  void addOperator(Step step) {
    String query =
        step.is("kind", "join")
            ? join(step)
            : step.is("kind", "aggregate") ? aggregate(step) : calculation(step);
    tables.createTemporaryView("v" + step.index, tables.sqlQuery(query));
  }

  /** What a sink gets. */
  DataStream<Event> results(Step sink) {
    return tables
        .toDataStream(tables.from("v" + sink.inputs()[0]))
        .map(Sql::eventOf, QueryJob.EVENTS);
  }

  private static Row rowOf(Event event) {
    Row row = Row.withPositions(3 + event.numbers.length);
    row.setField(0, event.dueNs);
    row.setField(1, (long) event.dice);
    row.setField(2, event.text);
    for (int i = 0; i < event.numbers.length; i++) {
      row.setField(3 + i, event.numbers[i]);
    }
    return row;
  }

  private static Event eventOf(Row row) {
    Event event = new Event();
    event.dueNs = row.getFieldAs(0);
    event.numbers = new long[0];
    event.text = "";
    return event;
  }

  private String calculation(Step step) {
    Step from = steps.get(step.inputs()[0]);
    boolean filters = step.is("kind", "filter");
    String text = filters ? "txt" : "UPPER(" + resized("txt", step) + ")";
    return select("due", "dice", "ts", text)
        + columns(step, i -> number("n", i, from) + (filters ? "" : " * 3 + 1") + " AS n" + i)
        + " FROM v"
        + from.index
        + (filters ? " WHERE dice < " + Math.round(step.number("selectivity") * 0x1p31) : "");
  }

  private String aggregate(Step step) {
    Step from = steps.get(step.inputs()[0]);
    return select(
            "MIN(due)", "MOD(SUM(dice), 2147483647)", "window_time", resized("MAX(txt)", step))
        + columns(step, i -> "SUM(" + number("n", i, from) + ") AS n" + i)
        + " FROM "
        + windowed(step, from.index)
        + " GROUP BY window_start, window_end, window_time, k";
  }

  private String join(Step step) {
    Step left = steps.get(step.inputs()[0]);
    Step right = steps.get(step.inputs()[1]);
    String text = resized("l.txt || r.txt", step);
    return select("LEAST(l.due, r.due)", "(l.dice + r.dice)", "l.window_time", text)
        + columns(step, i -> number("l.n", i, left) + " + " + number("r.n", i, right) + " AS n" + i)
        + String.format(
            " FROM %s l JOIN %s r ON l.k = r.k"
                + " AND l.window_start = r.window_start AND l.window_end = r.window_end",
            windowed(step, left.index), windowed(step, right.index));
  }

  private String windowed(Step step, int input) {
    String keyed = "keyed" + step.index + "_" + input;
    tables.createTemporaryView(
        keyed,
        tables.sqlQuery(
            String.format(
                "SELECT *, IF(dice < %d, 0, MOD(dice, %d)) AS k FROM v%d",
                step.hotDice, step.keys, input)));
    String size = interval(step.number("window"));
    String slide = interval(step.number("slide"));
    return String.format(
        "(SELECT * FROM TABLE(%s(TABLE %s, DESCRIPTOR(ts), %s)))",
        size.equals(slide) ? "TUMBLE" : "HOP",
        keyed,
        size.equals(slide) ? size : slide + ", " + size);
  }

  /** Each step rolls the dice anew, so that its selectivity does not depend on the one before. */
  private static String select(String due, String dice, String time, String text) {
    return String.format(
        "SELECT %s AS due, MOD(%s * 742938285, 2147483647) AS dice, %s AS ts, %s AS txt",
        due, dice, time, text);
  }

  private static String interval(double ms) {
    return String.format("INTERVAL '%d.%03d' SECOND(5, 3)", (long) ms / 1000, (long) ms % 1000);
  }

  private static String resized(String text, Step step) {
    return "RPAD(" + text + ", " + step.textLength() + ", 'x')";
  }

  private static String number(String prefix, int index, Step from) {
    return prefix + index % (int) from.number("fields");
  }

  private static String columns(Step step, IntFunction<String> column) {
    return IntStream.range(0, (int) step.number("fields"))
        .mapToObj(i -> "," + column.apply(i))
        .collect(Collectors.joining());
  }
}
