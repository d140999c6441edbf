package weir.lab.hop;

import static weir.lab.hop.Step.tag;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Builds a .hwf file action by action, from "Start". */
final class Workflow {
  final String name;
  private final Map<String, String> actions = new LinkedHashMap<>();
  private final Set<String> forks = new HashSet<>();
  private final StringBuilder hops = new StringBuilder();
  private String current = "Start";

  Workflow(String name) {
    this.name = name;
    actions.put(current, tag("type", "SPECIAL"));
  }

  /** Runs a flow on as many rows as the variable of that flow's name says. */
  Workflow pipeline(String action, String flow) {
    String rows = tag("parameter", tag("name", "ROWS") + tag("value", "${" + flow + "}"));
    return then(action, call("PIPELINE", flow + ".hpl", rows), true);
  }

  Workflow workflow(String action, String workflow) {
    return then(action, call("WORKFLOW", workflow + ".hwf", ""), true);
  }

  Workflow sql(String action, int milliseconds) {
    String sql = tag("sql", "CALL pause(" + milliseconds + ")");
    return then(action, tag("type", "SQL") + tag("connection", Database.NAME) + sql, true);
  }

  Workflow success() {
    return then("Success", tag("type", "SUCCESS"), true);
  }

  Workflow orAbort() {
    String failing = current;
    return then("Abort", tag("type", "ABORT"), false).from(failing);
  }

  /** The actions that follow the current one start together. */
  Workflow fork() {
    forks.add(current);
    return this;
  }

  Workflow from(String action) {
    current = action;
    return this;
  }

  String toXml() {
    StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml.append("<workflow>\n  ").append(tag("name", name)).append("\n  <actions>\n");
    actions.forEach(
        (action, settings) -> {
          String parallel = tag("parallel", forks.contains(action) ? "Y" : "N");
          xml.append("    ").append(tag("action", tag("name", action) + settings + parallel));
          xml.append('\n');
        });
    return xml.append("  </actions>\n  <hops>\n") + hops.toString() + "  </hops>\n</workflow>\n";
  }

  private static String call(String type, String file, String parameter) {
    return tag("type", type)
        + tag("filename", "${Internal.Entry.Current.Folder}/" + file)
        + tag("run_configuration", "local")
        + tag("wait_until_finished", "Y")
        + tag("parameters", tag("pass_all_parameters", "Y") + parameter);
  }

  private Workflow then(String action, String settings, boolean onSuccess) {
    String hop =
        tag("from", current)
            + tag("to", action)
            + tag("enabled", "Y")
            + tag("evaluation", onSuccess ? "Y" : "N")
            + tag("unconditional", current.equals("Start") ? "Y" : "N");
    hops.append("    ").append(tag("hop", hop)).append('\n');
    actions.put(action, settings);
    return from(action);
  }
}
