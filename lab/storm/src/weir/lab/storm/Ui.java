package weir.lab.storm;

import static weir.lab.topologies.JsonServer.object;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import net.minidev.json.JSONValue;
import org.apache.storm.generated.BoltAggregateStats;
import org.apache.storm.generated.CommonAggregateStats;
import org.apache.storm.generated.ComponentAggregateStats;
import org.apache.storm.generated.ComponentCommon;
import org.apache.storm.generated.ComponentPageInfo;
import org.apache.storm.generated.ExecutorAggregateStats;
import org.apache.storm.generated.ExecutorSummary;
import org.apache.storm.generated.Nimbus;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.generated.TopologyPageInfo;
import org.apache.storm.stats.StatsUtil;
import org.apache.storm.thrift.TException;
import org.apache.storm.utils.Utils;
import org.apache.storm.utils.VersionInfo;
import weir.lab.topologies.JsonServer.Request;
import weir.lab.topologies.Part;
import weir.lab.topologies.Truth;

/**
 * Stands in for the REST API of Storm's UI, whose jar is not on Maven Central. Like that server, it
 * only renames what Nimbus answers. It has the keys and the types of Storm 2.8.3's UIHelpers, as
 * far as weir reads them.
 */
record Ui(Nimbus.Iface nimbus, Map<String, List<Part>> parts) {
  Object answer(Request request) throws TException {
    List<String> path = request.path();
    String route = String.join("/", path);
    if (route.equals("api/v1/cluster/summary")) {
      return object("stormVersion", VersionInfo.getVersion());
    }
    if (route.equals("api/v1/topology/summary")) {
      return object("topologies", topologies());
    }
    if (!route.startsWith("api/v1/topology/")) {
      return null;
    }
    String id = path.get(3);
    String window = request.argument("window", ":all-time");
    return switch (path.size() > 4 ? path.get(4) : "") {
      case "" -> topology(nimbus.getTopologyPageInfo(id, window, false));
      case "visualization" -> graph(id);
      case "component" -> component(nimbus.getComponentPageInfo(id, path.get(5), window, false));
      case "lag" -> lag(nimbus.getTopologyInfo(id).get_name());
      default -> null;
    };
  }

  private List<?> topologies() throws TException {
    return nimbus.getTopologySummaries().stream()
        .map(one -> object("id", one.get_id(), "name", one.get_name(), "status", one.get_status()))
        .toList();
  }

  private static Object topology(TopologyPageInfo page) {
    List<Object> workers = new ArrayList<>();
    if (page.is_set_workers()) {
      page.get_workers()
          .forEach(
              one -> workers.add(object("componentNumTasks", one.get_component_to_num_tasks())));
    }
    Map<String, Object> answer = object("name", page.get_name(), "status", page.get_status());
    answer.put("workers", workers);
    answer.put("configuration", JSONValue.parse(page.get_topology_conf()));
    return answer;
  }

  private Object graph(String id) throws TException {
    StormTopology topology = nimbus.getTopology(id);
    Map<String, Object> nodes = new HashMap<>();
    for (ExecutorSummary executor : nimbus.getTopologyInfo(id).get_executors()) {
      String name = executor.get_component_id();
      if (Utils.isSystemId(name)) {
        continue;
      }
      ComponentCommon common = Utils.getComponentCommon(topology, name);
      List<Object> inputs = new ArrayList<>();
      for (var input : common.get_inputs().entrySet()) {
        Map<String, Object> listed = object(":component", input.getKey().get_componentId());
        listed.put(":stream", input.getKey().get_streamId());
        listed.put(":grouping", input.getValue().getSetField().getFieldName());
        inputs.add(listed);
      }
      nodes.put(name, object(":type", StatsUtil.componentType(topology, name), ":inputs", inputs));
    }
    return nodes;
  }

  private static Map<String, Object> figures(ComponentAggregateStats stats, Object... members) {
    Map<String, Object> figures = object(members);
    CommonAggregateStats common = stats.get_common_stats();
    figures.putAll(object("emitted", common.get_emitted(), "acked", common.get_acked()));
    if (stats.is_set_specific_stats() && stats.get_specific_stats().is_set_bolt()) {
      BoltAggregateStats bolt = stats.get_specific_stats().get_bolt();
      figures.put("executed", bolt.get_executed());
      figures.put("executeLatency", StatsUtil.floatStr(bolt.get_execute_latency_ms()));
      figures.put("processLatency", StatsUtil.floatStr(bolt.get_process_latency_ms()));
    }
    return figures;
  }

  private static Object component(ComponentPageInfo page) {
    List<Object> executors = new ArrayList<>();
    for (ExecutorAggregateStats executor : page.get_exec_stats()) {
      ExecutorSummary summary = executor.get_exec_summary();
      var tasks = summary.get_executor_info();
      String id = "[" + tasks.get_task_start() + "-" + tasks.get_task_end() + "]";
      var listed = figures(executor.get_stats(), "id", id, "host", summary.get_host());
      listed.putAll(object("port", summary.get_port(), "uptimeSeconds", summary.get_uptime_secs()));
      executors.add(listed);
    }
    List<Object> inputs = new ArrayList<>();
    if (page.is_set_gsid_to_input_stats()) {
      page.get_gsid_to_input_stats()
          .forEach((from, stats) -> inputs.add(figures(stats, "stream", from.get_streamId())));
    }
    List<Object> outputs = new ArrayList<>();
    page.get_sid_to_output_stats()
        .forEach((stream, stats) -> outputs.add(figures(stats, "stream", stream)));
    return object("executorStats", executors, "inputStats", inputs, "outputStats", outputs);
  }

  /** The real one asks Kafka. Here the queue of a spout that commits is a topic's one partition. */
  private Object lag(String topology) {
    Map<String, Object> spouts = object();
    for (Part part : parts.get(topology)) {
      if (part.settings().containsKey("commit")) {
        long committed = Truth.of(part).committed();
        long head = Truth.of(part).arrived();
        var offsets = object("consumerCommittedOffset", committed, "logHeadOffset", head);
        offsets.put("lag", head - committed);
        spouts.put(part.name(), object("spoutLagResult", object("topic", object("0", offsets))));
      }
    }
    return spouts;
  }
}
