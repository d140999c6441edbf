package weir.lab;

import java.nio.file.Files;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;

/** Jobs that make Spark log one feature each, the demo, and the large log of the benchmark. */
final class Features {
  private static final Map<String, String> SPECULATION =
      Map.of("spark.speculation", "true", "spark.speculation.quantile", "0.5");
  private static final Map<String, String> NO_SECOND_FETCH =
      Map.of("spark.shuffle.io.maxRetries", "0", "spark.shuffle.readHostLocalDisk", "false");
  private static final Map<String, String> DYNAMIC =
      Map.of(
          "spark.dynamicAllocation.enabled", "true",
          "spark.dynamicAllocation.minExecutors", "1",
          "spark.dynamicAllocation.executorIdleTimeout", "2s");
  private static final Map<String, String> ROLLING =
      Map.of(
          "spark.eventLog.rolling.enabled", "true",
          "spark.eventLog.rolling.maxFileSize", "2m",
          "spark.eventLog.compress", "true");
  private static final Map<String, String> SORTED_SHUFFLE =
      Map.of("spark.shuffle.sort.bypassMergeThreshold", "1");

  private Features() {}

  static Map<String, Job> jobs() {
    return Map.of(
        "minimal", Job.local(Features::minimal),
        "demo", Job.local(Features::demo),
        "adaptive", Job.local(Features::adaptive),
        "streaming", Job.local(Features::streaming),
        "rolling", new Job(Job.Placement.THREADS, ROLLING, spark -> manyTasks(spark, 3, 250)),
        "large", new Job(Job.Placement.THREADS, SORTED_SHUFFLE, s -> manyTasks(s, 200, 500)),
        "speculation", new Job(Job.Placement.EXECUTORS, SPECULATION, Features::speculation),
        "lost-executor", new Job(Job.Placement.EXECUTORS, NO_SECOND_FETCH, Features::lostExecutor),
        "dynamic", new Job(Job.Placement.EXECUTORS, DYNAMIC, Features::dynamic));
  }

  /** Runs jobs of three stages that have {@code tasks} tasks in all and next to no work. */
  static void manyTasks(JavaSparkContext spark, int jobs, int tasks) {
    for (int job = 0; job < jobs; job++) {
      Stage left = Stage.source(spark, "scan left " + job, tasks / 2, Work.fixed(0));
      Stage right = Stage.source(spark, "scan right " + job, tasks / 2 - 4, Work.fixed(0));
      Stage.join("join " + job, 4, Work.fixed(0), left, right).run();
    }
  }

  private static void minimal(JavaSparkContext spark) {
    Stage.source(spark, "read lines", 4, Work.fixed(100))
        .then("count words", 2, Work.fixed(200))
        .run();
  }

  /** On 16 slots "scan clicks" has most of the task time, but the job waits for the customers. */
  private static void demo(JavaSparkContext spark) {
    spark.setJobDescription("nightly revenue report");
    Work geocode = Work.varied(900, 0.08, 2);
    Stage customers =
        Stage.source(spark, "load customers", 4, Work.varied(1200, 0.08, 1))
            .then(
                "geocode addresses",
                4,
                (task, read) -> (task == 2 ? Work.fixed(5200) : geocode).run(task, read))
            .then("segment customers", 4, Work.varied(1100, 0.08, 3));
    Stage clicks = Stage.source(spark, "scan clicks", 12, Work.varied(4600, 0.08, 4));
    Stage.join("join and total", 16, Work.varied(800, 0.08, 5), customers, clicks).run();
    Work.waitMs(300);
    Stage.source(spark, "write report", 16, Work.varied(500, 0.08, 6)).run();
  }

  /** Spark only speculates on another host, so this needs a cluster with two host names. */
  private static void speculation(JavaSparkContext spark) {
    Work work =
        (task, read) ->
            Work.waitMs(task == 6 && TaskContext.get().attemptNumber() == 0 ? 30_000 : 300);
    Stage.source(spark, "fetch pages", 8, work).then("index pages", 4, Work.fixed(500)).run();
  }

  /** An executor dies with shuffle files that the second stage still needs. */
  private static void lostExecutor(JavaSparkContext spark) {
    Work work =
        (task, read) -> {
          Work.waitMs(300);
          TaskContext context = TaskContext.get();
          if (task == 2 && context.stageAttemptNumber() == 0 && context.attemptNumber() == 0) {
            Runtime.getRuntime().halt(1);
          }
        };
    Stage.source(spark, "read orders", 8, Work.fixed(400)).then("total orders", 8, work).run();
  }

  /** A backlog brings more executors, and a pause releases them. */
  private static void dynamic(JavaSparkContext spark) {
    Stage.source(spark, "busy hour", 40, Work.fixed(700)).run();
    for (int second = 0; second < 60 && spark.sc().getExecutorIds().size() > 1; second++) {
      Work.waitMs(1000);
    }
    Stage.source(spark, "quiet hour", 2, Work.fixed(300)).run();
  }

  /** The plan starts as a sort-merge join, and turns into a broadcast when a side proves small. */
  private static void adaptive(JavaSparkContext spark) {
    SparkSession sql = session(spark);
    spark.setJobDescription("sales by region");
    sql.sql(
            """
            SELECT region, sum(amount)
            FROM (SELECT id % 50000 AS shop, id % 97 AS amount FROM range(0, 2000000, 1, 4))
            JOIN (SELECT id AS shop, id % 7 AS region FROM range(0, 5000000, 1, 4)
                  WHERE id % 1000 = 0) USING (shop)
            GROUP BY region
            """)
        .collectAsList();
  }

  private static void streaming(JavaSparkContext spark) throws Exception {
    StreamingQuery query =
        session(spark)
            .readStream()
            .format("rate-micro-batch")
            .option("rowsPerBatch", 1000)
            .option("numPartitions", 2)
            .load()
            .selectExpr("value % 10 AS sensor")
            .groupBy("sensor")
            .count()
            .writeStream()
            .queryName("readings")
            .outputMode("update")
            .format("noop")
            .option("checkpointLocation", Files.createTempDirectory("checkpoint").toString())
            .start();
    while (query.recentProgress().length < 4) {
      query.awaitTermination(5);
    }
    query.stop();
  }

  private static SparkSession session(JavaSparkContext spark) {
    return SparkSession.builder()
        .sparkContext(spark.sc())
        .config("spark.sql.shuffle.partitions", 4)
        .getOrCreate();
  }
}
