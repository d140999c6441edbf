package weir.lab;

/** A sentence, word, bid, auction or person. */
public final class Event {
  /** Bulk, so that network buffers hold seconds of work at the lab's low rates, not minutes. */
  private static final byte[] BULK = new byte[500];

  public long sequence;
  public long key;
  public long value;
  public boolean isPerson;
  public byte[] bulk = BULK;

  /** For Flink's serializer. */
  public Event() {}

  Event(long sequence, long key, long value) {
    this.sequence = sequence;
    this.key = key;
    this.value = value;
  }
}
