package weir.common;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;

/**
 * The bounded queue between the recorder and the one thread that may block on a disk or a reader.
 * What does not fit or cannot be written is dropped, oldest first, and counted.
 */
final class Outbox {
  /** The events of one tick, and the names and edges that they refer to. */
  static final class Batch {
    private final byte[] description;
    private final byte[] text;
    private final int events;

    Batch(byte[] description, byte[] text, int events) {
      this.description = description;
      this.text = text;
      this.events = events;
    }
  }

  private static final long RETRY_NS = 500_000_000;
  private static final long QUIET_LOG_NS = 60_000_000_000L;

  private final Destination destination;
  private final byte[] opening;
  private final long mostBytes;
  private final Consumer<String> log;
  private final Deque<Batch> queue = new ArrayDeque<>();
  private long queuedBytes;
  private long dropped;
  private boolean isClosed;

  // Only the writer's thread uses these.
  private byte[] writtenDescription;
  private long failedNs;
  private long complainedNs;
  private boolean owesAllClear;

  Outbox(Destination destination, byte[] opening, long mostBytes, Consumer<String> log) {
    this.log = log;
    this.destination = destination;
    this.opening = opening;
    this.mostBytes = mostBytes;
  }

  synchronized void put(Batch batch) {
    queue.add(batch);
    queuedBytes += batch.text.length;
    while (queuedBytes > mostBytes && queue.size() > 1) {
      dropped += remove().events;
    }
    notifyAll();
  }

  synchronized void countDropped(int events) {
    dropped += events;
  }

  synchronized long dropped() {
    return dropped;
  }

  synchronized void close() {
    isClosed = true;
    notifyAll();
  }

  private Batch remove() {
    Batch batch = queue.remove();
    queuedBytes -= batch.text.length;
    return batch;
  }

  private synchronized Batch next() throws InterruptedException {
    while (queue.isEmpty() && !isClosed) {
      wait();
    }
    return queue.isEmpty() ? null : remove();
  }

  /** Runs until the outbox is closed and empty. */
  void deliver() {
    try {
      for (Batch batch = next(); batch != null; batch = next()) {
        if (Clock.nowNs() - failedNs < RETRY_NS || !write(batch)) {
          countDropped(batch.events);
        }
      }
    } catch (InterruptedException interrupted) {
      throw new IllegalStateException("its writer was interrupted", interrupted);
    } finally {
      destination.close();
    }
  }

  private boolean write(Batch batch) {
    try {
      if (destination.open()) {
        destination.write(opening, batch.description, batch.text);
      } else if (batch.description != writtenDescription) {
        destination.write(batch.description, batch.text);
      } else {
        destination.write(batch.text);
      }
    } catch (IOException failure) {
      fail(failure);
      return false;
    }
    writtenDescription = batch.description;
    if (owesAllClear) {
      owesAllClear = false;
      log.accept("writing to " + destination + "; " + dropped() + " events dropped so far");
    }
    return true;
  }

  private void fail(IOException failure) {
    destination.close();
    failedNs = Clock.nowNs();
    if (!owesAllClear && failedNs - complainedNs > QUIET_LOG_NS) {
      complainedNs = failedNs;
      owesAllClear = true;
      log.accept("dropping events until it can write to " + destination + ": " + failure);
    }
  }
}
