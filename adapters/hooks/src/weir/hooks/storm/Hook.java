package weir.hooks.storm;

import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.storm.hooks.BaseTaskHook;
import org.apache.storm.hooks.info.BoltExecuteInfo;
import org.apache.storm.hooks.info.EmitInfo;
import org.apache.storm.task.TopologyContext;
import weir.hooks.Task;

/** Traces a task of Storm for weir. See docs/guides/storm-heron.md. */
public final class Hook extends BaseTaskHook {
  private static final Pattern EXECUTOR = Pattern.compile("-executor\\[(\\d+), (\\d+)]$");
  private static final String[] STRATEGIES = {"spout", "bolt", "backpressure"};

  private Task task;

  private static boolean isTraced(String component) {
    return !component.startsWith("__") || component.equals("__acker");
  }

  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    String component = context.getThisComponentId();
    if (!isTraced(component)) {
      return;
    }
    // Without them, every wait would pass for work.
    for (String strategy : STRATEGIES) {
      String key = "topology." + strategy + ".wait.strategy";
      if (!Wait.class.getName().equals(conf.get(key))) {
        System.err.println("weir-hooks: off: " + key + " must be " + Wait.class.getName());
        return;
      }
    }
    Set<String> producers = new TreeSet<>();
    if (!context.getRawTopology().get_spouts().containsKey(component)) {
      context.getThisSources().keySet().forEach(stream -> producers.add(stream.get_componentId()));
    }
    task = Task.start("storm", conf, component, context.getThisTaskId(), producers);
  }

  /** An executor's thread is named after its tasks. */
  private boolean hasJoined() {
    if (!task.hasLane()) {
      Matcher tasks = EXECUTOR.matcher(Thread.currentThread().getName());
      if (tasks.find()) {
        task.join(tasks.group(1) + "-" + tasks.group(2), true);
      }
    }
    return task.hasLane();
  }

  @Override
  public void emit(EmitInfo info) {
    if (task != null) {
      task.emitted();
      if (task.isSpout() && hasJoined()) {
        task.lane().worked(0);
      }
    }
  }

  @Override
  public void boltExecute(BoltExecuteInfo info) {
    if (task != null && hasJoined()) {
      task.lane().worked(info.tuple.getSourceTask());
    }
  }

  @Override
  public void cleanup() {
    if (task != null) {
      task.end();
    }
  }
}
