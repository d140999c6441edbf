package weir.queries;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;

/**
 * One operator of the query, from an argument such as "kind=filter,inputs=0,parallelism=2". The
 * settings of the whole query take the same form.
 */
final class Step implements Serializable {
  static final int KEY_GROUPS = 128;
  private static final long serialVersionUID = 1;

  final int index;
  final int parallelism;
  final int keys;
  final boolean isKeyed;
  final long hotDice; // A record with a lower roll has the hottest key.
  final ArrayList<Step> readers = new ArrayList<>();
  private final HashMap<String, String> values = new HashMap<>();

  Step(int index, String argument) {
    for (String pair : argument.split(",")) {
      String[] parts = pair.split("=", 2);
      values.put(parts[0], parts[1]);
    }
    this.index = index;
    this.parallelism = (int) number("parallelism");
    this.keys = (int) number("keys");
    this.isKeyed = is("partitioning", "hash");
    this.hotDice = Math.round(number("hottest_key") * 0x1p31);
  }

  int keyOf(Event event) {
    return event.dice < hotDice ? 0 : event.dice % keys;
  }

  int textLength() {
    return (int) Math.max(number("bytes") - Long.BYTES * number("fields"), 0);
  }

  String text(String key) {
    return values.get(key);
  }

  boolean is(String key, String value) {
    return value.equals(values.get(key));
  }

  double number(String key) {
    return Double.parseDouble(values.getOrDefault(key, "0"));
  }

  int[] inputs() {
    return Arrays.stream(text("inputs").split(" ")).mapToInt(Integer::parseInt).toArray();
  }

  int keyGroups() {
    return Math.max(KEY_GROUPS, parallelism);
  }

  /** Keyed instances get unequal shares, so each is counted apart. The others count as one. */
  int lanes() {
    return isKeyed ? parallelism : 1;
  }
}
