package weir.queries;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.util.FileUtils;

/**
 * A Flink cluster in one JVM, on loopback. The arguments are the number of TaskManagers and the
 * slots of each. Prints its URL, and runs until its input ends, so it never outlives its owner.
 */
public final class LocalCluster {
  // Whatever a running job can feel is left at Flink's default. These shorten the time between
  // jobs.
  private static final String[] SETTINGS = {
    "rest.bind-port=0",
    "rest.address=127.0.0.1",
    "rest.bind-address=127.0.0.1",
    "jobmanager.bind-host=127.0.0.1",
    "jobmanager.rpc.address=127.0.0.1",
    "taskmanager.bind-host=127.0.0.1",
    "taskmanager.host=127.0.0.1",
    "taskmanager.memory.managed.size=2g", // For SQL and RocksDB, divided among the slots.
    "taskmanager.memory.network.min=256m",
    "taskmanager.memory.network.max=256m",
    "taskmanager.load-balance.mode=SLOTS",
    "taskmanager.network.request-backoff.initial=10",
    "slotmanager.requirement-check.delay=1ms",
    "classloader.resolve-order=parent-first",
    "metrics.fetcher.update-interval=1h",
    "jobstore.max-capacity=4",
  };

  private LocalCluster() {}

  /** Runs until standard input ends. */
  public static void main(String[] arguments) throws Exception {
    Path folder = Files.createTempDirectory("weir-flink");
    Configuration configuration = new Configuration();
    for (String setting : SETTINGS) {
      String[] parts = setting.split("=", 2);
      configuration.setString(parts[0], parts[1]);
    }
    configuration.setString("io.tmp.dirs", folder.toString());
    configuration.setString("web.tmpdir", folder.toString());
    configuration.setString("execution.checkpointing.dir", folder.toUri().toString());
    System.setProperty("java.io.tmpdir", folder.toString());
    int status = 0;
    try {
      MiniCluster flink =
          new MiniCluster(
              new MiniClusterConfiguration.Builder()
                  .setConfiguration(configuration)
                  .setNumTaskManagers(Integer.parseInt(arguments[0]))
                  .setNumSlotsPerTaskManager(Integer.parseInt(arguments[1]))
                  .build());
      flink.start();
      while (flink.requestClusterOverview().get().getNumTaskManagersConnected()
          < Integer.parseInt(arguments[0])) {
        Thread.sleep(20);
      }
      System.out.println("http://127.0.0.1:" + flink.getRestAddress().get().getPort());
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (Exception failure) {
      failure.printStackTrace();
      status = 1;
    }
    FileUtils.deleteDirectoryQuietly(folder.toFile());
    Runtime.getRuntime().halt(status);
  }
}
