package weir.lab;

import java.lang.reflect.Field;
import java.util.List;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.metrics.TimerGauge;
import org.apache.flink.runtime.metrics.groups.InternalOperatorMetricGroup;

/**
 * Flink's own autoscaler reads busyTimeMsPerSecond, which is a mean over a minute. No setting
 * shortens that, and in a run whose time is compressed it would be older than a whole window.
 */
final class Gauges {
  private Gauges() {}

  /** Makes it the mean over 5 s, which is how often Flink updates it. */
  static void shorten(RuntimeContext context) {
    var task = ((InternalOperatorMetricGroup) context.getMetricGroup()).getTaskIOMetricGroup();
    for (TimerGauge gauge :
        List.of(
            task.getIdleTimeMsPerSecond(),
            task.getSoftBackPressuredTimePerSecond(),
            task.getHardBackPressuredTimePerSecond())) {
      synchronized (gauge) {
        set(gauge, "values", new long[1]);
        set(gauge, "idx", 0);
      }
    }
  }

  private static void set(TimerGauge gauge, String name, Object value) {
    try {
      Field field = TimerGauge.class.getDeclaredField(name);
      field.setAccessible(true);
      field.set(gauge, value);
    } catch (ReflectiveOperationException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
