package weir.flink;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import weir.common.Activity;

/**
 * What a subtask is doing right now. Writing it is all that the agent does for a record; the
 * recorder samples it. The field is plain, since a stale value costs one sample.
 */
public final class Marker {
  /** A chained operator's own code, and the marker to write it to. */
  public static final class Operator {
    final Marker marker;
    final int code;

    private Operator(Marker marker, int code) {
      this.marker = marker;
      this.code = code;
    }
  }

  // The padding keeps other threads' data out of the cache line of `code`.
  long before1;
  long before2;
  long before3;
  long before4;
  long before5;
  long before6;
  long before7;
  long code;
  long after1;
  long after2;
  long after3;
  long after4;
  long after5;
  long after6;
  long after7;

  /** Flink's operators by index. 0 is the head of the chain, which the subtask knows. */
  final List<Object> operators = new ArrayList<>(Collections.singleton(null));

  Marker() {}

  Operator add(Object operator) {
    operators.add(operator);
    return new Operator(this, (operators.size() - 1) << Activity.TYPE_BITS);
  }

  /** The head's code for anything that is not a chained operator. */
  int codeOf(Object operator) {
    for (int i = 1; i < operators.size(); i++) {
      if (operators.get(i) == operator) {
        return i << Activity.TYPE_BITS;
      }
    }
    return 0;
  }

  void setType(int type) {
    code = code & ~Activity.TYPE_MASK | type;
  }
}
