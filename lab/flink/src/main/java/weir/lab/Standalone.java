package weir.lab;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Executors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;
import org.apache.flink.runtime.taskexecutor.TaskExecutorResourceUtils;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * A process of a standalone cluster, configured by KEY=VALUE arguments. With slots, it runs a
 * TaskManager. The first also runs the JobManager and a desk for orders, and prints their URLs and
 * the arguments for a second process, whose data then leaves through a Throttle.
 */
public final class Standalone {
  private static final String HOST = "127.0.0.1";

  private final int restPort = freePort();
  private final int secondDataPort = freePort();
  private final Throttle throttle = new Throttle(secondDataPort);

  private Standalone(Configuration configuration) throws Exception {
    int rpcPort = freePort();
    configuration.setString("jobmanager.rpc.port", "" + rpcPort);
    configuration.setString("rest.port", "" + restPort);
    new StandaloneSessionClusterEntrypoint(new Configuration(configuration)).startCluster();
    HttpServer desk = HttpServer.create(new InetSocketAddress(HOST, 0), 0);
    desk.createContext("/", this::takeOrder);
    desk.setExecutor(Executors.newCachedThreadPool());
    desk.start();
    System.out.printf(
        "http://%s:%d http://%1$s:%d jobmanager.rpc.port=%d taskmanager.data.port=%d"
            + " taskmanager.data.bind-port=%d%n",
        HOST, restPort, desk.getAddress().getPort(), rpcPort, throttle.port(), secondDataPort);
  }

  /** Runs until it is killed. */
  public static void main(String[] arguments) throws Exception {
    Configuration configuration = new Configuration();
    for (String argument : arguments) {
      String[] parts = argument.split("=", 2);
      configuration.setString(parts[0], parts[1]);
    }
    if (!configuration.containsKey("jobmanager.rpc.port")) {
      new Standalone(configuration);
    }
    if (configuration.containsKey("taskmanager.numberOfTaskSlots")) {
      TaskManagerRunner.runTaskManager(
          TaskExecutorResourceUtils.adjustForLocalExecution(configuration),
          PluginUtils.createPluginManagerFromRootFolder(configuration));
    }
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(HOST))) {
      return socket.getLocalPort();
    }
  }

  private void takeOrder(HttpExchange exchange) throws IOException {
    String words = new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
    Settings settings = new Settings(words.split("\n"));
    try {
      if (exchange.getRequestURI().getPath().equals("/throttle")) {
        throttle.setBytesPerSecond(settings.number("rate", Double.POSITIVE_INFINITY));
        Cluster.answer(exchange, 200, "");
      } else {
        Cluster.answer(exchange, 200, submit(settings) + "\n");
      }
    } catch (Exception failure) {
      failure.printStackTrace();
      Cluster.answer(exchange, 500, failure + "\n");
    }
  }

  private String submit(Settings settings) throws Exception {
    Configuration job = new Configuration();
    job.setString("restart-strategy.type", "none");
    settings.flinkKeys().forEach(job::setString);
    var environment = StreamExecutionEnvironment.createRemoteEnvironment(HOST, restPort, job);
    new Planted(environment, settings).build();
    return environment.executeAsync(settings.name()).getJobID().toString();
  }
}
