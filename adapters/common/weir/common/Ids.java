package weir.common;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** Ids of messages: never 0, and below 2^53 so that any JSON reader keeps them exact. */
public final class Ids {
  private static final AtomicLong NEXT = new AtomicLong(ThreadLocalRandom.current().nextLong());

  private Ids() {}

  /** One that this process has not given before. */
  public static long fresh() {
    return of(0, NEXT.incrementAndGet());
  }

  /** Both ends of a channel get the same id from its key and a number that both know. */
  public static long of(long key, long number) {
    return Math.max(1, mix(key + mix(number)) >>> 11);
  }

  /** A digest of the text. */
  public static long key(String text) {
    long key = 0;
    for (int i = 0; i < text.length(); i++) {
      key = mix(key + text.charAt(i));
    }
    return key;
  }

  /** The finaliser of SplitMix64. */
  private static long mix(long bits) {
    bits = (bits ^ bits >>> 30) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ bits >>> 27) * 0x94d049bb133111ebL;
    return bits ^ bits >>> 31;
  }
}
