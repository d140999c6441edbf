/* The backlog of Kafka spouts.
 *
 * Storm's lag runs from the offset that a spout last committed, so it is a saw: it gains up to a
 * commit period's records, which have long been read, and then drops them. Its growth over a minute
 * could be off by half of the rate. The backlog is therefore carried forward by what arrives and
 * what the spout emits, and only kept within the range that the lag allows.
 */
#include "engines/storm/storm.h"

#include <math.h>

/* KafkaSpoutConfig's default. The API does not tell it. */
static const double COMMIT_PERIOD_S = 30;

static void add_lag(const JsonNode *topics, const Component *before, double now_s,
                    Component *spout) {
    double lag = 0, out_per_s = 0;
    FOR_EACH_CHILD(topic, topics) {
        FOR_EACH_CHILD(partition, topic) {
            /* Before its first commit, the offset is -1, which is no amount. */
            lag += node_amount(partition, "logHeadOffset") -
                   node_amount(partition, "consumerCommittedOffset");
            spout->head += node_amount(partition, "logHeadOffset");
            spout->partitions++;
        }
    }
    if (!spout->partitions || isnan(lag + spout->head))
        return;
    for (size_t i = 0; i < spout->instances.count; i++)
        out_per_s += spout->instances.items[i].out_per_s;
    double least = MAX(lag - COMMIT_PERIOD_S * out_per_s, 0);
    double carried = before ? before->intake.backlog + spout->head - before->head -
                                  out_per_s * (now_s - before->intake.age_s)
                            : NAN;
    spout->intake = (Intake){NAN, fmin(fmax(carried, least), MAX(lag, 0)), now_s};
}

void storm_read_lag(const JsonNode *answer, const ComponentGraph *earlier, ComponentGraph *graph) {
    for (size_t i = 0; i < graph->components.count; i++) {
        Component *spout = &graph->components.items[i];
        add_lag(node_member(node_member(answer, spout->name), "spoutLagResult"),
                graph_find(earlier, spout->name), graph->outline.time_s, spout);
    }
}
