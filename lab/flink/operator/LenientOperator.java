import org.apache.flink.kubernetes.operator.FlinkOperator;
import org.apache.flink.runtime.rest.util.RestMapperUtils;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.DeserializationFeature;

/** Runs the operator so that it skips the fields which newer Flinks have added to their answers. */
public final class LenientOperator {
  private LenientOperator() {}

  /** Runs until it is killed. */
  public static void main(String[] arguments) {
    RestMapperUtils.getStrictObjectMapper()
        .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
    FlinkOperator.main(arguments);
  }
}
