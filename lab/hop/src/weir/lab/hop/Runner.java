package weir.lab.hop;

import java.sql.SQLException;
import java.util.List;
import org.apache.hop.core.HopEnvironment;
import org.apache.hop.core.database.DatabaseMeta;
import org.apache.hop.core.exception.HopException;
import org.apache.hop.core.logging.DefaultLogLevel;
import org.apache.hop.core.logging.LogLevel;
import org.apache.hop.core.variables.IVariables;
import org.apache.hop.core.variables.Variables;
import org.apache.hop.metadata.api.IHopMetadataProvider;
import org.apache.hop.metadata.serializer.memory.MemoryMetadataProvider;
import org.apache.hop.pipeline.PipelineMeta;
import org.apache.hop.pipeline.config.PipelineRunConfiguration;
import org.apache.hop.pipeline.engines.local.LocalPipelineEngine;
import org.apache.hop.pipeline.engines.local.LocalPipelineRunConfiguration;
import org.apache.hop.workflow.WorkflowMeta;
import org.apache.hop.workflow.config.WorkflowRunConfiguration;
import org.apache.hop.workflow.engines.local.LocalWorkflowEngine;
import org.apache.hop.workflow.engines.local.LocalWorkflowRunConfiguration;

/** Times .hpl and .hwf files on Hop's local engine. */
final class Runner {
  private final IHopMetadataProvider metadata = new MemoryMetadataProvider();
  private final IVariables variables;
  private final LogLevel level =
      LogLevel.lookupCode(System.getenv().getOrDefault("WEIR_HOP_LOG", "Error"));

  /** A workflow has 0 rows. */
  record Timing(String flow, long rows, double seconds) {}

  Runner() throws HopException, SQLException {
    HopEnvironment.init();
    DefaultLogLevel.setLogLevel(level);
    variables = Variables.getADefaultVariableSpace();
    metadata.getSerializer(DatabaseMeta.class).save(Database.start());
    metadata.getSerializer(PipelineRunConfiguration.class).save(configuration(""));
    LocalWorkflowRunConfiguration engine = new LocalWorkflowRunConfiguration();
    engine.setEnginePluginId("Local");
    metadata
        .getSerializer(WorkflowRunConfiguration.class)
        .save(new WorkflowRunConfiguration("local", "", null, engine, true));
  }

  Timing run(String file, double share) throws HopException {
    return file.endsWith(".hwf") ? runWorkflow(file, share) : runPipeline(file, share);
  }

  private static PipelineRunConfiguration configuration(String rowSetSize) {
    LocalPipelineRunConfiguration engine = new LocalPipelineRunConfiguration();
    engine.setEnginePluginId("Local");
    engine.setRowSetSize(rowSetSize);
    return new PipelineRunConfiguration("local", "", null, List.of(), engine, null, true);
  }

  /** A parameter BUFFER, if the file has one, is the size of the row sets. */
  private Timing runPipeline(String file, double share) throws HopException {
    PipelineMeta meta = new PipelineMeta(file, metadata, variables);
    final long rows = Math.round(share * Long.parseLong(meta.getParameterDefault("ROWS")));
    LocalPipelineEngine pipeline = new LocalPipelineEngine(meta);
    pipeline.setMetadataProvider(metadata);
    pipeline.setPipelineRunConfiguration(configuration(meta.getParameterDefault("BUFFER")));
    pipeline.setLogLevel(level);
    pipeline.copyParametersFromDefinitions(meta);
    pipeline.setParameterValue("ROWS", Long.toString(rows));
    pipeline.activateParameters(pipeline);
    pipeline.prepareExecution();
    System.gc();
    final long startNs = System.nanoTime();
    pipeline.startThreads();
    pipeline.waitUntilFinished();
    double seconds = (System.nanoTime() - startNs) / 1e9;
    if (pipeline.getErrors() > 0) {
      throw new HopException(file + " failed");
    }
    return new Timing(meta.getName(), rows, seconds);
  }

  private Timing runWorkflow(String file, double share) throws HopException {
    WorkflowMeta meta = new WorkflowMeta(variables, file, metadata);
    LocalWorkflowEngine workflow = new LocalWorkflowEngine(meta);
    workflow.initializeFrom(variables);
    workflow.setMetadataProvider(metadata);
    workflow.setWorkflowRunConfiguration(
        metadata.getSerializer(WorkflowRunConfiguration.class).load("local"));
    for (Flow flow : Catalog.flows()) {
      workflow.setVariable(flow.name, Long.toString(Math.round(share * flow.rows)));
    }
    System.gc();
    final long startNs = System.nanoTime();
    if (workflow.startExecution().getNrErrors() > 0 || workflow.getErrors() > 0) {
      throw new HopException(file + " failed");
    }
    return new Timing(meta.getName(), 0, (System.nanoTime() - startNs) / 1e9);
  }
}
