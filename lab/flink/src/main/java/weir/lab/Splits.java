package weir.lab;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A source of four splits, whose records bear the time of day. The last split can be troubled. */
final class Splits implements Source<Event, Generator.Offset, Generator.Offset> {
  private static final long serialVersionUID = 1;
  private static final int COUNT = 4;

  private final Settings settings;
  private final Generator plumbing;

  Splits(Settings settings) {
    this.settings = settings;
    this.plumbing = new Generator(settings, "orders", 1);
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Event, Generator.Offset> createReader(SourceReaderContext context) {
    return new Reader(context);
  }

  @Override
  public SplitEnumerator<Generator.Offset, Generator.Offset> createEnumerator(
      SplitEnumeratorContext<Generator.Offset> context) {
    return plumbing.createEnumerator(context);
  }

  @Override
  public SplitEnumerator<Generator.Offset, Generator.Offset> restoreEnumerator(
      SplitEnumeratorContext<Generator.Offset> context, Generator.Offset checkpoint) {
    return plumbing.createEnumerator(context);
  }

  @Override
  public SimpleVersionedSerializer<Generator.Offset> getSplitSerializer() {
    return plumbing.getSplitSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Generator.Offset> getEnumeratorCheckpointSerializer() {
    return plumbing.getSplitSerializer();
  }

  private final class Reader implements SourceReader<Event, Generator.Offset> {
    private final long startMs = System.currentTimeMillis();
    private final double gapMs = 1000 / settings.number("rate", 100);
    private final double idleMs = 1000 * settings.number("idle", Double.MAX_VALUE);
    private final long lateMs = (long) (1000 * settings.number("late", 0));
    private final SourceReaderContext context;
    private long next;

    Reader(SourceReaderContext context) {
      this.context = context;
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Event> output) {
      long dueMs = (long) (next * gapMs);
      if (startMs + dueMs > System.currentTimeMillis()) {
        return InputStatus.NOTHING_AVAILABLE;
      }
      int split = (int) (next++ % COUNT);
      boolean isLast = split == COUNT - 1;
      if (split % context.currentParallelism() == context.getIndexOfSubtask()
          && !(isLast && dueMs >= idleMs)) {
        output
            .createOutputForSplit("orders-" + split)
            .collect(new Event(next, next, 1), startMs + dueMs - (isLast ? lateMs : 0));
      }
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return new CompletableFuture<Void>().completeOnTimeout(null, 100, TimeUnit.MILLISECONDS);
    }

    @Override
    public List<Generator.Offset> snapshotState(long checkpoint) {
      return List.of();
    }

    @Override
    public void addSplits(List<Generator.Offset> restored) {}

    @Override
    public void start() {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }
}
