package weir.flink;

import java.lang.instrument.Instrumentation;
import weir.common.Options;

/** Traces the subtasks of a Flink TaskManager for weir. See docs/reference/flink-agent.md. */
public final class Agent {
  private static volatile Recorder recorder;

  private Agent() {}

  /** Never throws: that would keep the TaskManager from starting. */
  public static void premain(String arguments, Instrumentation instrumentation) {
    if (recorder != null) {
      log("given twice; only the first counts");
      return;
    }
    try {
      recorder = new Recorder(new Options(arguments));
      instrumentation.addTransformer(new Weaver());
    } catch (IllegalArgumentException wrongOption) {
      log("off: " + wrongOption.getMessage());
    } catch (RuntimeException | LinkageError failure) {
      log("off: " + failure);
    }
  }

  /** Null once the agent is off. */
  static Recorder recorder() {
    return recorder;
  }

  static synchronized void turnOff(String reason) {
    if (recorder != null) {
      log("off: " + reason);
      recorder.stop();
      recorder = null;
    }
  }

  /** Flink's logging is not set up when an agent starts, so this goes to the .out file. */
  static void log(String message) {
    System.err.println("weir-flink-agent: " + message);
  }
}
