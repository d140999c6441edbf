package weir.steps;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;

/** Hop is a fork of Kettle: the same objects, under different names. */
enum Engine {
  HOP(
      "org.apache.hop.pipeline.transform.RunThread",
      "transform",
      "getTransformName",
      "getPipeline",
      "getTransforms",
      "Workflow",
      "Action"),
  KETTLE(
      "org.pentaho.di.trans.step.RunThread",
      "step",
      "getStepname",
      "getTrans",
      "getSteps",
      "Job",
      "JobEntry");

  /** Its words for these two, as they stand in the names of its getters. */
  final String workflow;

  final String action;

  private final String runnerClass;
  private final String stepField;
  private final String nameGetter;
  private final String flowGetter;
  private final String stepsGetter;

  Engine(
      String runnerClass,
      String stepField,
      String nameGetter,
      String flowGetter,
      String stepsGetter,
      String workflow,
      String action) {
    this.runnerClass = runnerClass;
    this.stepField = stepField;
    this.nameGetter = nameGetter;
    this.flowGetter = flowGetter;
    this.stepsGetter = stepsGetter;
    this.workflow = workflow;
    this.action = action;
  }

  /** Returns the engine whose step this Runnable drives, or null. */
  static Engine running(Object runnable) {
    for (Engine engine : values()) {
      if (runnable != null && runnable.getClass().getName().equals(engine.runnerClass)) {
        return engine;
      }
    }
    return null;
  }

  /** Returns the step copy inside a RunThread or an entry of the flow's step list. */
  Object stepOf(Object owner) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(stepField);
    field.setAccessible(true);
    return field.get(owner);
  }

  String nameOf(Object step) throws ReflectiveOperationException {
    return String.valueOf(get(step, nameGetter));
  }

  Object flowOf(Object step) throws ReflectiveOperationException {
    return get(step, flowGetter);
  }

  /** Lists every step copy of a running flow, also those that have already ended. */
  List<Object> stepsOf(Object flow) throws ReflectiveOperationException {
    List<Object> steps = new ArrayList<>();
    for (Object entry : (List<?>) get(flow, stepsGetter)) {
      steps.add(stepOf(entry));
    }
    return steps;
  }

  /** Returns the action that started a flow or a workflow, or null if something else did. */
  Object callerOf(Object called) throws ReflectiveOperationException {
    Object parent = get(called, "getParent");
    boolean isAction =
        parent != null && String.valueOf(get(parent, "getObjectType")).equalsIgnoreCase(action);
    return isAction && get(parent, "getParent") != null ? parent : null;
  }

  static Object get(Object owner, String getter) throws ReflectiveOperationException {
    return owner.getClass().getMethod(getter).invoke(owner);
  }

  static long count(Object owner, String getter) throws ReflectiveOperationException {
    return ((Number) get(owner, getter)).longValue();
  }
}
