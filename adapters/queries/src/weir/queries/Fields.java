package weir.queries;

import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.SplittableRandom;

/**
 * What the operators compute. Each looks at every field, so its cost follows the record's width.
 */
final class Fields implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int OFFSETS = 1024;

  private final int count;
  private final int textLength;
  private final byte[] letters;

  Fields(Step step) {
    count = (int) step.number("fields");
    textLength = step.textLength();
    letters = new byte[textLength + OFFSETS];
    SplittableRandom random = new SplittableRandom(step.index);
    for (int i = 0; i < letters.length; i++) {
      letters[i] = (byte) ('a' + random.nextInt(26));
    }
  }

  /** A new record, as a source's deserializer or a map makes it. */
  Event derived(long dueNs, long seed) {
    Event event = new Event();
    event.dueNs = dueNs;
    event.numbers = new long[count];
    for (int i = 0; i < count; i++) {
      seed = seed * 6364136223846793005L + 1442695040888963407L;
      event.numbers[i] = seed >>> 40;
    }
    event.text =
        new String(letters, (int) (seed >>> 33) % OFFSETS, textLength, StandardCharsets.UTF_8);
    return event;
  }

  static long digest(Event event) {
    long digest = event.text.hashCode();
    for (long number : event.numbers) {
      digest = 31 * digest + number;
    }
    return digest;
  }

  /** The sum of each number, and the last text in the alphabet. */
  static Event combined(Event one, Event other) {
    Event both = new Event();
    both.dueNs = Math.min(one.dueNs, other.dueNs);
    both.dice = one.dice;
    both.numbers = one.numbers.clone();
    for (int i = 0; i < Math.min(both.numbers.length, other.numbers.length); i++) {
      both.numbers[i] += other.numbers[i];
    }
    both.text = one.text.compareTo(other.text) > 0 ? one.text : other.text;
    return both;
  }
}
