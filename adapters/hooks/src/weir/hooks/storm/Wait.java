package weir.hooks.storm;

import java.util.Map;
import org.apache.storm.policy.IWaitStrategy;
import org.apache.storm.policy.WaitStrategyProgressive;
import weir.hooks.Lane;
import weir.hooks.Task;

/** Storm's default wait strategy, which also tells the trace when an executor waits, and why. */
public final class Wait implements IWaitStrategy {
  private final IWaitStrategy usual = new WaitStrategyProgressive();
  private boolean isForRoom;

  @Override
  public void prepare(Map<String, Object> conf, WaitSituation situation) {
    usual.prepare(conf, situation);
    isForRoom = situation == WaitSituation.BACK_PRESSURE_WAIT;
  }

  @Override
  public int idle(int idleCounter) throws InterruptedException {
    Lane lane = Task.currentLane();
    if (lane == null) {
      return usual.idle(idleCounter);
    }
    lane.idle(isForRoom);
    int next = usual.idle(idleCounter);
    lane.woke();
    return next;
  }
}
