package weir.steps;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** What a step copy had spent as its rows went by. That tells one-off costs from those of a row. */
final class Progress {
  private static final int MAX_MARKS = 64;

  private final List<Mark> marks = new ArrayList<>();
  private int stride = 1;
  private long count;
  private Mark last = new Mark(0, 0, 0, 0);
  private long cpuAtLastReadNs;
  private long cpuAtFirstWriteNs;

  static final class Mark {
    final long read;
    final long written;
    final long cpuNs;
    final long waitNs;

    Mark(long read, long written, long cpuNs, long waitNs) {
      this.read = read;
      this.written = written;
      this.cpuNs = cpuNs;
      this.waitNs = waitNs;
    }

    long rows() {
      return read > 0 ? read : written;
    }
  }

  void add(Mark mark) {
    long betweenNs = (last.cpuNs + mark.cpuNs) / 2;
    if (mark.read > last.read) {
      cpuAtLastReadNs = betweenNs;
    }
    if (mark.written > 0 && last.written == 0) {
      cpuAtFirstWriteNs = betweenNs;
    }
    if (mark.rows() > last.rows() && count++ % stride == 0) {
      marks.add(mark);
    }
    last = mark;
    if (marks.size() == MAX_MARKS) {
      for (int i = MAX_MARKS - 1; i > 0; i -= 2) {
        marks.remove(i);
      }
      stride *= 2;
    }
  }

  /** CPU time after its last row came in and before its first went out, as a sort's is. */
  long closingCpuNs() {
    return last.read > 0 ? Math.max(0, cpuAtFirstWriteNs - cpuAtLastReadNs) : 0;
  }

  /** What the first half of its rows took beyond the rate of the second half; 0 if not known. */
  long warmUpNs(ToLongFunction<Mark> spent) {
    Mark from = null;
    Mark to = null;
    for (Mark mark : marks) {
      from = 2 * mark.rows() <= last.rows() ? mark : from;
      to = mark.rows() < last.rows() ? mark : to;
    }
    if (from == null || to == null || 4 * (to.rows() - from.rows()) < last.rows()) {
      return 0;
    }
    double perRowNs =
        (double) (spent.applyAsLong(to) - spent.applyAsLong(from)) / (to.rows() - from.rows());
    return Math.max(0, spent.applyAsLong(from) - Math.round(perRowNs * from.rows()));
  }
}
