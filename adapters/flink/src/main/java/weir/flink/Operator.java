package weir.flink;

import java.lang.reflect.Method;
import weir.common.Json;
import weir.common.TraceText;

/** One operator of a subtask, and the records that Flink has counted for it. */
final class Operator {
  /** One of Flink's counters, and how much of it is in the trace. */
  static final class Count {
    private final Object counter;
    private final Method getter;
    private long read;
    private long written;

    private Count(Object counter) throws NoSuchMethodException {
      this.counter = counter;
      this.getter = Reflection.method(counter, "getCount");
    }

    private void read() throws ReflectiveOperationException {
      read = Math.max(read, (Long) getter.invoke(counter));
    }

    long takeUnwritten() {
      long unwritten = read - written;
      written = read;
      return unwritten;
    }
  }

  final String name;
  final byte[] quotedName;
  final Count in;
  final Count out;

  Operator(String name, Object flinkOperator) throws ReflectiveOperationException {
    this.name = name;
    this.quotedName = TraceText.bytes(Json.quote(name));
    Object metrics = Reflection.get(flinkOperator, "getMetricGroup", "getIOMetricGroup");
    in = new Count(Reflection.get(metrics, "getNumRecordsInCounter"));
    out = new Count(Reflection.get(metrics, "getNumRecordsOutCounter"));
  }

  void readCounts() throws ReflectiveOperationException {
    in.read();
    out.read();
  }

  boolean hasUnwrittenCounts() {
    return in.read > in.written || out.read > out.written;
  }
}
