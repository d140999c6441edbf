package weir.steps;

import java.util.ArrayDeque;
import java.util.Date;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One run of a workflow or job. Its actions' times come from the engine's own tracker. */
final class WorkflowRun extends Run {
  private static final long NS_PER_MS = 1_000_000;

  /** Numbers the workflow runs of this JVM, from 1. */
  final int id;

  final Map<String, Action> actions = new LinkedHashMap<>();

  /** All the times that one action ran. */
  static final class Action {
    long count;
    long elapsedNs;
    private final Deque<Long> startsNs = new ArrayDeque<>();
  }

  WorkflowRun(Engine engine, Object workflow, int id) throws ReflectiveOperationException {
    super(engine, workflow);
    this.id = id;
  }

  @Override
  void readFigures(Object workflow, long endNs) throws ReflectiveOperationException {
    finished = isComplete(workflow);
    String getter = "get" + engine.workflow + "Tracker";
    long firstNs = Long.MAX_VALUE;
    for (Object tracker : (List<?>) Engine.get(Engine.get(workflow, getter), getter + "s")) {
      // A called workflow's tracker is listed too, and has no note.
      Object note = Engine.get(tracker, "get" + engine.action + "Result");
      if (note != null) {
        long atNs = ((Date) Engine.get(note, "getLogDate")).getTime() * NS_PER_MS;
        firstNs = Math.min(firstNs, atNs);
        elapsedNs = Math.max(elapsedNs, atNs - firstNs);
        add(note, atNs);
      }
    }
  }

  /** An action leaves a note without a result when it starts, and one with it when it ends. */
  private void add(Object note, long atNs) throws ReflectiveOperationException {
    Object name = Engine.get(note, "get" + engine.action + "Name");
    Object result = Engine.get(note, "getResult");
    if (name == null) {
      finished &= result == null || Engine.count(result, "getNrErrors") == 0;
      return;
    }
    Action action = actions.computeIfAbsent(name.toString(), key -> new Action());
    if (result == null) {
      action.startsNs.add(atNs);
    } else if (!action.startsNs.isEmpty()) {
      action.count++;
      action.elapsedNs += Math.max(0, atNs - action.startsNs.remove());
    }
  }
}
