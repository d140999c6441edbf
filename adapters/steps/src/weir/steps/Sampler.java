package weir.steps;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Watches the JVM's threads for steps. CPU time is the operating system's count; waiting time is
 * estimated from stack samples. A thread's last few milliseconds are not seen.
 */
final class Sampler implements Runnable {
  private static final long TICK_NS = 5_000_000;

  /** Reading stacks stops the JVM for a moment, so it is done on few ticks. */
  private static final long STACK_INTERVAL_NS = 20_000_000;

  /** A flow that starts a sub-flow per row must not fill the heap. */
  private static final int MAX_RUNS = 10_000;

  private final ThreadMXBean bean = ManagementFactory.getThreadMXBean();
  private final ThreadTargets targets;
  private final Set<Thread> seen = Collections.newSetFromMap(new WeakHashMap<>());
  private final List<Watched> watched = new ArrayList<>();
  private final Map<Object, Run> running = new IdentityHashMap<>();
  private final List<Run> ended = new ArrayList<>();
  private int workflowCount;
  private long lastTickNs = System.nanoTime();
  private long lastStacksNs = lastTickNs;

  private static final class Watched {
    final long threadId;
    final StepCopy step;
    long cpuAtLastStackNs;

    @SuppressWarnings("deprecation") // Its replacement came with Java 19.
    Watched(Thread thread, StepCopy step) {
      this.threadId = thread.getId();
      this.step = step;
    }
  }

  Sampler(ThreadTargets targets) {
    this.targets = targets;
  }

  @Override
  public void run() {
    Run.loadBeans();
    try {
      while (true) {
        tick();
        LockSupport.parkNanos(TICK_NS);
      }
    } catch (ReflectiveOperationException | ClassCastException e) {
      System.err.println("weir: steps cannot be measured on this version of the engine: " + e);
    }
  }

  /** Ends what still runs and returns every run, in the order of their ends. */
  synchronized List<Run> finish() {
    try {
      endRuns(System.nanoTime(), true);
    } catch (ReflectiveOperationException e) {
      System.err.println("weir: a run's row counts cannot be read: " + e);
    }
    return new ArrayList<>(ended);
  }

  private synchronized void tick() throws ReflectiveOperationException {
    final long nowNs = System.nanoTime();
    discover();
    readCpuTimes();
    if (nowNs - lastStacksNs >= STACK_INTERVAL_NS) {
      readStacks(nowNs - lastStacksNs);
      lastStacksNs = nowNs;
      for (Run run : running.values()) {
        if (run instanceof FlowRun) {
          ((FlowRun) run).markProgress();
        }
      }
    }
    endRuns(nowNs, false);
    lastTickNs = nowNs;
  }

  private void discover() throws ReflectiveOperationException {
    for (Thread thread : liveThreads()) {
      Object runnable = seen.add(thread) ? targets.of(thread) : null;
      Engine engine = Engine.running(runnable);
      if (engine == null || ended.size() >= MAX_RUNS) {
        continue;
      }
      Object step = engine.stepOf(runnable);
      Object flow = engine.flowOf(step);
      if (!running.containsKey(flow) && !Run.hasEnded(flow)) {
        begin(flow, new FlowRun(engine, flow, lastTickNs));
      }
      FlowRun run = (FlowRun) running.get(flow);
      StepCopy copy = run == null ? null : run.copyOf(step);
      if (copy != null) {
        watched.add(new Watched(thread, copy));
      }
    }
  }

  /** A workflow is found through the first flow that it starts. */
  private void begin(Object started, Run run) throws ReflectiveOperationException {
    running.put(started, run);
    Object action = run.engine.callerOf(started);
    if (action == null) {
      return;
    }
    Object workflow = Engine.get(action, "getParent");
    if (!running.containsKey(workflow) && !Run.hasEnded(workflow)) {
      begin(workflow, new WorkflowRun(run.engine, workflow, ++workflowCount));
    }
    run.caller = (WorkflowRun) running.get(workflow);
    run.action = String.valueOf(Engine.get(action, "getObjectName"));
  }

  private static Thread[] liveThreads() {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    Thread[] threads = new Thread[2 * root.activeCount()];
    return Arrays.copyOf(threads, root.enumerate(threads));
  }

  private void readCpuTimes() {
    for (Iterator<Watched> each = watched.iterator(); each.hasNext(); ) {
      Watched thread = each.next();
      long cpuNs = bean.getThreadCpuTime(thread.threadId);
      if (cpuNs < 0) {
        each.remove();
      } else {
        thread.step.cpuNs = cpuNs;
      }
    }
  }

  private void readStacks(long intervalNs) {
    if (watched.isEmpty()) {
      return;
    }
    long[] ids = watched.stream().mapToLong(thread -> thread.threadId).toArray();
    ThreadInfo[] infos = bean.getThreadInfo(ids, Waits.STACK_DEPTH);
    for (int i = 0; i < ids.length; i++) {
      Watched thread = watched.get(i);
      long cpuNs = thread.step.cpuNs - thread.cpuAtLastStackNs;
      thread.cpuAtLastStackNs = thread.step.cpuNs;
      if (infos[i] != null && Waits.isOutside(infos[i])) {
        // A system call that computes is already counted as CPU time.
        boolean inSystemCall = infos[i].getThreadState() == Thread.State.RUNNABLE;
        thread.step.waitNs += Math.max(0, intervalNs - (inSystemCall ? cpuNs : 0));
      } else if (infos[i] != null && Waits.isForRoom(infos[i])) {
        thread.step.blockedNs += intervalNs;
      }
    }
  }

  private void endRuns(long nowNs, boolean all) throws ReflectiveOperationException {
    for (Object flow : new ArrayList<>(running.keySet())) {
      if (all || Run.hasEnded(flow)) {
        Run run = running.remove(flow);
        run.end(flow, nowNs);
        ended.add(run);
      }
    }
  }
}
