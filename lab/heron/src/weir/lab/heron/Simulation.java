package weir.lab.heron;

import com.twitter.heron.api.Config;
import com.twitter.heron.common.basics.ByteAmount;
import com.twitter.heron.common.basics.WakeableLooper;
import com.twitter.heron.common.config.SystemConfig;
import com.twitter.heron.common.config.SystemConfigKey;
import com.twitter.heron.simulator.Simulator;
import com.twitter.heron.simulator.executors.InstanceExecutor;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weir.lab.topologies.JsonServer;
import weir.lab.topologies.Part;
import weir.lab.topologies.Truth;

/**
 * One topology in Heron's simulator. The arguments are its name, its parts, and a folder for the
 * metrics files. Properties that start with "topology." are settings.
 */
public final class Simulation extends StreamHandler {
  private static final Pattern REPORT = Pattern.compile("Metrics from (.+)_(\\d+) at time");
  private static final Pattern METRIC = Pattern.compile("name: \"(.*)\"\\s+value: \"(.*)\"");
  private static final int WAKE_MS = 5;
  private static final int INTERVAL_S = Integer.getInteger("weir.lab.interval", 60);

  private final String name;
  private final List<Part> parts;
  private final Metrics metrics;
  private final Map<String, List<String>> instances = new HashMap<>();
  private volatile WakeableLooper looper;
  private int lastTask;
  private Simulator simulator;
  private long startMs;

  private Simulation(String name, String parts, Path folder) {
    this.name = name;
    this.parts = Part.parse(name, parts);
    this.metrics = new Metrics(folder);
  }

  /** Prints the URLs of a Tracker in each shape. */
  public static void main(String[] arguments) throws Exception {
    Simulation simulation = new Simulation(arguments[0], arguments[1], Path.of(arguments[2]));
    LogManager.getLogManager().reset();
    Logger.getLogger("").addHandler(simulation);
    simulation.start();
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    long intervalMs = 1000L * INTERVAL_S;
    timer.scheduleAtFixedRate(
        simulation::tellUptimes, intervalMs, intervalMs, TimeUnit.MILLISECONDS);
    timer.scheduleAtFixedRate(
        simulation.metrics::turnOver, intervalMs * 3 / 2, intervalMs, TimeUnit.MILLISECONDS);
    timer.scheduleWithFixedDelay(simulation::wake, 0, WAKE_MS, TimeUnit.MILLISECONDS);
    String old = JsonServer.start(new Tracker(simulation, true)::answer);
    Tracker tracker = new Tracker(simulation, false);
    String recent =
        JsonServer.start(
            request ->
                request.path().get(0).equals("lab")
                    ? simulation.order(request)
                    : tracker.answer(request));
    System.out.println("ready at " + recent + " " + old);
  }

  String name() {
    return name;
  }

  List<Part> parts() {
    return parts;
  }

  Metrics metrics() {
    return metrics;
  }

  /** As after an update, those that stay keep their ids, and new ones get new tasks. */
  synchronized List<String> instances(Part part) {
    List<String> ids = instances.computeIfAbsent(part.name(), key -> new ArrayList<>());
    while (ids.size() < part.parallelism()) {
      ids.add("container_1_" + part.name() + "_" + ++lastTask);
    }
    return List.copyOf(ids.subList(0, part.parallelism()));
  }

