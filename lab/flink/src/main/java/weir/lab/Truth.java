package weir.lab;

import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Collectors;

/** What a job really does, seen from inside the JVM, so that no check rests on weir's reading. */
final class Truth {
  static final Map<String, Truth> JOBS = new ConcurrentHashMap<>();

  final Map<String, Load> loads = new ConcurrentHashMap<>();
  final Map<String, Long> taken = new ConcurrentHashMap<>();
  final Map<String, Integer> parallelism = new ConcurrentSkipListMap<>();
  final Map<Long, Long> counts = new ConcurrentHashMap<>();
  final StringBuffer log = new StringBuffer();
  private final long startMs = System.currentTimeMillis();
  volatile boolean isPoisoned;

  static Truth of(String job) {
    return JOBS.computeIfAbsent(job, name -> new Truth());
  }

  /** Appends one line of JSON to the log. */
  void note() {
    LongSummaryStatistics counted = counts.values().stream().mapToLong(n -> n).summaryStatistics();
    log.append(
        String.format(
            "{\"time_s\":%s,\"rate\":%s,\"arrived\":%d,\"taken\":%d,\"parallelism\":{%s},"
                + "\"counts\":{\"keys\":%d,\"least\":%d,\"most\":%d}}%n",
            (System.currentTimeMillis() - startMs) / 1000.0,
            loads.values().stream().mapToDouble(Load::perSecond).sum(),
            loads.values().stream().mapToLong(Load::arrived).sum(),
            taken.values().stream().mapToLong(n -> n).sum(),
            parallelism.entrySet().stream()
                .map(entry -> "\"" + entry.getKey() + "\":" + entry.getValue())
                .collect(Collectors.joining(",")),
            counted.getCount(),
            counted.getCount() == 0 ? 0 : counted.getMin(),
            counted.getCount() == 0 ? 0 : counted.getMax()));
  }
}
