package weir.lab;

import java.util.SplittableRandom;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Reads each record's profile from keyed state, which it fills before it takes the first. */
final class Profiles extends AbstractStreamOperator<Event>
    implements OneInputStreamOperator<Event, Event> {
  private static final long serialVersionUID = 1;

  private final Settings settings;
  private final long keys;
  private final int rounds;
  private final double writes;
  private transient ValueState<byte[]> profile;

  Profiles(Settings settings) {
    this.settings = settings;
    this.keys = (long) settings.number("keys", 50_000);
    this.rounds = (int) settings.number("rounds", 0);
    this.writes = settings.number("writes", 0);
  }

  /** With skew=2, a tenth of the keys get a third of the records. */
  static long keyOf(long sequence, long keys, double skew) {
    return (long) (keys * Math.pow(new SplittableRandom(sequence).nextDouble(), skew));
  }

  @Override
  public void open() throws Exception {
    profile = getRuntimeContext().getState(new ValueStateDescriptor<>("profile", byte[].class));
    var task = getRuntimeContext().getTaskInfo();
    int count = task.getNumberOfParallelSubtasks();
    for (long key = 0; key < keys; key++) {
      if (KeyGroupRangeAssignment.assignKeyToParallelOperator(
              key, task.getMaxNumberOfParallelSubtasks(), count)
          == task.getIndexOfThisSubtask()) {
        setCurrentKey(key);
        profile.update(valueOf(key));
      }
    }
    Truth.of(settings.name()).parallelism.put("profiles", count);
  }

  /** The part `entropy` of it is random, and the rest compresses. */
  private byte[] valueOf(long key) {
    byte[] value = new byte[(int) settings.number("bytes", 2000)];
    byte[] random = new byte[(int) (value.length * settings.number("entropy", 1))];
    new SplittableRandom(key).nextBytes(random);
    System.arraycopy(random, 0, value, 0, random.length);
    return value;
  }

  @Override
  public void processElement(StreamRecord<Event> element) throws Exception {
    Event event = element.getValue();
    byte[] value = profile.value();
    event.value = Troubles.churn(value[0], rounds);
    if (event.sequence % 100 < 100 * writes) {
      profile.update(value);
    }
    output.collect(element);
  }
}
