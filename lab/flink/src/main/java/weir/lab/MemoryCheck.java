package weir.lab;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.TaskExecutorProcessUtils;

/** Prints a TaskManager's size in MiB, or fails if Flink would refuse its KEY=VALUE settings. */
public final class MemoryCheck {
  private MemoryCheck() {}

  /** Flink's start scripts and its Kubernetes integration call the same function. */
  public static void main(String[] arguments) {
    Configuration configuration = Configuration.fromMap(new Settings(arguments).flinkKeys());
    var spec = TaskExecutorProcessUtils.processSpecFromConfig(configuration);
    System.out.println(spec.getTotalProcessMemorySize().getMebiBytes());
  }
}
