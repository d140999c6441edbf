import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.JobID;
import org.apache.flink.autoscaler.JobAutoScaler;
import org.apache.flink.autoscaler.JobAutoScalerContext;
import org.apache.flink.autoscaler.JobAutoScalerImpl;
import org.apache.flink.autoscaler.RestApiMetricsCollector;
import org.apache.flink.autoscaler.ScalingExecutor;
import org.apache.flink.autoscaler.ScalingMetricEvaluator;
import org.apache.flink.autoscaler.event.LoggingEventHandler;
import org.apache.flink.autoscaler.realizer.ScalingRealizer;
import org.apache.flink.autoscaler.state.InMemoryAutoScalerStateStore;
import org.apache.flink.autoscaler.tuning.ConfigChanges;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.highavailability.nonha.standalone.StandaloneClientHAServices;
import org.apache.flink.runtime.jobgraph.JobResourceRequirements;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.util.TimeUtils;

/**
 * Runs Flink's own autoscaler on all jobs of a cluster, and rescales them in place. It stands for
 * the project's standalone shell, and leaves every decision to the library.
 *
 * <p>Its arguments are the cluster's URL, the time between rounds, and KEY=VALUE settings.
 */
public final class FlinkAutoscaler implements ScalingRealizer<JobID, JobAutoScalerContext<JobID>> {
  private final RestClusterClient<String> client;
  private final Map<JobID, Map<String, String>> requested = new ConcurrentHashMap<>();

  private FlinkAutoscaler(String url) throws Exception {
    // The library closes its client after each request, and a new one starts threads.
    client =
        new RestClusterClient<>(
            new Configuration(), "lab", (settings, errors) -> new StandaloneClientHAServices(url)) {
          @Override
          public void close() {}
        };
  }

  /** Runs until it is killed. */
  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.setString("job.autoscaler.enabled", "true");
    for (int i = 2; i < arguments.length; i++) {
      String[] parts = arguments[i].split("=", 2);
      settings.setString(parts[0], parts[1]);
    }
    new FlinkAutoscaler(arguments[0]).run(TimeUtils.parseDuration(arguments[1]), settings);
  }

  private void run(Duration round, Configuration settings) throws Exception {
    var events = new LoggingEventHandler<JobID, JobAutoScalerContext<JobID>>();
    var store = new InMemoryAutoScalerStateStore<JobID, JobAutoScalerContext<JobID>>();
    var autoscaler =
        new JobAutoScalerImpl<>(
            new RestApiMetricsCollector<>(),
            new ScalingMetricEvaluator(),
            new ScalingExecutor<>(events, store),
            events,
            this,
            store);
    System.out.println("ready");
    // It starts at a line of input, so that its own start-up does not count against it.
    System.in.read();
    // As in the standalone shell, a job whose answers are slow holds up no other.
    var jobs = client.listJobs().get();
    var pool = Executors.newScheduledThreadPool(jobs.size());
    for (var job : jobs) {
      pool.scheduleAtFixedRate(
          () -> scale(autoscaler, job.getJobId(), settings),
          0,
          round.toMillis(),
          TimeUnit.MILLISECONDS);
    }
  }

  private void scale(
      JobAutoScaler<JobID, JobAutoScalerContext<JobID>> autoscaler,
      JobID id,
      Configuration settings) {
    try {
      var metrics = new UnregisteredMetricsGroup();
      var state = client.getJobStatus(id).get();
      autoscaler.scale(
          new JobAutoScalerContext<>(
              id, id, state, new Configuration(settings), metrics, () -> client));
    } catch (Exception failure) {
      failure.printStackTrace();
    }
  }

  @Override
  public void realizeParallelismOverrides(
      JobAutoScalerContext<JobID> job, Map<String, String> overrides) throws Exception {
    if (overrides.equals(requested.get(job.getJobID()))) {
      return;
    }
    var requirements = JobResourceRequirements.newBuilder();
    overrides.forEach(
        (vertex, size) ->
            requirements.setParallelismForJobVertex(
                JobVertexID.fromHexString(vertex), 1, Integer.parseInt(size)));
    client.updateJobResourceRequirements(job.getJobID(), requirements.build()).get();
    requested.put(job.getJobID(), overrides);
  }

  @Override
  public void realizeConfigOverrides(JobAutoScalerContext<JobID> job, ConfigChanges changes) {
    throw new UnsupportedOperationException("memory tuning is off");
  }
}
