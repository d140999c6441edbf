package weir.hooks;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import weir.common.Ids;

/** One task of a spout or a bolt, as its hook sees it. */
public final class Task {
  private static final ThreadLocal<Lane> LANES = new ThreadLocal<>();

  final String component;
  final Set<String> producers;
  final int id;
  final AtomicBoolean hasEmitted = new AtomicBoolean();
  volatile boolean hasEnded;
  private final Recorder recorder;
  private final long topologyKey;
  private Lane lane;

  private Task(
      Recorder recorder, String topology, String component, int id, Set<String> producers) {
    this.recorder = recorder;
    this.topologyKey = Ids.key(topology);
    this.component = component;
    this.id = id;
    this.producers = producers;
  }

  /** Returns null if there is to be no trace. It never throws, which would end the worker. */
  public static Task start(
      String engine, Map<String, Object> conf, String component, int id, Set<String> producers) {
    String topology = String.valueOf(conf.get("topology.name"));
    Recorder recorder = Recorder.of(engine, topology, conf.get(Recorder.SETTING));
    return recorder == null ? null : new Task(recorder, topology, component, id, producers);
  }

  /** Null on a thread that has had no tuple. */
  public static Lane currentLane() {
    return LANES.get();
  }

  public boolean isSpout() {
    return producers.isEmpty();
  }

  /** Whether it has joined one. */
  public boolean hasLane() {
    return lane != null;
  }

  /** Joins the calling thread's lane. `number` tells that from its component's others. */
  public void join(String number, boolean tellsWaits) {
    lane = LANES.get();
    if (lane == null) {
      lane = new Lane(this, component + "[" + number + "]", tellsWaits);
      LANES.set(lane);
      recorder.add(lane);
    }
    lane.tasks.add(this);
  }

  /** Null until it has joined one. */
  public Lane lane() {
    return lane;
  }

  /** Any thread may emit. */
  public void emitted() {
    hasEmitted.lazySet(true);
  }

  /** The recorder then drops its lane. */
  public void end() {
    hasEnded = true;
  }

  /** The id of the messages that carry a task's tuples. */
  long dataId(int task) {
    return Ids.of(topologyKey, task);
  }

  /** The id of the messages that give a component room for its tuples. */
  long controlId(String producer) {
    return Ids.of(topologyKey + 1, Ids.key(producer));
  }
}
