package weir.steps;

/** What was measured of one copy of a step, which is one thread. */
final class StepCopy {
  final String name;
  final long copy;
  long cpuNs;

  /** Time spent waiting for anything but other steps. */
  long waitNs;

  long rowsRead;
  long rowsWritten;
  long rowsInput;
  long rowsOutput;
  long errors;

  StepCopy(String name, long copy) {
    this.name = name;
    this.copy = copy;
  }

  void readCounters(Object step) throws ReflectiveOperationException {
    rowsRead = Engine.count(step, "getLinesRead");
    rowsWritten = Engine.count(step, "getLinesWritten");
    rowsInput = Engine.count(step, "getLinesInput");
    rowsOutput = Engine.count(step, "getLinesOutput");
    errors = Engine.count(step, "getErrors");
  }
}
