package weir.lab;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * A source of one partition that reads a Load, reports its backlog, and replays after a restart.
 */
final class Generator implements Source<Event, Generator.Offset, Generator.Offset> {
  private static final long serialVersionUID = 1;

  private final Settings settings;
  private final String stream;
  private final double perSecond;

  Generator(Settings settings, String stream, double share) {
    this.settings = settings;
    this.stream = stream;
    this.perSecond = share * settings.number("rate", 100);
  }

  record Offset(long next) implements SourceSplit {
    @Override
    public String splitId() {
      return "only";
    }
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Event, Offset> createReader(SourceReaderContext context) {
    return new Reader(context);
  }

  @Override
  public SplitEnumerator<Offset, Offset> createEnumerator(SplitEnumeratorContext<Offset> context) {
    return new NothingToAssign();
  }

  @Override
  public SplitEnumerator<Offset, Offset> restoreEnumerator(
      SplitEnumeratorContext<Offset> context, Offset checkpoint) {
    return new NothingToAssign();
  }

  @Override
  public SimpleVersionedSerializer<Offset> getSplitSerializer() {
    return new OffsetSerializer();
  }

  @Override
  public SimpleVersionedSerializer<Offset> getEnumeratorCheckpointSerializer() {
    return new OffsetSerializer();
  }

  private final class Reader implements SourceReader<Event, Offset> {
    private final Truth truth = Truth.of(settings.name());
    private final double hotShare = settings.number("hot", 0);
    private final double lastEventMs = 1000 * settings.number("stuck", Double.MAX_VALUE);
    private final boolean followsClock = settings.text("query", "").equals("window");
    private final long pollMs = (long) settings.number("poll", 100);
    private final Load load;
    private volatile long next;

    Reader(SourceReaderContext context) {
      double noise = settings.number("noise", 0);
      double limit = settings.number("limit", Double.MAX_VALUE);
      load = truth.loads.computeIfAbsent(stream, name -> new Load(perSecond, noise, limit));
      if (settings.number("backlog", 1) != 0) {
        context.metricGroup().setPendingRecordsGauge(() -> Math.max(0, load.arrived() - next));
      }
    }

    @Override
    public InputStatus pollNext(ReaderOutput<Event> output) {
      if (next >= load.arrived()) {
        return InputStatus.NOTHING_AVAILABLE;
      }
      SplittableRandom random = new SplittableRandom(next);
      long key = random.nextDouble() < hotShare ? 0 : random.nextLong(100_000);
      Event event = new Event(next, key, random.nextLong(10_000));
      event.isPerson = stream.equals("persons");
      double timeMs = followsClock ? load.arrivalMs(next) : next * 1000 / perSecond;
      output.collect(event, (long) Math.min(timeMs, lastEventMs));
      truth.taken.put(stream, ++next);
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return new CompletableFuture<Void>().completeOnTimeout(null, pollMs, TimeUnit.MILLISECONDS);
    }

    @Override
    public List<Offset> snapshotState(long checkpoint) {
      return List.of(new Offset(next));
    }

    @Override
    public void addSplits(List<Offset> restored) {
      next = restored.get(0).next();
    }

    @Override
    public void start() {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }

  private static final class NothingToAssign implements SplitEnumerator<Offset, Offset> {
    @Override
    public Offset snapshotState(long checkpoint) {
      return new Offset(0);
    }

    @Override
    public void start() {}

    @Override
    public void handleSplitRequest(int subtask, String host) {}

    @Override
    public void addSplitsBack(List<Offset> splits, int subtask) {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public void close() {}
  }

  private static final class OffsetSerializer implements SimpleVersionedSerializer<Offset> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(Offset offset) {
      return ByteBuffer.allocate(Long.BYTES).putLong(offset.next()).array();
    }

    @Override
    public Offset deserialize(int version, byte[] bytes) {
      return new Offset(ByteBuffer.wrap(bytes).getLong());
    }
  }
}
