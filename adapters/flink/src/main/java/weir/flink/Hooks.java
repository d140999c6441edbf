package weir.flink;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import weir.common.Activity;

/** What Flink's classes call, at the places that Sites lists. No hook blocks or throws. */
@SuppressWarnings("checkstyle:MissingJavadocMethod") // A hook's name and its site say it all.
public final class Hooks {
  /** By buffer pool: the subtask that is blocked on it in the middle of a record. */
  private static final Map<Object, Lane> BLOCKED = new ConcurrentHashMap<>();

  private Hooks() {}

  // The life of a subtask.

  public static void subtaskStarts(Object task) {
    Recorder recorder = Agent.recorder();
    if (recorder == null) {
      return;
    }
    try {
      ThreadState thread = ThreadState.current();
      thread.lane = recorder.admit(task, thread.marker);
    } catch (NoSuchMethodException | NoSuchFieldException missing) {
      Agent.turnOff("it does not know this Flink's subtasks: " + missing);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
      Throwable cause = failure.getCause() == null ? failure : failure.getCause();
      Agent.log("not tracing " + Thread.currentThread().getName() + ": " + cause);
    }
  }

  public static void subtaskEnds() {
    ThreadState thread = ThreadState.current();
    Lane lane = thread.lane;
    if (lane != null) {
      thread.lane = null;
      lane.end();
      BLOCKED.values().removeIf(blocked -> blocked == lane);
    }
  }

  public static void sourceThreadStarts(ThreadState task) {
    Lane lane = task.lane;
    if (lane != null) {
      ThreadState.current().lane = lane;
      lane.handToSourceThread();
    }
  }

  public static void sourceThreadEnds(ThreadState task) {
    Lane lane = task.lane;
    if (lane != null) {
      lane.handBack();
    }
  }

  // Probes. Flink builds a subtask's objects on the subtask's thread.

  public static ThreadState threadState() {
    return ThreadState.current();
  }

  public static Marker marker() {
    return ThreadState.current().marker;
  }

  public static Marker.Operator operatorProbe(Object operator) {
    return marker().add(operator);
  }

  public static RemoteChannel remoteChannel(Object channelId) {
    return new RemoteChannel(channelId);
  }

  // For each record.

  public static int enterOperator(Marker.Operator operator) {
    int caller = (int) operator.marker.code;
    operator.marker.code = operator.code;
    return caller;
  }

  public static void leaveOperator(Marker.Operator operator, int caller) {
    operator.marker.code = caller & ~Activity.TYPE_MASK;
  }

  /** Without object reuse, the serializer copies each record between chained operators. */
  public static void copying(Marker.Operator operator) {
    operator.marker.setType(Activity.SERIALIZATION);
  }

  public static void serializing(Marker marker) {
    marker.setType(Activity.SERIALIZATION);
  }

  public static void deserializing(Marker marker) {
    marker.code = Activity.DESERIALIZATION;
  }

  public static void processing(Marker marker) {
    marker.setType(Activity.PROCESSING);
  }

  // Rarer activities.

  public static void takingBuffer(Marker marker) {
    marker.code = Activity.BUFFER;
  }

  /** An asynchronous operator has too many requests open, and waits for an answer. */
  public static void yielding() {
    marker().setType(Activity.IO);
  }

  public static void threadProcessing() {
    processing(marker());
  }

  public static void checkpointing(Object operator) {
    Marker marker = marker();
    marker.code = marker.codeOf(operator) | Activity.BARRIER;
  }

  public static void checkpointed() {
    marker().code = Activity.PROCESSING;
  }

  // Waits, and what ends them.

  public static void suspending() {
    Lane lane = ThreadState.current().lane;
    if (lane != null) {
      lane.expectWake();
    }
  }

  public static void awaitingMail() {
    Lane lane = ThreadState.current().lane;
    if (lane != null) {
      lane.awaitMail();
    }
  }

  public static void gotMail() {
    Lane lane = ThreadState.current().lane;
    if (lane != null) {
      lane.run();
    }
  }

  public static void resuming(ThreadState task) {
    Lane lane = task.lane;
    if (lane != null) {
      ThreadState.current().wake(lane);
    }
  }

  public static void awaitingBuffer(Object pool) {
    Lane lane = ThreadState.current().lane;
    if (lane != null) {
      BLOCKED.put(pool, lane);
      // A source's thread outlives its subtask, and an interrupt skips gotBuffer.
      if (lane.hasEnded()) {
        BLOCKED.remove(pool, lane);
      }
      lane.await();
    }
  }

  public static void gotBuffer(Object pool) {
    Lane lane = BLOCKED.remove(pool);
    if (lane != null) {
      lane.run();
    }
  }

  public static void freeingBuffer(Object pool) {
    ThreadState thread = ThreadState.current();
    thread.isFreeingBuffer = true;
    Lane blocked = BLOCKED.get(pool);
    if (blocked != null) {
      thread.wake(blocked);
    }
  }

  public static void deliveringData(Object partition) {
    ThreadState.current().partition = partition;
  }

  public static void delivered() {
    ThreadState thread = ThreadState.current();
    thread.partition = null;
    thread.remoteMessage = 0;
    thread.isFreeingBuffer = false;
  }

  // Channels between processes.

  public static void takingRemoteBuffer(RemoteChannel channel) {
    channel.setConsumer(ThreadState.current().lane);
  }

  public static void bufferArrives(RemoteChannel channel, int sequenceNumber) {
    ThreadState.current().remoteMessage = channel.bufferId(sequenceNumber);
  }

  public static void creditLeaves(int count, RemoteChannel channel) {
    channel.creditLeaves(count);
  }

  public static void senderConnects(RemoteChannel channel, Object partition) {
    channel.setPartition(partition);
  }

  public static void creditArrives(RemoteChannel channel, int count, int unused) {
    channel.creditArrives(count, unused);
  }

  public static void bufferLeaves(Object buffer, RemoteChannel channel) {
    if (buffer != null) {
      channel.bufferLeaves();
    }
  }
}
