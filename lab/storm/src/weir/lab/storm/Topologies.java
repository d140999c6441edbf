package weir.lab.storm;

import java.util.List;
import java.util.Map;
import org.apache.storm.generated.StormTopology;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.OutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseRichBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;
import weir.lab.topologies.Part;
import weir.lab.topologies.Work;

/** Makes Storm's topologies of the lab's parts. */
final class Topologies {
  private static final class Spout extends BaseRichSpout {
    private final Part part;
    private transient Work work;
    private transient SpoutOutputCollector collector;

    Spout(Part part) {
      this.part = part;
    }

    @Override
    public void open(Map<String, Object> conf, TopologyContext context, SpoutOutputCollector out) {
      work = new Work(part, false);
      collector = out;
    }

    @Override
    public void nextTuple() {
      work.poll((stream, key) -> collector.emit(stream, new Values(key), key));
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declare(declarer);
    }
  }

  private static final class Bolt extends BaseRichBolt {
    private final Part part;
    private transient Work work;
    private transient OutputCollector collector;

    Bolt(Part part) {
      this.part = part;
    }

    /** The slow worker is the one that runs the component's first task. */
    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector out) {
      int first = context.getComponentTasks(part.name()).get(0);
      work = new Work(part, context.getThisWorkerTasks().contains(first));
      collector = out;
    }

    @Override
    public void execute(Tuple tuple) {
      work.execute((stream, key) -> collector.emit(stream, tuple, new Values(key)));
      collector.ack(tuple);
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declare(declarer);
    }
  }

  private Topologies() {}

  private static void declare(OutputFieldsDeclarer declarer) {
    declarer.declareStream(Part.MAIN_STREAM, new Fields("key"));
    declarer.declareStream(Part.SIDE_STREAM, new Fields("key"));
  }

  static StormTopology build(List<Part> parts) {
    TopologyBuilder builder = new TopologyBuilder();
    for (Part part : parts) {
      if (part.isSpout()) {
        builder.setSpout(part.name(), new Spout(part), part.parallelism());
        continue;
      }
      BoltDeclarer bolt = builder.setBolt(part.name(), new Bolt(part), part.parallelism());
      bolt.setNumTasks((int) part.number("tasks", part.parallelism()));
      for (Part.Input input : part.inputs()) {
        switch (input.grouping()) {
          case "fields" -> bolt.fieldsGrouping(input.producer(), input.stream(), new Fields("key"));
          case "all" -> bolt.allGrouping(input.producer(), input.stream());
          default -> bolt.shuffleGrouping(input.producer(), input.stream());
        }
      }
    }
    return builder.createTopology();
  }
}
