package weir.steps;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** One run of one flow, from its first step thread's start to its last one's end. */
final class MeasuredRun {
  final Engine engine;
  final String name;
  final int cores = Runtime.getRuntime().availableProcessors();
  final List<StepCopy> steps = new ArrayList<>();
  long elapsedNs;

  /** False if the flow was stopped, failed, or was still running when the JVM exited. */
  boolean finished;

  private final long startNs;
  private final Map<Object, StepCopy> byEngineStep = new IdentityHashMap<>();

  MeasuredRun(Engine engine, Object flow, long startNs) throws ReflectiveOperationException {
    this.engine = engine;
    this.startNs = startNs;
    name = String.valueOf(Engine.get(flow, "getName"));
    for (Object step : engine.stepsOf(flow)) {
      StepCopy copy = new StepCopy(engine.nameOf(step), Engine.count(step, "getCopy"));
      steps.add(copy);
      byEngineStep.put(step, copy);
    }
  }

  StepCopy copyOf(Object step) {
    return byEngineStep.get(step);
  }

  /** Reads the final counters and lets go of the engine's objects. */
  void end(Object flow, long endNs) throws ReflectiveOperationException {
    elapsedNs = endNs - startNs;
    finished = hasEnded(flow) && !(Boolean) Engine.get(flow, "isStopped");
    for (Map.Entry<Object, StepCopy> entry : byEngineStep.entrySet()) {
      entry.getValue().readCounters(entry.getKey());
      finished &= entry.getValue().errors == 0;
    }
    byEngineStep.clear();
  }

  static boolean hasEnded(Object flow) throws ReflectiveOperationException {
    return (Boolean) Engine.get(flow, "isFinished");
  }
}
