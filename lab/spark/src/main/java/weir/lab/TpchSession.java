package weir.lab;

import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

/**
 * One application that runs the jobs local-qN or executors-qN, for TPC-H query N, on one number of
 * slots. They share it because executors and generated code stay warm only within an application.
 */
final class TpchSession {
  /** The first runs of a query are mostly compilation. */
  private static final int WARM_UP_RUNS = 2;

  /** Spark derives splits and coalescing from the number of slots, unless it is told. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          "spark.default.parallelism", "8",
          "spark.sql.shuffle.partitions", "16",
          "spark.sql.adaptive.enabled", "true",
          "spark.sql.codegen.cache.maxEntries", "2000");

  private final Run first;
  private final Application application;
  private final SparkSession sql;
  private final Set<String> warmQueries = new HashSet<>();
  private final Set<String> measured = new HashSet<>();

  TpchSession(Run first, Map<String, String> overrides) throws IOException {
    this.first = first;
    Job job = new Job(placement(first), SETTINGS, spark -> {});
    application = new Application("TPC-H", job, first.slots(), overrides);
    sql = SparkSession.builder().sparkContext(application.spark().sc()).getOrCreate();
    TpchData.register(sql, application.spark());
  }

  static boolean isQuery(Run run) {
    return run.job().matches("(local|executors)-q\\d+");
  }

  boolean serves(Run run) {
    return isQuery(run) && placement(run) == placement(first) && run.slots() == first.slots();
  }

  void measure(Run run) throws IOException {
    String query = run.job().substring(run.job().indexOf('-') + 1);
    if (warmQueries.add(query)) {
      for (int i = 0; i < WARM_UP_RUNS; i++) {
        execute(query, "warm-up");
      }
    }
    execute(query, run.name());
    measured.add(run.name());
  }

  /** Stops the application and writes a log for each measured run. */
  void finish(Path folder) throws IOException {
    try (application) {
      LogSplitter.split(application.finish(), measured, folder);
    }
  }

  private void execute(String query, String group) throws IOException {
    application.spark().setJobGroup(group, "TPC-H " + query);
    try (InputStream text = TpchTable.class.getResourceAsStream("queries/" + query + ".sql")) {
      if (text == null) {
        throw new IllegalArgumentException("TPC-H has no query " + query);
      }
      sql.sql(new String(text.readAllBytes(), StandardCharsets.UTF_8)).collectAsList();
    }
  }

  private static Job.Placement placement(Run run) {
    return run.job().startsWith("local-") ? Job.Placement.THREADS : Job.Placement.EXECUTORS;
  }
}
