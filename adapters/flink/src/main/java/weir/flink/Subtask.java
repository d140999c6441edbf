package weir.flink;

import static java.util.stream.Collectors.joining;
import static weir.flink.Reflection.field;
import static weir.flink.Reflection.get;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import weir.common.Ids;

/** The names, operators and edges of a StreamTask, read once as it starts. */
final class Subtask {
  private static final int LONGEST_CHAIN_NAME = 48;

  final int id;
  final String name;
  final List<Operator> operators = new ArrayList<>();

  /** Pairs of operators' names. */
  final List<String[]> edges = new ArrayList<>();

  final List<Object> partitions = new ArrayList<>();

  /** The id of the messages by which a batch job's subtasks release later ones; else 0. */
  final long releaseId;

  /** Whether it has an input that was written in full before it started. */
  final boolean hasStoredInput;

  /** If its inputs and outputs are all stored, it can wait only for disks and the network. */
  final boolean waitsOnlyForIo;

  private final List<Operator> byMarkerIndex = new ArrayList<>();
  private final Names names;
  private final String job;
  private final ClassLoader userCode;

  Subtask(Object task, String job, Marker marker, Names names) throws ReflectiveOperationException {
    this.names = names;
    this.job = job;
    Object environment = get(task, "getEnvironment");
    userCode = (ClassLoader) get(environment, "getUserCodeClassLoader", "asClassLoader");
    Object headConfig = get(task, "getConfiguration");
    Map<Object, Operator> known = readChain(task, headConfig);
    Operator head = known.get(field(task, "mainOperator"));
    // What is not an operator is an input of the head.
    marker.operators.forEach(operator -> byMarkerIndex.add(known.getOrDefault(operator, head)));
    addEdges(headConfig, "getInPhysicalEdges");
    Object[] gates = (Object[]) get(environment, "getAllInputGates");
    boolean isBatch = get(environment, "getJobType").toString().equals("BATCH");
    boolean storesOutputs = isBatch;
    for (Object writer : (Object[]) get(environment, "getAllWriters")) {
      storesOutputs = storesOutputs && isStored(writer, "getPartitionType");
      partitions.add(get(writer, "getPartitionId"));
    }
    releaseId = isBatch ? Ids.of(Ids.key(job), 0) : 0;
    int storedInputs = 0;
    for (int i = 0; isBatch && i < gates.length; i++) {
      // In Flink 1.20 the gate's wrapper does not tell its type.
      storedInputs += isStored(field(gates[i], "inputGate"), "getConsumedPartitionType") ? 1 : 0;
    }
    hasStoredInput = storedInputs > 0;
    waitsOnlyForIo = hasStoredInput && storedInputs == gates.length && storesOutputs;
    Object index = get(environment, "getTaskInfo", "getIndexOfThisSubtask");
    name = names.worker(job, chainName(head) + "[" + index + "]");
    id = names.workerId(name);
  }

  private static boolean isStored(Object end, String typeGetter)
      throws ReflectiveOperationException {
    return !(Boolean) get(end, typeGetter, "canBePipelinedConsumed");
  }

  private String chainName(Operator head) {
    String whole = operators.stream().map(operator -> operator.name).collect(joining(" + "));
    return whole.length() <= LONGEST_CHAIN_NAME || operators.size() == 1
        ? whole
        : head.name + " + " + (operators.size() - 1) + " more";
  }

  private Map<Object, Operator> readChain(Object task, Object headConfig)
      throws ReflectiveOperationException {
    Map<?, ?> configs = (Map<?, ?>) load(headConfig, "getTransitiveChainedTaskConfigsWithSelf");
    Map<Object, Operator> known = new IdentityHashMap<>();
    for (Object wrapper : (Iterable<?>) get(field(task, "operatorChain"), "getAllOperators")) {
      Object flinkOperator = get(wrapper, "getStreamOperator");
      Object config = configOf(flinkOperator, configs, headConfig);
      Operator operator =
          new Operator(
              names.operator(job, get(config, "getOperatorName"), get(config, "getVertexID")),
              flinkOperator);
      operators.add(operator);
      known.put(flinkOperator, operator);
      addEdges(config, "getChainedOutputs");
    }
    return known;
  }

  private static Object configOf(Object operator, Map<?, ?> configs, Object fallback)
      throws ReflectiveOperationException {
    Object id = get(operator, "getOperatorID");
    for (Object config : configs.values()) {
      if (get(config, "getOperatorID").equals(id)) {
        return config;
      }
    }
    return fallback;
  }

  private Object load(Object config, String getter) throws ReflectiveOperationException {
    return Reflection.method(config, getter, ClassLoader.class).invoke(config, userCode);
  }

  private void addEdges(Object config, String getter) throws ReflectiveOperationException {
    for (Object edge : (List<?>) load(config, getter)) {
      edges.add(new String[] {nameOfEnd(edge, "source"), nameOfEnd(edge, "target")});
    }
  }

  private String nameOfEnd(Object edge, String end) throws ReflectiveOperationException {
    return names.operator(job, field(edge, end + "OperatorName"), field(edge, end + "Id"));
  }

  Operator operatorAt(int markerIndex) {
    return byMarkerIndex.get(markerIndex < byMarkerIndex.size() ? markerIndex : 0);
  }

  /** Call it once, when the subtask has ended. */
  void release() {
    names.release(job, name);
  }
}
