package weir.steps;

import java.lang.management.ThreadInfo;

/**
 * Tells from a step thread's stack what it is waiting for.
 *
 * <p>There are no regular expressions here on purpose. The JIT compiles their library for the
 * patterns that it has seen, so ours would slow down the steps that use it.
 */
final class Waits {
  /** Deep enough to reach the engine's frames from inside a queue's lock. */
  static final int STACK_DEPTH = 16;

  private static final String[] STEP_BASE = {
    ".transform.BaseTransform", ".step.BaseStep",
  };
  private static final String[] TAKES_ROW = {"getRow", "GetRow", "waitUntil"};
  private static final String[] SENDS_ROW = {"putRow", "PutRow", "PutError", "Partitioning"};
  private static final String[] AWAITS_OTHER_STEPS = {
    "RowSet", ".BlockUntil", ".StepsMetrics", ".TransformsMetrics"
  };
  private static final String[] SYSTEM_CALL = {
    "java.io.", "java.net.", "java.lang.Process", "java.lang.UNIXProcess", "sun.nio."
  };

  private Waits() {}

  static boolean isOutside(ThreadInfo thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    if (stack.length == 0) {
      return false;
    }
    switch (thread.getThreadState()) {
      case RUNNABLE:
        // The JVM calls a thread runnable while it blocks on a socket or a disk.
        return stack[0].isNativeMethod() && holds(stack[0].getClassName(), SYSTEM_CALL);
      case WAITING:
      case TIMED_WAITING:
        return !awaitsAnotherStep(stack);
      default:
        return false;
    }
  }

  static boolean isForRoom(ThreadInfo thread) {
    if (thread.getThreadState() == Thread.State.RUNNABLE) {
      return false;
    }
    for (StackTraceElement frame : thread.getStackTrace()) {
      if (holds(frame.getClassName(), STEP_BASE)) {
        return holds(frame.getMethodName(), SENDS_ROW);
      }
    }
    return false;
  }

  private static boolean awaitsAnotherStep(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      String method = frame.getMethodName();
      if (holds(frame.getClassName(), STEP_BASE)
          ? holds(method, TAKES_ROW) || holds(method, SENDS_ROW)
          : holds(frame.getClassName(), AWAITS_OTHER_STEPS)) {
        return true;
      }
    }
    return false;
  }

  private static boolean holds(String name, String[] parts) {
    for (String part : parts) {
      if (name.contains(part)) {
        return true;
      }
    }
    return false;
  }
}
