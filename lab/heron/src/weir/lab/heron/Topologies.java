package weir.lab.heron;

import com.twitter.heron.api.HeronTopology;
import com.twitter.heron.api.bolt.BaseRichBolt;
import com.twitter.heron.api.bolt.OutputCollector;
import com.twitter.heron.api.spout.BaseRichSpout;
import com.twitter.heron.api.spout.SpoutOutputCollector;
import com.twitter.heron.api.topology.BoltDeclarer;
import com.twitter.heron.api.topology.OutputFieldsDeclarer;
import com.twitter.heron.api.topology.TopologyBuilder;
import com.twitter.heron.api.topology.TopologyContext;
import com.twitter.heron.api.tuple.Fields;
import com.twitter.heron.api.tuple.Tuple;
import com.twitter.heron.api.tuple.Values;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import weir.lab.topologies.Part;
import weir.lab.topologies.Work;

/** Makes Heron's topologies of the lab's parts. */
final class Topologies {
  private static final class Spout extends BaseRichSpout {
    private static final long NAP_NS = 2_000_000;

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

    /** Heron calls it again at once. */
    @Override
    public void nextTuple() {
      if (!work.poll((stream, key) -> collector.emit(stream, new Values(key)))) {
        LockSupport.parkNanos(NAP_NS);
      }
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declare(part, declarer);
    }
  }

  private static final class Bolt extends BaseRichBolt {
    private final Part part;
    private transient Work work;
    private transient OutputCollector collector;

    Bolt(Part part) {
      this.part = part;
    }

    @Override
    public void prepare(Map<String, Object> conf, TopologyContext context, OutputCollector out) {
      work = new Work(part, context.getThisTaskIndex() == 1);
      collector = out;
    }

    @Override
    public void execute(Tuple tuple) {
      work.execute((stream, key) -> collector.emit(stream, new Values(key)));
    }

    @Override
    public void declareOutputFields(OutputFieldsDeclarer declarer) {
      declare(part, declarer);
    }
  }

  private Topologies() {}

  static List<String> streams(Part part) {
    return part.number("side", 0) > 0
        ? List.of(Part.MAIN_STREAM, Part.SIDE_STREAM)
        : List.of(Part.MAIN_STREAM);
  }

  private static void declare(Part part, OutputFieldsDeclarer declarer) {
    streams(part).forEach(stream -> declarer.declareStream(stream, new Fields("key")));
  }

  static HeronTopology build(List<Part> parts) {
    TopologyBuilder builder = new TopologyBuilder();
    for (Part part : parts) {
      if (part.isSpout()) {
        builder.setSpout(part.name(), new Spout(part), part.parallelism());
        continue;
      }
      BoltDeclarer bolt = builder.setBolt(part.name(), new Bolt(part), part.parallelism());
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
