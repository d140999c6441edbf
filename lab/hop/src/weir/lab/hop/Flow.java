package weir.lab.hop;

import static weir.lab.hop.Step.tag;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Builds a .hpl file step by step. Its main source, "rows", makes ${ROWS} rows. */
final class Flow {
  final String name;
  final int rows;
  private final Map<String, Step> steps = new LinkedHashMap<>();
  private final Map<String, Integer> copies = new HashMap<>();
  private final Set<String> copying = new HashSet<>();
  private final StringBuilder hops = new StringBuilder();
  private String current;

  Flow(String name, int rows) {
    this.name = name;
    this.rows = rows;
    source("rows", Step.generate("${ROWS}"));
  }

  Flow source(String stepName, Step step) {
    steps.put(stepName, step);
    return from(stepName);
  }

  /** Adds a step that reads the current one, and makes it current. */
  Flow then(String stepName, Step step) {
    String input = current;
    return source(stepName, step).alsoReading(input);
  }

  Flow alsoReading(String input) {
    String hop = tag("from", input) + tag("to", current) + tag("enabled", "Y");
    hops.append("    ").append(tag("hop", hop)).append('\n');
    return this;
  }

  Flow from(String stepName) {
    current = stepName;
    return this;
  }

  Flow copies(int count) {
    copies.put(current, count);
    return this;
  }

  /** The current step sends every row to every reader, instead of dealing them out. */
  Flow copyingRows() {
    copying.add(current);
    return this;
  }

  String toXml() {
    String parameter = tag("parameter", tag("name", "ROWS") + tag("default_value", rows));
    StringBuilder xml = new StringBuilder("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml.append("<pipeline>\n  ")
        .append(tag("info", tag("name", name) + tag("parameters", parameter)))
        .append("\n  <order>\n")
        .append(hops)
        .append("  </order>\n");
    steps.forEach((stepName, step) -> xml.append("  ").append(toXml(stepName, step)).append('\n'));
    return xml.append("</pipeline>\n").toString();
  }

  private String toXml(String stepName, Step step) {
    return tag(
        "transform",
        tag("name", stepName)
            + tag("type", step.type())
            + tag("distribute", copying.contains(stepName) ? "N" : "Y")
            + tag("copies", copies.getOrDefault(stepName, 1))
            + tag("partitioning", tag("method", "none"))
            + step.settings());
  }
}
