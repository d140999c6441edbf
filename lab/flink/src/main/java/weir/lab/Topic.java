package weir.lab;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Feeds a Kafka topic with a job's load, after `behind` records that are there from the start. */
final class Topic {
  private static final int PARTITIONS = 6;

  /** As in Event: without it, what the consumer has fetched ahead is a minute of work. */
  private static final String BULK = " ".repeat(500);

  private Topic() {}

  static void feed(Settings settings) throws ExecutionException, InterruptedException {
    String name = settings.name();
    Map<String, Object> broker =
        Map.of("bootstrap.servers", settings.text("broker", ""), "batch.size", 2048);
    try (Admin admin = Admin.create(broker)) {
      admin.createTopics(List.of(new NewTopic(name, PARTITIONS, (short) 1))).all().get();
    }
    Load load = new Load(settings.number("rate", 100), 0, Double.MAX_VALUE);
    Truth.of(name).loads.put("topic", load);
    long behind = (long) settings.number("behind", 0);
    double idleFrom = settings.number("idle", Double.POSITIVE_INFINITY) * load.perSecond();
    KafkaProducer<String, String> producer =
        new KafkaProducer<>(broker, new StringSerializer(), new StringSerializer());
    AtomicLong next = new AtomicLong(-behind);
    Runnable send =
        () -> {
          while (next.get() < load.arrived()) {
            long sequence = next.getAndIncrement();
            int partition = Math.floorMod(sequence, PARTITIONS);
            if (partition < PARTITIONS - 1 || sequence < idleFrom) {
              producer.send(new ProducerRecord<>(name, partition, null, sequence + BULK));
            }
          }
        };
    Executors.newSingleThreadScheduledExecutor()
        .scheduleWithFixedDelay(send, 0, 500, TimeUnit.MILLISECONDS);
  }

  static KafkaSource<String> source(Settings settings) {
    return KafkaSource.<String>builder()
        .setBootstrapServers(settings.text("broker", ""))
        .setTopics(settings.name())
        .setStartingOffsets(OffsetsInitializer.earliest())
        .setProperty("max.partition.fetch.bytes", "2048")
        .setValueOnlyDeserializer(new SimpleStringSchema())
        .build();
  }

  /** Also notes how far the job has come, as the sum of its places in the partitions. */
  static Event read(String job, String text) {
    long sequence = Long.parseLong(text.trim());
    String partition = "partition " + Math.floorMod(sequence, PARTITIONS);
    Truth.of(job).taken.put(partition, Math.floorDiv(sequence, PARTITIONS) + 1);
    return new Event(sequence, sequence, 1);
  }
}
