package weir.lab;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;
import scala.jdk.javaapi.CollectionConverters;

/** One named Spark stage whose tasks do some {@link Work}, and the means to build on it. */
record Stage(JavaSparkContext spark, String name, JavaPairRDD<Integer, Integer> output) {
  /** Divides evenly among most small numbers of tasks. */
  private static final int KEYS = 48;

  static Stage source(JavaSparkContext spark, String name, int tasks, Work work) {
    spark.setCallSite(name);
    List<Tuple2<Integer, Integer>> input = Collections.nCopies(tasks, new Tuple2<>(0, 0));
    return working(spark, name, spark.parallelizePairs(input, tasks), work);
  }

  /** Returns a stage that reads the shuffled output of all its parents. */
  static Stage join(String name, int tasks, Work work, Stage... parents) {
    JavaSparkContext spark = parents[0].spark;
    spark.setCallSite(name);
    List<JavaPairRDD<Integer, Integer>> inputs;
    do {
      inputs = new ArrayList<>();
      for (Stage parent : parents) {
        inputs.add(parent.output.partitionBy(new HashPartitioner(tasks)));
      }
    } while (!submittedInOrder(inputs));
    return working(spark, name, inputs.stream().reduce(JavaPairRDD::union).orElseThrow(), work);
  }

  Stage then(String next, int tasks, Work work) {
    return join(next, tasks, work, this);
  }

  /** Runs the job that ends with this stage. */
  void run() {
    spark.setCallSite(name);
    output.count();
  }

  /** Returns the records that a task emits, with the key that {@code keyOf} gives each. */
  static List<Tuple2<Integer, Integer>> records(int count, IntUnaryOperator keyOf) {
    return IntStream.range(0, count).mapToObj(i -> new Tuple2<>(keyOf.applyAsInt(i), i)).toList();
  }

  private static Stage working(
      JavaSparkContext spark, String name, JavaPairRDD<Integer, Integer> input, Work work) {
    return new Stage(
        spark,
        name,
        JavaPairRDD.fromJavaRDD(
            input.mapPartitionsWithIndex(
                (task, rows) -> {
                  long read = 0;
                  for (; rows.hasNext(); rows.next()) {
                    read++;
                  }
                  work.run(task, read);
                  return records(KEYS, i -> task * KEYS + i).iterator();
                },
                false)));
  }

  /**
   * Spark numbers, and so prioritises, a stage's parents in the order of a hash set of objects
   * without a hash of their own. Drawing new ones until that order is ours makes reruns alike.
   */
  private static boolean submittedInOrder(List<JavaPairRDD<Integer, Integer>> inputs) {
    List<Object> shuffles = new ArrayList<>();
    scala.collection.mutable.HashSet<Object> set = new scala.collection.mutable.HashSet<>();
    inputs.forEach(input -> shuffles.add(input.rdd().dependencies().head()));
    shuffles.forEach(set::add);
    // Within one bucket the set is sorted by hash, so the order of insertion does not matter.
    return shuffles.equals(CollectionConverters.asJava(set.toList()));
  }
}
