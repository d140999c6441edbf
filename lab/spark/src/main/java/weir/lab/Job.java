package weir.lab;

import java.util.Map;
import org.apache.spark.api.java.JavaSparkContext;

/** A Spark job of the lab: where it runs, the settings it needs, and what it does. */
record Job(Placement placement, Map<String, String> settings, Body body) {
  /** Where the slots are. */
  enum Placement {
    THREADS,
    EXECUTORS;

    String master(int slots) {
      // A task gets four attempts either way.
      return this == THREADS ? "local[" + slots + ",4]" : "local-cluster[" + slots + ",1,1024]";
    }
  }

  /** The driver's program. */
  interface Body {
    void run(JavaSparkContext spark) throws Exception;
  }

  static Job local(Body body) {
    return new Job(Placement.THREADS, Map.of(), body);
  }
}
