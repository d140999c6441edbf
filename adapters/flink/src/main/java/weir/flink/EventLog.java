package weir.flink;

import weir.common.Clock;

/** A lane's events of one tick, in the order of their times. When it is full, it only counts. */
final class EventLog {
  private static final int FIRST_CAPACITY = 1024;
  private static final int MOST_CAPACITY = 32 * 1024;

  Event[] events;
  long[] timesNs;
  long[] values;
  int count;
  int dropped;

  /** When the log was taken from its lane, and what the lane did then. */
  long endNs;

  boolean endsWaiting;
  boolean isLast;

  EventLog() {
    allocate(FIRST_CAPACITY);
  }

  private void allocate(int capacity) {
    events = new Event[capacity];
    timesNs = new long[capacity];
    values = new long[capacity];
  }

  void add(Event event, long value) {
    if (count == events.length) {
      dropped++;
      return;
    }
    events[count] = event;
    timesNs[count] = Clock.nowNs();
    values[count++] = value;
  }

  /** Grows well ahead of the need, here and not on the subtask's thread. */
  void clear() {
    int wanted = Math.min(MOST_CAPACITY, 4 * (count + dropped));
    if (wanted > events.length) {
      allocate(Math.min(MOST_CAPACITY, 2 * wanted));
    }
    count = 0;
    dropped = 0;
  }
}
