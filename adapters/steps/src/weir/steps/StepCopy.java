package weir.steps;

/** What was measured of one copy of a step, which is one thread. */
final class StepCopy {
  final String name;
  final long copy;
  long cpuNs;

  /** Time spent waiting for anything but other steps. */
  long waitNs;

  /** Time spent waiting for room in an output buffer. */
  long blockedNs;

  final Progress progress = new Progress();
  long rowsRead;
  long rowsWritten;
  long rowsInput;
  long rowsOutput;
  long errors;

  StepCopy(String name, long copy) {
    this.name = name;
    this.copy = copy;
  }

  void markProgress(Object step) throws ReflectiveOperationException {
    rowsRead = Engine.count(step, "getLinesRead");
    rowsWritten = Engine.count(step, "getLinesWritten");
    progress.add(new Progress.Mark(rowsRead, rowsWritten, cpuNs, waitNs));
  }

  void readCounters(Object step) throws ReflectiveOperationException {
    markProgress(step);
    rowsInput = Engine.count(step, "getLinesInput");
    rowsOutput = Engine.count(step, "getLinesOutput");
    errors = Engine.count(step, "getErrors");
  }
}
