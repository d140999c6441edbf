package weir.lab.topologies;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.zip.DeflaterOutputStream;

/** What a task does with a tuple, on either engine. */
public final class Work {
  private final Part part;
  private final Truth truth;
  private final double slowdown;
  private final SplittableRandom random = new SplittableRandom();
  private final byte[] text;

  /** A slow task takes the part's "slow" times as long. */
  public Work(Part part, boolean isSlow) {
    this.part = part;
    this.truth = Truth.of(part);
    this.slowdown = isSlow ? part.number("slow", 1) : 1;
    this.text = new byte[(int) (1024 * part.number("deflate", 0))];
    for (int i = 0; i < text.length; i++) {
      text[i] = (byte) ('a' + random.nextInt(8));
    }
  }

  /** A spout's turn, which tells whether it had a tuple. `emit` takes a stream and a key. */
  public boolean poll(BiConsumer<String, Long> emit) {
    boolean hasTuple = truth.poll();
    if (hasTuple) {
      spend();
      send(emit);
    }
    return hasTuple;
  }

  /** A bolt's turn. */
  public void execute(BiConsumer<String, Long> emit) {
    spend();
    truth.count();
    send(emit);
  }

  private void spend() {
    double factor = slowdown * (0.5 + random.nextDouble());
    long endNs = System.nanoTime() + (long) (part.number("ms", 0) * 1e6 * factor);
    while (System.nanoTime() < endNs) {
      LockSupport.parkNanos(endNs - System.nanoTime());
    }
    if (text.length > 0) {
      try (OutputStream packed = new DeflaterOutputStream(new ByteArrayOutputStream())) {
        packed.write(text);
      } catch (IOException impossible) {
        throw new UncheckedIOException(impossible);
      }
    }
  }

  private void send(BiConsumer<String, Long> emit) {
    for (double left = part.number("out", 1); left > random.nextDouble(); left--) {
      emit.accept(
          random.nextDouble() < part.number("side", 0) ? Part.SIDE_STREAM : Part.MAIN_STREAM,
          random.nextDouble() < part.number("hot", 0) ? 0 : random.nextLong());
    }
  }
}
