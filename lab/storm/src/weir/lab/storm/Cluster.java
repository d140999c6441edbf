package weir.lab.storm;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import net.minidev.json.JSONValue;
import org.apache.storm.LocalCluster;
import weir.lab.topologies.JsonServer;
import weir.lab.topologies.Part;
import weir.lab.topologies.Truth;

/** ZooKeeper, Nimbus, a supervisor and its workers in one JVM. The argument is the refresh in s. */
public final class Cluster {
  private static final int WORKER_SLOTS = 32;

  private final LocalCluster storm;
  private final Map<String, List<Part>> parts = new ConcurrentHashMap<>();

  private Cluster(int refreshS) throws Exception {
    storm =
        new LocalCluster.Builder()
            .withSupervisors(1)
            .withPortsPerSupervisor(WORKER_SLOTS)
            .withNimbusDaemon(true)
            .withDaemonConf("executor.metrics.frequency.secs", refreshS)
            // Workers talk by Netty, as the local stand-in for it knows no back-pressure.
            .withDaemonConf("storm.local.mode.zmq", true)
            .withDaemonConf("storm.local.hostname", "localhost")
            .withDaemonConf("nimbus.monitor.freq.secs", 2)
            .withDaemonConf("supervisor.monitor.frequency.secs", 1)
            .build();
  }

  /** Prints the URL of its UI. */
  public static void main(String[] arguments) throws Exception {
    Cluster cluster = new Cluster(Integer.parseInt(arguments[0]));
    Ui ui = new Ui(cluster.storm.getNimbus(), cluster.parts);
    System.out.println(
        "ready at "
            + JsonServer.start(
                request ->
                    request.path().get(0).equals("lab")
                        ? cluster.order(request)
                        : ui.answer(request)));
  }

  /** A submission's first line holds Storm's settings, in JSON. */
  private Object order(JsonServer.Request request) throws Exception {
    String name = request.path().get(2);
    if (request.path().get(1).equals("submit")) {
      String[] lines = request.body().split("\n", 2);
      Map<String, Object> settings = new HashMap<>();
      ((Map<?, ?>) JSONValue.parse(lines[0]))
          .forEach((key, value) -> settings.put("" + key, value));
      parts.put(name, Part.parse(name, lines[1]));
      storm.submitTopology(name, settings, Topologies.build(parts.get(name)));
    } else if (request.path().get(1).equals("kill")) {
      storm.killTopology(name);
    }
    return Truth.report(name);
  }
}
