package weir.lab.topologies;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A spout or a bolt, from a line of the form NAME KEY=VALUE... that docs/lab.md describes. */
public record Part(String topology, String name, Map<String, String> settings)
    implements Serializable {
  /** From PRODUCER/GROUPING[/STREAM]. */
  public record Input(String producer, String grouping, String stream) {}

  public static final String MAIN_STREAM = "default";
  public static final String SIDE_STREAM = "side";

  /** One for each line. */
  public static List<Part> parse(String topology, String lines) {
    List<Part> parts = new ArrayList<>();
    for (String line : lines.strip().split("\n")) {
      String[] words = line.strip().split(" +");
      Map<String, String> settings = new HashMap<>();
      for (int i = 1; i < words.length; i++) {
        String[] pair = words[i].split("=", 2);
        settings.put(pair[0], pair[1]);
      }
      parts.add(new Part(topology, words[0], settings));
    }
    return parts;
  }

  /** The value of that key. */
  public double number(String key, double otherwise) {
    return settings.containsKey(key) ? Double.parseDouble(settings.get(key)) : otherwise;
  }

  /** Its executors or instances. */
  public int parallelism() {
    return (int) number("p", 1);
  }

  public boolean isSpout() {
    return settings.containsKey("rate");
  }

  /** What a bolt subscribes to. */
  public List<Input> inputs() {
    List<Input> inputs = new ArrayList<>();
    for (String input : settings.get("from").split(",")) {
      String[] words = (input + "/" + MAIN_STREAM).split("/");
      inputs.add(new Input(words[0], words[1], words[2]));
    }
    return inputs;
  }
}
