/* The answers of YARN's ResourceManager at /ws/v1/cluster/nodes and /ws/v1/cluster/scheduler. */
#include "base/limits.h"
#include "base/secrets.h"
#include "base/units.h"
#include "formats/cluster/readers.h"

#include <math.h>

/* yarn.scheduler.minimum-allocation-mb, where the answer does not tell it. */
static const double USUAL_STEP_BYTES = 0x1p30;

/* NaN if there is none. The available cores are negative where only memory is counted. */
static double number_at(const YamlNode *node, const char *path) {
    static const NamedUnit plain[] = {{1, {""}}, {.factor = 0}};
    Slice text = text_at(node, path);
    double sign = slice_take(&text, "-") ? -1 : 1;
    return sign * units_value(text, plain);
}

bool read_yarn_nodes(ClusterReader *reader) {
    Document *document = &reader->document;
    size_t left_out = 0;
    const YamlNode *node;
    FOR_ITEMS (node, document->root, "nodes node") {
        if (!slice_is(text_at(node, "state"), "RUNNING")) {
            left_out++;
            continue;
        }
        Slice name = text_at(node, "nodeHostName"), rack = text_at(node, "rack");
        HostType type = host_type_new("node", number_at(node, "usedVirtualCores") +
                                                  number_at(node, "availableVirtualCores"));
        type.memory_bytes =
            (number_at(node, "usedMemoryMB") + number_at(node, "availMemoryMB")) * 0x1p20;
        if (!name.length ||
            !(type.cores >= 1 && type.cores <= LIMIT_CORES && type.memory_bytes >= 0x1p20))
            return document_fail(document, node, "a running node lacks its name, cores or memory");
        slice_take(&rack, "/");
        type.rack = rack.length && !slice_is(rack, "default-rack") ? rack.bytes : NULL;
        cluster_add_host(document->arena, reader->cluster, &reader->shapes, type, name.bytes);
    }
    if (left_out)
        warnings_add(document->arena, reader->warnings,
                     "left out %zu node%s that YARN does not use", left_out, plural(left_out));
    if (reader->cluster->memory_step_bytes == 0)
        reader->cluster->memory_step_bytes = USUAL_STEP_BYTES;
    return true;
}

static bool add_queue(ClusterReader *reader, const YamlNode *node, double all_mb) {
    Cluster *cluster = reader->cluster;
    Slice path = text_at(node, "queuePath"), name = path.length ? path : text_at(node, "queueName");
    slice_take(&name, "root.");
    ClusterQueue queue = {secrets_masked(reader->document.arena, name),
                          number_at(node, "absoluteCapacity") / 100,
                          number_at(node, "absoluteMaxCapacity") / 100};
    if (cluster->scheduler == SCHEDULER_FAIR) {
        queue.capacity = all_mb > 0 ? number_at(node, "steadyFairResources memory") / all_mb : 0;
        queue.max = fmin(number_at(node, "maxResources memory") / all_mb, 1);
    }
    if (!name.length || !(queue.capacity >= 0 && queue.max >= 0))
        return document_fail(&reader->document, node, "a queue lacks its name or its capacity");
    queue.max = MIN(queue.max, 1);
    queue.capacity = MIN(queue.capacity, queue.max);
    double step_mb = number_at(node, "minimumAllocation memory");
    cluster->memory_step_bytes = step_mb > 0 ? step_mb * 0x1p20 : cluster->memory_step_bytes;
    ARRAY_PUSH(reader->document.arena, cluster->queues, queue);
    return true;
}

/* Only the leaves take applications. Their shares are already of the whole cluster. */
bool read_yarn_scheduler(ClusterReader *reader) {
    Document *document = &reader->document;
    const YamlNode *info = member_at(document->root, "scheduler schedulerInfo"), *child;
    Slice type = text_at(info, "type");
    if (slice_is(type, "fifoScheduler"))
        return true;
    bool is_fair = slice_is(type, "fairScheduler");
    const YamlNode *root = is_fair ? member_at(info, "rootQueue") : info;
    if (!root || !(is_fair || slice_is(type, "capacityScheduler")))
        return document_fail(document, info,
                             "weir knows YARN's capacity, fair and FIFO schedulers");
    reader->cluster->scheduler = is_fair ? SCHEDULER_FAIR : SCHEDULER_CAPACITY;
    reader->cluster->queues.count = 0;
    const char *children = is_fair ? "childQueues queue" : "queues queue";
    ARRAY(const YamlNode *) found = {0};
    ARRAY_PUSH(&document->scratch, found, root);
    for (size_t i = 0; i < found.count; i++) {
        const YamlNode *queue = found.items[i];
        FOR_ITEMS (child, queue, children) {
            ARRAY_PUSH(&document->scratch, found, child);
        }
        if (i && !item_at(queue, children, 0) &&
            !add_queue(reader, queue, number_at(root, "clusterResources memory")))
            return false;
    }
    if (!is_fair)
        warnings_add(document->arena, reader->warnings,
                     "weir counts cores and memory; if this YARN counts only memory, as it does "
                     "without the DominantResourceCalculator, raise each host's slots");
    return true;
}
