package weir.lab;

import java.util.function.BiFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.Table;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.functions.ScalarFunction;

/** A SQL aggregate whose results go through a costly function. */
public final class SqlTotals implements BiFunction<DataStream<Event>, Settings, DataStream<Event>> {
  /** For reflection: only the contest's build has Flink's SQL. */
  public SqlTotals() {}

  /** Gives its argument, after its work. */
  public static final class Score extends ScalarFunction {
    private static final long serialVersionUID = 1;
    private final Work work;

    Score(Work work) {
      this.work = work;
    }

    /** Flink calls it by its name. */
    public Long eval(Long total) {
      work.spend();
      return total;
    }
  }

  @Override
  public DataStream<Event> apply(DataStream<Event> orders, Settings settings) {
    var tables = StreamTableEnvironment.create(orders.getExecutionEnvironment());
    tables.createTemporarySystemFunction("score", new Score(new Work(settings, "score", 40)));
    tables.createTemporaryView("orders", orders);
    // The bulk goes through the exchange, so that its buffers hold as few records as the others'.
    Table totals =
        tables.sqlQuery(
            "SELECT `key`, score(COUNT(*) + COUNT(bulk)) AS total FROM orders GROUP BY `key`");
    // A function is not told its parallelism, so an operator in its chain notes that.
    Work witness = new Work(settings, "score", 0);
    return tables
        .toChangelogStream(totals, Schema.newBuilder().build(), ChangelogMode.upsert())
        .map(row -> new Event(0, row.<Long>getFieldAs(0), row.<Long>getFieldAs(1)))
        .flatMap(new Operators.Stateless(witness, (event, out) -> out.collect(event)));
  }
}
