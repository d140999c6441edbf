package weir.steps;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** One run of one flow, from its first step thread's start to its last one's end. */
final class FlowRun extends Run {
  final List<StepCopy> steps = new ArrayList<>();

  /** Hop keeps it outside the flow's file. 0 for Kettle, which does not. */
  final long bufferRows;

  private final long startNs;
  private final Map<Object, StepCopy> byEngineStep = new IdentityHashMap<>();

  FlowRun(Engine engine, Object flow, long startNs) throws ReflectiveOperationException {
    super(engine, flow);
    this.startNs = startNs;
    bufferRows = engine == Engine.HOP ? Engine.count(flow, "getRowSetSize") : 0;
    for (Object step : engine.stepsOf(flow)) {
      StepCopy copy = new StepCopy(engine.nameOf(step), Engine.count(step, "getCopy"));
      steps.add(copy);
      byEngineStep.put(step, copy);
    }
  }

  StepCopy copyOf(Object step) {
    return byEngineStep.get(step);
  }

  void markProgress() throws ReflectiveOperationException {
    for (Map.Entry<Object, StepCopy> entry : byEngineStep.entrySet()) {
      entry.getValue().markProgress(entry.getKey());
    }
  }

  @Override
  void readFigures(Object flow, long endNs) throws ReflectiveOperationException {
    elapsedNs = endNs - startNs;
    finished = isComplete(flow);
    for (Map.Entry<Object, StepCopy> entry : byEngineStep.entrySet()) {
      entry.getValue().readCounters(entry.getKey());
      finished &= entry.getValue().errors == 0;
    }
    byEngineStep.clear();
  }
}
