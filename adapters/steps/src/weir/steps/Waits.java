package weir.steps;

import java.lang.management.ThreadInfo;
import java.util.regex.Pattern;

/** Tells from a step thread's stack whether it is waiting for the outside world. */
final class Waits {
  /** Deep enough to reach the engine's frames from inside a queue's lock. */
  static final int STACK_DEPTH = 16;

  private static final Pattern STEP_BASE = Pattern.compile(".*\\.Base(Transform|Step)(\\$.*)?");
  private static final Pattern ROW_EXCHANGE =
      Pattern.compile(".*([gG]etRow|[pP]utRow|PutError|Partitioning|waitUntil).*");
  private static final Pattern SENDS_ROW = Pattern.compile(".*([pP]utRow|PutError|Partitioning).*");
  private static final Pattern AWAITS_OTHER_STEPS =
      Pattern.compile(".*(RowSet|\\.BlockUntil\\w+Finish|\\.(Steps|Transforms)Metrics)");
  private static final Pattern SYSTEM_CALL =
      Pattern.compile("(java\\.(io|net|lang\\.(UNIX)?Process)|sun\\.nio\\.(ch|fs)).*");

  private Waits() {}

  static boolean isOutside(ThreadInfo thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    if (stack.length == 0) {
      return false;
    }
    switch (thread.getThreadState()) {
      case RUNNABLE:
        // The JVM calls a thread runnable while it blocks on a socket or a disk.
        return stack[0].isNativeMethod() && SYSTEM_CALL.matcher(stack[0].getClassName()).matches();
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
      if (STEP_BASE.matcher(frame.getClassName()).matches()) {
        return SENDS_ROW.matcher(frame.getMethodName()).matches();
      }
    }
    return false;
  }

  private static boolean awaitsAnotherStep(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack) {
      String type = frame.getClassName();
      if (type.startsWith("java.") || type.startsWith("jdk.")) {
        continue;
      }
      if (STEP_BASE.matcher(type).matches()
          ? ROW_EXCHANGE.matcher(frame.getMethodName()).matches()
          : AWAITS_OTHER_STEPS.matcher(type).matches()) {
        return true;
      }
    }
    return false;
  }
}
