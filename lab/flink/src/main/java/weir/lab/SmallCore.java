package weir.lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Holds a thread to a share of a core, in a cgroup of its own below that of the lab's host. So two
 * cores carry dozens of instances that compute. It needs cgroup v1, which takes single threads.
 */
final class SmallCore {
  private static final long QUOTA_US = 1000; // The least that the kernel takes.
  private static final Map<String, Path> CGROUPS = new ConcurrentHashMap<>();
  private static final ThreadLocal<Boolean> IS_CONFINED = ThreadLocal.withInitial(() -> false);

  static {
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(SmallCore::tidy, 1, 1, TimeUnit.SECONDS);
  }

  private SmallCore() {}

  static void confine(double share) {
    if (IS_CONFINED.get()) {
      return;
    }
    IS_CONFINED.set(true);
    try {
      String thread = Path.of("/proc/thread-self").toRealPath().getFileName().toString();
      Path cgroup = Files.createDirectories(host().resolve("thread-" + thread));
      Files.writeString(cgroup.resolve("cpu.cfs_period_us"), "" + Math.round(QUOTA_US / share));
      Files.writeString(cgroup.resolve("cpu.cfs_quota_us"), "" + QUOTA_US);
      Files.writeString(cgroup.resolve("tasks"), thread);
      CGROUPS.put(thread, cgroup);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Path host() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/cgroup")).stream()
        .map(line -> line.split(":", 3))
        .filter(row -> row[1].matches("(.*,)?cpu(,.*)?"))
        .map(row -> Path.of("/sys/fs/cgroup/cpu" + row[2]))
        .findFirst()
        .orElseThrow(() -> new IOException("core= needs cgroup v1"));
  }

  /** A thread that a confined one starts, as for one of Flink's pools, goes back to the host. */
  private static void tidy() {
    CGROUPS.entrySet().removeIf(entry -> hasEnded(entry.getKey(), entry.getValue()));
  }

  private static boolean hasEnded(String owner, Path cgroup) {
    try {
      for (String thread : Files.readAllLines(cgroup.resolve("tasks"))) {
        if (!thread.equals(owner)) {
          Files.writeString(cgroup.resolveSibling("tasks"), thread);
        }
      }
      return cgroup.toFile().delete(); // The kernel refuses while a thread is in it.
    } catch (IOException threadHasEnded) {
      return false;
    }
  }
}
