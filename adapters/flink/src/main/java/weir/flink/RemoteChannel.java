package weir.flink;

import weir.common.Clock;
import weir.common.Ids;

/**
 * One end of a channel between two processes. Buffers go one way and credits the other. Both ends
 * know the channel's id and count the same traffic, so nothing is added to what Flink sends.
 */
public final class RemoteChannel {
  /** A buffer that leaves this soon after a credit was waiting for it. */
  private static final long AT_ONCE_NS = 5_000_000;

  private final long key;
  private volatile Lane consumer;
  private Object partition;
  private Lane producer;
  private int buffers;
  private long credits;
  private long unblockingCredit;
  private long unblockedNs;

  RemoteChannel(Object channelId) {
    key = Ids.key(String.valueOf(channelId));
  }

  long bufferId(int sequenceNumber) {
    return Ids.of(key, sequenceNumber);
  }

  private long creditId() {
    return Ids.of(~key, credits);
  }

  void setConsumer(Lane consumer) {
    this.consumer = consumer;
  }

  void setPartition(Object partition) {
    this.partition = partition;
  }

  void creditLeaves(int count) {
    credits += count;
    Lane lane = consumer;
    if (count > 0 && lane != null) {
      lane.note(Event.CONTROL_SENT, creditId());
    }
  }

  void creditArrives(int count, int unused) {
    credits += count;
    if (unused == 0) {
      unblockingCredit = creditId();
      unblockedNs = Clock.nowNs();
    }
  }

  void bufferLeaves() {
    long id = bufferId(buffers++);
    if (producer == null && partition != null) {
      producer = Lane.producerOf(partition);
    }
    if (producer != null) {
      if (unblockingCredit != 0 && Clock.nowNs() - unblockedNs < AT_ONCE_NS) {
        producer.note(Event.CREDIT_ARRIVED, unblockingCredit);
      }
      producer.note(Event.DATA_SENT, id);
    }
    unblockingCredit = 0;
  }
}
