package weir.hooks.heron;

import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.heron.api.hooks.BaseTaskHook;
import org.apache.heron.api.hooks.info.BoltExecuteInfo;
import org.apache.heron.api.hooks.info.EmitInfo;
import org.apache.heron.api.topology.TopologyContext;
import weir.hooks.Task;

/** Traces an instance of Heron for weir. See docs/guides/storm-heron.md. */
public final class Hook extends BaseTaskHook {
  private Task task;

  /** Heron calls it on the instance's own thread. */
  @Override
  public void prepare(Map<String, Object> conf, TopologyContext context) {
    Set<String> producers = new TreeSet<>();
    Map<?, ?> sources = context.getThisSources();
    if (sources != null) {
      context.getThisSources().keySet().forEach(stream -> producers.add(stream.getComponentName()));
    }
    task =
        Task.start("heron", conf, context.getThisComponentId(), context.getThisTaskId(), producers);
    if (task != null) {
      task.join("" + context.getThisTaskId(), false);
    }
  }

  @Override
  public void emit(EmitInfo info) {
    if (task != null) {
      task.emitted();
    }
  }

  @Override
  public void boltExecute(BoltExecuteInfo info) {
    if (task != null) {
      task.lane().workedFor(info.getExecuteLatency().toNanos(), info.getTuple().getSourceTask());
    }
  }

  @Override
  public void cleanup() {
    if (task != null) {
      task.end();
    }
  }
}
