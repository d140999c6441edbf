package weir.lab.heron;

import static weir.lab.topologies.JsonServer.object;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import weir.lab.topologies.JsonServer.Request;
import weir.lab.topologies.Part;

/**
 * Stands in for Heron's Tracker, of which there is no package. The old shape is that of 0.17.8,
 * with a wrapper and six digits. The new one is that of 0.20.5.
 */
record Tracker(Simulation simulation, boolean isOld) {
  Object answer(Request request) {
    Object result = resultOf(request);
    return isOld && result != null
        ? object("status", "success", "message", "", "tracker_version", "0.17.8", "result", result)
        : result;
  }

  private Object resultOf(Request request) {
    return switch (String.join("/", request.path())) {
      case "clusters" -> List.of("local");
      case "topologies" ->
          object("local", object("lab", object("default", List.of(simulation.name()))));
      case "topologies/logicalplan" -> logicalPlan();
      case "topologies/physicalplan" -> physicalPlan();
      case "topologies/metricstimeline" -> timeline(request);
      default -> null;
    };
  }

  private Object logicalPlan() {
    Map<String, Object> spouts = object();
    Map<String, Object> bolts = object();
    for (Part part : simulation.parts()) {
      List<?> outputs =
          Topologies.streams(part).stream().map(s -> object("stream_name", s)).toList();
      if (part.isSpout()) {
        spouts.put(part.name(), object("outputs", outputs));
        continue;
      }
      List<Object> inputs = new ArrayList<>();
      for (Part.Input input : part.inputs()) {
        var listed = object("component_name", input.producer(), "stream_name", input.stream());
        listed.put("grouping", input.grouping().toUpperCase(Locale.ROOT));
        inputs.add(listed);
      }
      bolts.put(part.name(), object("inputs", inputs, "outputs", outputs));
    }
    return object("spouts", spouts, "bolts", bolts);
  }

  private Object physicalPlan() {
    Map<String, Object> spouts = object();
    Map<String, Object> bolts = object();
    Map<String, Object> instances = object();
    for (Part part : simulation.parts()) {
      List<String> ids = simulation.instances(part);
      (part.isSpout() ? spouts : bolts).put(part.name(), ids);
      ids.forEach(id -> instances.put(id, object(isOld ? "stmgrId" : "stmgr_id", "stmgr-1")));
    }
    Object managers = object("stmgr-1", object("host", "localhost"));
    return object("spouts", spouts, "bolts", bolts, "instances", instances, "stmgrs", managers);
  }

  private String format(double value) {
    return String.format(Locale.ROOT, isOld ? "%.6g" : "%f", value);
  }

  private Object timeline(Request request) {
    String component = request.argument("component", "");
    long fromS = Long.parseLong(request.argument("starttime", ""));
    Map<String, Object> timeline = object();
    for (String metric : request.query().get("metricname")) {
      Map<String, Object> one =
          simulation.metrics().timeline(component, metric, fromS, this::format);
      if (!one.isEmpty()) {
        timeline.put(metric, one);
      }
    }
    return object("component", component, "timeline", timeline);
  }
}
