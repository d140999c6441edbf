package weir.flink;

import weir.common.Ids;

/**
 * What the agent knows of a thread. Flink wakes a subtask by completing a future, deep inside the
 * call that delivers data or frees a buffer; that call leaves a note here of what it brings.
 */
public final class ThreadState {
  private static final ThreadLocal<ThreadState> CURRENT = ThreadLocal.withInitial(ThreadState::new);

  final Marker marker = new Marker();

  /** The subtask that this thread runs, if that is traced. */
  volatile Lane lane;

  /** The partition whose data it is delivering, or null. */
  Object partition;

  /** The id of that data, if it came over the network; else 0. */
  long remoteMessage;

  boolean isFreeingBuffer;

  private ThreadState() {}

  static ThreadState current() {
    return CURRENT.get();
  }

  /** Ends the lane's wait, if it has one, with the message that this thread is delivering. */
  void wake(Lane receiver) {
    if (remoteMessage != 0) {
      receiver.wake(Event.DATA_ARRIVED, remoteMessage);
    } else if (partition != null) {
      send(Lane.producerOf(partition), Event.DATA_SENT, receiver, Event.DATA_ARRIVED);
    } else if (!isFreeingBuffer) {
      receiver.wake(Event.WOKEN, 0);
    } else if (lane != null) {
      send(lane, Event.CONTROL_SENT, receiver, Event.CONTROL_ARRIVED);
    } else {
      receiver.wake(Event.SOCKET_TOOK_BUFFER, 0);
    }
  }

  private static void send(Lane sender, Event sending, Lane receiver, Event arrival) {
    if (sender == null || sender == receiver || !receiver.isWaiting()) {
      receiver.wake(Event.WOKEN, 0);
      return;
    }
    long id = Ids.fresh();
    sender.note(sending, id);
    receiver.wake(arrival, id);
  }
}
