package weir.common;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Writes Trace Event JSON in the dialect of docs/reference/traces.md, one event a line. */
public final class TraceText {
  private static final byte[][] ACTIVITY_STARTS =
      Arrays.stream(Activity.NAMES)
          .map(name -> bytes("{\"ph\":\"X\",\"cat\":\"" + name + "\""))
          .toArray(byte[][]::new);
  private static final byte[] DATA_SENT = messageStart("s", "data");
  private static final byte[] CONTROL_SENT = messageStart("s", "control");
  private static final byte[] DATA_RECEIVED = messageStart("f", "data");
  private static final byte[] CONTROL_RECEIVED = messageStart("f", "control");
  private static final byte[] NAME = bytes(",\"name\":");
  private static final byte[] TIME = bytes(",\"ts\":");
  private static final byte[] DURATION = bytes(",\"dur\":");
  private static final byte[] RECORDS_IN = bytes(",\"args\":{\"in\":");
  private static final byte[] RECORDS_OUT = bytes(",\"out\":");
  private static final byte[] PROGRESS = bytes("{\"ph\":\"M\",\"name\":\"weir_progress\"");
  private static final byte[] DROPPED = bytes(",\"args\":{\"dropped\":");
  private static final byte[] DONE = bytes(",\"done\":true}");
  private static final byte[] BRACE = bytes("}");
  private static final byte[] END = bytes("},\n");

  private final long process;
  private final byte[] worker;
  private final byte[] digits = new byte[24];
  private byte[] text = new byte[1 << 16];
  private int length;
  private int events;

  TraceText(long process) {
    this.process = process;
    this.worker = bytes(",\"pid\":" + process + ",\"tid\":");
  }

  /** In UTF-8. */
  public static byte[] bytes(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  private static byte[] messageStart(String phase, String type) {
    return bytes("{\"ph\":\"" + phase + "\",\"cat\":\"" + type + "\",\"id\":");
  }

  /** What every connection and segment starts with. */
  byte[] opening(String engine, String processName) {
    return bytes(
        "[\n"
            + metadata("weir_stream", 0, "\"version\":1,\"engine\":" + Json.quote(engine))
            + metadata("process_name", 0, "\"name\":" + Json.quote(processName)));
  }

  /** The metadata that names a worker. */
  public String worker(int workerId, String name) {
    return metadata("thread_name", workerId, "\"name\":" + Json.quote(name));
  }

  /** The metadata that joins two operators. */
  public String edge(String from, String to) {
    return metadata("weir_edge", 0, "\"from\":" + Json.quote(from) + ",\"to\":" + Json.quote(to));
  }

  private String metadata(String name, int workerId, String arguments) {
    return String.format(
        "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%s,\"tid\":%s,\"args\":{%s}},\n",
        name, process, workerId, arguments);
  }

  /** The operator's name is in quotes, or null. The counts of records in and out may be absent. */
  public void activity(
      int workerId, int type, byte[] operator, long startNs, long endNs, long... counts) {
    add(ACTIVITY_STARTS[type]);
    if (operator != null) {
      add(NAME).add(operator);
    }
    add(worker).number(workerId, 0).add(TIME).number(startNs, 3);
    add(DURATION).number(endNs - startNs, 3);
    if (counts.length > 0) {
      add(RECORDS_IN).number(counts[0], 0).add(RECORDS_OUT).number(counts[1], 0).add(BRACE);
    }
    endEvent();
  }

  /** The start of a message, of data or else of control. */
  public void sending(int workerId, boolean isData, long id, long atNs) {
    message(isData ? DATA_SENT : CONTROL_SENT, workerId, id, atNs);
  }

  /** The end of the message with that id. */
  public void receipt(int workerId, boolean isData, long id, long atNs) {
    message(isData ? DATA_RECEIVED : CONTROL_RECEIVED, workerId, id, atNs);
  }

  private void message(byte[] start, int workerId, long id, long atNs) {
    add(start).number(id, 0).add(worker).number(workerId, 0).add(TIME).number(atNs, 3).endEvent();
  }

  void progress(long atNs, long dropped, boolean isDone) {
    add(PROGRESS).add(worker).number(0, 0).add(TIME).number(atNs, 3);
    add(DROPPED).number(dropped, 0).add(isDone ? DONE : BRACE).add(END);
  }

  /** Hands over what has been written, and starts afresh. */
  Outbox.Batch take(byte[] description) {
    Outbox.Batch batch = new Outbox.Batch(description, Arrays.copyOf(text, length), events);
    length = 0;
    events = 0;
    return batch;
  }

  private void endEvent() {
    add(END);
    events++;
  }

  private TraceText add(byte[] part) {
    return add(part, 0, part.length);
  }

  private TraceText add(byte[] part, int start, int count) {
    if (length + count > text.length) {
      text = Arrays.copyOf(text, 2 * (length + count));
    }
    System.arraycopy(part, start, text, length, count);
    length += count;
    return this;
  }

  /** Writes value / 10^decimals, for a value that is not negative. */
  private TraceText number(long value, int decimals) {
    int start = digits.length;
    for (int place = 0; value > 0 || place <= decimals; place++, value /= 10) {
      if (place == decimals && place > 0) {
        digits[--start] = '.';
      }
      digits[--start] = (byte) ('0' + value % 10);
    }
    return add(digits, start, digits.length - start);
  }
}
