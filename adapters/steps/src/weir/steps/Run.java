package weir.steps;

import java.lang.management.CompilationMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Optional;

/** One run of a flow or of a workflow. */
abstract class Run {
  final Engine engine;
  final String name;
  final int cores = Runtime.getRuntime().availableProcessors();

  /** The workflow whose action started it, or null. */
  WorkflowRun caller;

  /** That action's name. */
  String action;

  long elapsedNs;

  /** The whole JVM's, during the run. */
  long compileMs = -compileMsSoFar();

  long jvmCpuNs = -jvmCpuNsSoFar();

  long gcPauseMs = -gcPauseMsSoFar();

  /** False if it was stopped, failed, or was still running when the JVM exited. */
  boolean finished;

  Run(Engine engine, Object running) throws ReflectiveOperationException {
    this.engine = engine;
    name = String.valueOf(Engine.get(running, "getObjectName"));
  }

  /** Reads the final figures and lets go of the engine's objects. */
  final void end(Object running, long endNs) throws ReflectiveOperationException {
    compileMs += compileMsSoFar();
    jvmCpuNs += jvmCpuNsSoFar();
    gcPauseMs += gcPauseMsSoFar();
    readFigures(running, endNs);
  }

  abstract void readFigures(Object running, long endNs) throws ReflectiveOperationException;

  /** Their first use takes tens of milliseconds, in which a run's threads would go unseen. */
  static void loadBeans() {
    compileMsSoFar();
    jvmCpuNsSoFar();
    gcPauseMsSoFar();
  }

  private static long compileMsSoFar() {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    boolean isKnown = compiler != null && compiler.isCompilationTimeMonitoringSupported();
    return isKnown ? compiler.getTotalCompilationTime() : 0;
  }

  /**
   * Java 8 does not tell. The OperatingSystemMXBean would, but it reads the cgroups with regular
   * expressions, which slows the steps as {@link Waits} describes.
   */
  private static long jvmCpuNsSoFar() {
    try {
      Class<?> process = Class.forName("java.lang.ProcessHandle");
      Object info = process.getMethod("info").invoke(process.getMethod("current").invoke(null));
      Optional<?> spent =
          (Optional<?>)
              Class.forName("java.lang.ProcessHandle$Info")
                  .getMethod("totalCpuDuration")
                  .invoke(info);
      return spent.isPresent() ? ((Duration) spent.get()).toNanos() : 0;
    } catch (ReflectiveOperationException e) {
      return 0;
    }
  }

  private static long gcPauseMsSoFar() {
    long sumMs = 0;
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      // These run beside the steps.
      String name = collector.getName();
      if (!name.endsWith("Cycles") && !name.equals("ConcurrentMarkSweep")) {
        sumMs += Math.max(0, collector.getCollectionTime());
      }
    }
    return sumMs;
  }

  static boolean hasEnded(Object running) throws ReflectiveOperationException {
    return (Boolean) Engine.get(running, "isFinished");
  }

  static boolean isComplete(Object running) throws ReflectiveOperationException {
    return hasEnded(running) && !(Boolean) Engine.get(running, "isStopped");
  }
}