  private void start() {
    Config config = new Config();
    config.put(Config.TOPOLOGY_MESSAGE_TIMEOUT_SECS, "30");
    config.put(Config.TOPOLOGY_MAX_SPOUT_PENDING, "100");
    System.getProperties()
        .forEach(
            (key, value) -> {
              if (key.toString().startsWith("topology.")) {
                config.put("" + key, key.toString().endsWith("hooks") ? List.of(value) : value);
              }
            });
    simulator =
        new Simulator() {
          /** Short reports, and prompt back-pressure, need small sets and batches of tuples. */
          @Override
          protected SystemConfig getSystemConfig() {
            return SystemConfig.newBuilder(true)
                .put(SystemConfigKey.HERON_METRICS_EXPORT_INTERVAL, INTERVAL_S)
                .put(SystemConfigKey.INSTANCE_SET_DATA_TUPLE_CAPACITY, 4 * INTERVAL_S)
                .put(SystemConfigKey.INSTANCE_SET_CONTROL_TUPLE_CAPACITY, 256)
                .put(SystemConfigKey.INSTANCE_EXECUTE_BATCH_TIME, 16)
                .put(SystemConfigKey.INSTANCE_EXECUTE_BATCH_SIZE, ByteAmount.fromBytes(32768))
                .put(SystemConfigKey.INSTANCE_EMIT_BATCH_TIME, 16)
                .put(SystemConfigKey.INSTANCE_EMIT_BATCH_SIZE, ByteAmount.fromBytes(64))
                .put(SystemConfigKey.INSTANCE_ACK_BATCH_TIME, 128)
                .put(SystemConfigKey.INSTANCE_ACKNOWLEDGEMENT_NBUCKETS, 10)
                .build();
          }
        };
    parts.forEach(this::instances);
    simulator.submitTopology(name, config, Topologies.build(parts));
    startMs = System.currentTimeMillis();
    // With a full queue on both sides of a bolt, the simulator deadlocks. So only spouts are held
    // back, which is also how Heron's stream managers do it.
    for (Object one : (List<?>) field(Simulator.class, simulator, "instanceExecutors")) {
      InstanceExecutor executor = (InstanceExecutor) one;
      if (parts.stream()
          .noneMatch(p -> p.isSpout() && p.name().equals(executor.getComponentName()))) {
        executor.getStreamOutQueue().init(Integer.MAX_VALUE, Integer.MAX_VALUE, 0);
      }
    }
    Object router = field(Simulator.class, simulator, "streamExecutor");
    looper = (WakeableLooper) field(router.getClass(), router, "looper");
  }

  private static Object field(Class<?> type, Object owner, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field.get(owner);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }

  /** Once a queue has been full, the simulator forgets to wake its router, and stands still. */
  private void wake() {
    looper.wakeUp();
  }

  /** An update's body has the arguments of that command. */
  private Object order(JsonServer.Request request) {
    if (request.path().get(1).equals("update")) {
      if (!request.body().startsWith("local/lab/default\n" + name + "\n")) {
        return null;
      }
      simulator.killTopology(name);
      for (Part part : parts) {
        Matcher size =
            Pattern.compile("--component-parallelism=" + part.name() + ":(\\d+)")
                .matcher(request.body());
        if (size.find()) {
          part.settings().put("p", size.group(1));
        }
      }
      start();
    }
    return Truth.report(name);
  }

  /** In Heron, each instance's gateway does this, on a timer of its own. */
  private void tellUptimes() {
    Map<String, String> uptime =
        Map.of(Metrics.UPTIME, "" + (1 + (System.currentTimeMillis() - startMs) / 1000));
    parts.forEach(part -> instances(part).forEach(id -> metrics.add(part.name(), id, uptime)));
  }

  /** The simulator gives its metrics only to the log. */
  @Override
  public void publish(LogRecord record) {
    String message = "" + record.getMessage();
    Matcher report = REPORT.matcher(message);
    if (record.getThrown() != null) {
      record.getThrown().printStackTrace();
    }
    for (Part part : report.lookingAt() ? parts : List.<Part>of()) {
      int index = Integer.parseInt(report.group(2)) - 1;
      if (part.name().equals(report.group(1)) && index < part.parallelism()) {
        Map<String, String> values = new HashMap<>();
        METRIC.matcher(message).results().forEach(one -> values.put(one.group(1), one.group(2)));
        metrics.add(part.name(), instances(part).get(index), values);
      }
    }
  }
}
