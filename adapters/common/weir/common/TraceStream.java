package weir.common;

import java.lang.management.ManagementFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** One process's trace: the text that its recorder writes, and the thread that delivers it. */
public final class TraceStream {
  private static final long LONGEST_EXIT_MS = 1000;

  public final TraceText text;
  private final Outbox outbox;
  private final Consumer<String> turnOff;

  /** It starts nothing yet. `turnOff` is told why one of its threads has died. */
  public TraceStream(
      String engine, Options options, Consumer<String> log, Consumer<String> turnOff) {
    String[] pidAndHost = ManagementFactory.getRuntimeMXBean().getName().split("@", 2);
    String host = pidAndHost[pidAndHost.length - 1];
    // Containers' processes all have the same pid, and may have the same host name.
    long process = ThreadLocalRandom.current().nextLong(1, 1L << 40);
    this.turnOff = turnOff;
    text = new TraceText(process);
    outbox =
        new Outbox(
            options.destination(engine + "-" + host.replaceAll("[^\\w.-]", "_") + "-" + process),
            text.opening(engine, host + ":" + pidAndHost[0]),
            options.memoryBytes(),
            log);
  }

  /** Runs the recorder in a thread. When the JVM ends, `stop` must make it return. */
  public void start(Runnable recorder, Runnable stop) {
    Thread writer = thread("weir writer", outbox::deliver);
    writer.start();
    thread("weir recorder", () -> recordAndClose(recorder)).start();
    Runtime.getRuntime().addShutdownHook(thread("weir exit", () -> stopAndAwait(stop, writer)));
  }

  /** The reader is told how many events were lost. */
  public void countDropped(int events) {
    outbox.countDropped(events);
  }

  /** Hands over the text, which is whole up to that time, with the metadata that it refers to. */
  public void flush(byte[] description, long nowNs, boolean isLast) {
    text.progress(nowNs, outbox.dropped(), isLast);
    outbox.put(text.take(description));
  }

  private void recordAndClose(Runnable recorder) {
    try {
      recorder.run();
    } finally {
      outbox.close();
    }
  }

  /** It must not inherit a job's class loader or thread group, which would then never be freed. */
  private Thread thread(String name, Runnable work) {
    ThreadGroup group = Thread.currentThread().getThreadGroup();
    while (group.getParent() != null) {
      group = group.getParent();
    }
    Thread thread = new Thread(group, work, name);
    thread.setDaemon(true);
    thread.setContextClassLoader(TraceStream.class.getClassLoader());
    // The engine's own handler would end the process.
    thread.setUncaughtExceptionHandler((dead, failure) -> turnOff.accept(failure.toString()));
    return thread;
  }

  private static void stopAndAwait(Runnable stop, Thread writer) {
    stop.run();
    try {
      writer.join(LONGEST_EXIT_MS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
