package weir.lab;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import org.apache.spark.api.java.JavaSparkContext;

/** Waiting-bound jobs of different shapes. Each holds about ten seconds of work. */
final class Shapes {
  private Shapes() {}

  static Map<String, Job> jobs() {
    return Map.of(
        "waves", Job.local(Shapes::waves),
        "tail", Job.local(Shapes::tail),
        "pipeline", Job.local(Shapes::pipeline),
        "diamond", Job.local(Shapes::diamond),
        "gaps", Job.local(Shapes::gaps),
        "concurrent", Job.local(Shapes::concurrent),
        "threads", Job.local(Shapes::threads),
        "iterative", Job.local(Shapes::iterative));
  }

  /** Equal tasks, in a number that leaves the last wave partly empty. */
  private static void waves(JavaSparkContext spark) {
    Stage.source(spark, "convert files", 35, Work.fixed(280)).run();
  }

  private static void tail(JavaSparkContext spark) {
    Stage.source(spark, "crawl sites", 40, Work.varied(140, 1.1, 7)).run();
  }

  private static void pipeline(JavaSparkContext spark) {
    Stage.source(spark, "parse", 20, Work.varied(180, 0.2, 11))
        .then("clean", 6, Work.varied(400, 0.2, 12))
        .then("enrich", 12, Work.varied(250, 0.3, 13))
        .then("write", 3, Work.varied(300, 0.1, 14))
        .run();
  }

  private static void diamond(JavaSparkContext spark) {
    Stage events = Stage.source(spark, "read events", 8, Work.varied(250, 0.2, 21));
    Stage users = events.then("by user", 3, Work.varied(800, 0.2, 22));
    Stage pages = events.then("by page", 18, Work.varied(200, 0.3, 23));
    Stage.join("join", 6, Work.varied(300, 0.2, 24), users, pages).run();
  }

  /** Jobs in sequence, with time on the driver between them. */
  private static void gaps(JavaSparkContext spark) {
    Stage.source(spark, "sample", 4, Work.varied(300, 0.2, 31)).run();
    Work.waitMs(400);
    Stage.source(spark, "train", 24, Work.varied(180, 0.3, 32)).run();
    Work.waitMs(700);
    Stage.source(spark, "predict", 10, Work.varied(250, 0.2, 33))
        .then("evaluate", 2, Work.fixed(300))
        .run();
  }

  /** Three threads, each with one job of two stages. */
  private static void concurrent(JavaSparkContext spark) throws Exception {
    inThreads(
        spark,
        3,
        i ->
            Stage.source(spark, "scan table " + i, 5 + 4 * i, Work.varied(250, 0.3, 40 + i))
                .then("report " + i, 4 - i, Work.varied(320, 0.2, 45 + i))
                .run());
  }

  /** Two threads, each with three jobs in sequence. The log does not say which follows which. */
  private static void threads(JavaSparkContext spark) throws Exception {
    inThreads(
        spark,
        2,
        i -> {
          for (int step = 0; step < 3; step++) {
            Work work = Work.varied(350 - 170 * i, 0.25, 50 + 3 * i + step);
            Stage.source(spark, "tenant " + i + " step " + step, 4 + 6 * i, work).run();
          }
        });
  }

  /** Each round's job skips the stages whose shuffles the rounds before it wrote. */
  private static void iterative(JavaSparkContext spark) {
    Stage ranks = Stage.source(spark, "load graph", 12, Work.varied(200, 0.2, 61));
    for (int round = 1; round <= 3; round++) {
      ranks = ranks.then("rank round " + round, 10, Work.varied(140, 0.3, 61 + round));
      ranks.run();
      Work.waitMs(60);
    }
  }

  /** Starts the threads a moment apart, so that their jobs are numbered alike in each run. */
  private static void inThreads(JavaSparkContext spark, int count, IntConsumer body)
      throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(count);
    List<Future<?>> results = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int thread = i;
      results.add(
          pool.submit(
              () -> {
                spark.setJobGroup("thread-" + thread, "work of thread " + thread);
                body.accept(thread);
              }));
      Work.waitMs(80);
    }
    pool.shutdown();
    for (Future<?> result : results) {
      result.get();
    }
  }
}
