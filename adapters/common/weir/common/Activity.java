package weir.common;

/** The types of activity. A code is an operator's index in its subtask, shifted, and a type. */
public final class Activity {
  public static final int PROCESSING = 0;
  public static final int SERIALIZATION = 1;
  public static final int DESERIALIZATION = 2;
  public static final int BUFFER = 3;
  public static final int BARRIER = 4;
  public static final int IO = 5;
  // No operator has the types from here on.
  public static final int GC = 6;
  public static final int SCHEDULING = 7;
  public static final int WAITING = 8;
  public static final int UNKNOWN = 9;

  public static final int TYPE_BITS = 4;
  public static final int TYPE_MASK = (1 << TYPE_BITS) - 1;

  public static final String[] NAMES = {
    "processing", "serialization", "deserialization", "buffer", "barrier",
    "io", "gc", "scheduling", "waiting", "unknown"
  };

  private Activity() {}
}
