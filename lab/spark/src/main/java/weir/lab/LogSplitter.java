package weir.lab;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Cuts the log of SQL queries that ran one after another into a log for each job group. */
final class LogSplitter {
  private static final String APPLICATION_EVENTS =
      "SparkListener(LogStart|ResourceProfileAdded|EnvironmentUpdate"
          + "|(Application|Executor|BlockManager)(Start|End|Added|Removed))";

  private LogSplitter() {}

  /** Each log gets its query's events and the application's, unchanged and in their order. */
  static void split(Path log, Set<String> groups, Path folder) throws IOException {
    Map<String, List<String>> logs = new HashMap<>();
    groups.forEach(group -> logs.put(group, new ArrayList<>()));
    ObjectMapper json = new ObjectMapper();
    List<String> current = null;
    try (BufferedReader reader = Files.newBufferedReader(log)) {
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        JsonNode event = json.readTree(line);
        String kind = event.path("Event").asText();
        if (kind.endsWith("SQLExecutionStart")) {
          current = logs.get(event.path("jobGroupId").asText());
        }
        if (kind.matches(APPLICATION_EVENTS)) {
          for (List<String> lines : logs.values()) {
            lines.add(line);
          }
        } else if (current != null) {
          current.add(line);
        }
      }
    }
    for (Map.Entry<String, List<String>> entry : logs.entrySet()) {
      Files.write(folder.resolve(entry.getKey()), entry.getValue());
    }
  }
}
