package weir.lab.heron;

import static weir.lab.topologies.JsonServer.object;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.DoubleFunction;
import weir.lab.topologies.JsonServer;

/**
 * Stands in for what the simulator lacks: the file sink, and the topology manager's buckets. Like
 * the real ones, they take a report as it arrives.
 */
final class Metrics {
  static final String UPTIME = "__jvm-uptime-secs";
  private static final int FILES = 10;

  private record Report(String component, String instance, Map<String, String> metrics) {}

  private final Path folder;
  private final TreeMap<Long, List<Report>> buckets = new TreeMap<>(Comparator.reverseOrder());
  private Path file;
  private String separator;

  Metrics(Path folder) {
    this.folder = folder;
    turnOver();
  }

  private void append(String text) {
    try {
      Files.writeString(file, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Begins the next bucket, and the next file. */
  synchronized void turnOver() {
    if (file != null) {
      append(separator.equals("[") ? "[]" : "]");
    }
    file = folder.resolve("metrics.json.metricsmgr-1." + buckets.size() % FILES);
    file.toFile().delete();
    separator = "[";
    buckets.put(System.currentTimeMillis() / 1000, new ArrayList<>());
  }

  synchronized void add(String component, String instance, Map<String, String> metrics) {
    buckets.firstEntry().getValue().add(new Report(component, instance, metrics));
    Map<String, Object> record = object("context", "default", "metrics", metrics);
    record.put("source", "localhost:9000/" + component + "/" + instance);
    record.putAll(object("exceptions", List.of(), "timestamp", System.currentTimeMillis()));
    append(separator + JsonServer.text(record));
    separator = ",";
  }

  private static double aggregate(String metric, List<Double> values) {
    double sum = values.stream().mapToDouble(value -> value).sum();
    if (metric.equals(UPTIME)) {
      return values.isEmpty() ? 0 : values.get(values.size() - 1);
    }
    return metric.contains("latency") ? sum / values.size() : sum;
  }

  /** By instance and start. A stock manager is not sent the times in nanoseconds. */
  synchronized Map<String, Object> timeline(
      String component, String metric, long fromS, DoubleFunction<String> format) {
    Map<String, Map<Long, List<Double>>> values = new HashMap<>();
    buckets.forEach(
        (start, reports) -> {
          for (Report report : reports) {
            String value = report.metrics.get(metric);
            if (report.component.equals(component) && value != null && !metric.contains("-ns")) {
              values
                  .computeIfAbsent(report.instance, key -> new HashMap<>())
                  .computeIfAbsent(start, key -> new ArrayList<>())
                  .add(Double.valueOf(value));
            }
          }
        });
    Map<String, Object> timeline = object();
    values.forEach(
        (instance, byStart) -> {
          Map<String, Object> points = object();
          for (long start : buckets.headMap(fromS).keySet()) {
            double value =
                aggregate(metric, Objects.requireNonNullElse(byStart.get(start), List.of()));
            points.put("" + start, Double.isNaN(value) ? "-nan" : format.apply(value));
          }
          timeline.put(instance, points);
        });
    return timeline;
  }
}
