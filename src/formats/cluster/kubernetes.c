/* What `kubectl get nodes,pods --all-namespaces` prints as JSON or YAML. The pods are optional. */
#include "base/limits.h"
#include "base/listing.h"
#include "base/units.h"
#include "formats/cluster/readers.h"

#include <math.h>

static const NamedUnit quantity_units[] = {
    {1, {""}},        {1e-9, {"n"}},    {1e-6, {"u"}},    {1e-3, {"m"}},    {1e3, {"k"}},
    {1e6, {"M"}},     {1e9, {"G"}},     {1e12, {"T"}},    {1e15, {"P"}},    {0x1p10, {"Ki"}},
    {0x1p20, {"Mi"}}, {0x1p30, {"Gi"}}, {0x1p40, {"Ti"}}, {0x1p50, {"Pi"}}, {.factor = 0}};

typedef struct {
    double cores, bytes;
} Requests;

/* What is absent counts as 0. */
static bool read_requests(Document *document, const YamlNode *map, Requests *requests) {
    const char *const keys[] = {"cpu", "memory"};
    double *values[] = {&requests->cores, &requests->bytes};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const YamlNode *node = member_at(map, keys[i]);
        if (isnan(*values[i] = node ? units_value(text_at(node, ""), quantity_units) : 0))
            return document_fail(document, node, "%s: is no quantity, such as 3920m or 16Gi",
                                 keys[i]);
    }
    return true;
}

static Requests sum_of(Requests a, Requests b) {
    return (Requests){a.cores + b.cores, a.bytes + b.bytes};
}

static Requests max_of(Requests a, Requests b) {
    return (Requests){MAX(a.cores, b.cores), MAX(a.bytes, b.bytes)};
}

/* Init containers run one at a time before the others, but for sidecars, which stay. */
static bool add_pod(Document *document, const YamlNode *pod, Requests *taken) {
    Requests running = {0}, starting = {0}, one = {0};
    const YamlNode *container;
    FOR_ITEMS (container, pod, "spec initContainers") {
        if (!read_requests(document, member_at(container, "resources requests"), &one))
            return false;
        starting = max_of(starting, sum_of(running, one));
        if (slice_is(text_at(container, "restartPolicy"), "Always"))
            running = sum_of(running, one);
    }
    FOR_ITEMS (container, pod, "spec containers") {
        if (!read_requests(document, member_at(container, "resources requests"), &one))
            return false;
        running = sum_of(running, one);
    }
    if (!read_requests(document, member_at(pod, "spec overhead"), &one))
        return false;
    *taken = sum_of(*taken, sum_of(max_of(running, starting), one));
    return true;
}

/* Spark's and Flink's workers are what the replay places itself. */
static bool takes_room(const YamlNode *pod) {
    Slice phase = text_at(pod, "status phase");
    return slice_is(text_at(pod, "kind"), "Pod") && text_at(pod, "spec nodeName").length &&
           !slice_is(phase, "Succeeded") && !slice_is(phase, "Failed") &&
           !member_at(pod, "metadata labels spark-role") &&
           !slice_is(text_at(pod, "metadata labels component"), "taskmanager");
}

static bool takes_pods(const YamlNode *node) {
    bool takes = !slice_is(text_at(node, "spec unschedulable"), "true");
    const YamlNode *item;
    FOR_ITEMS (item, node, "status conditions") {
        takes &=
            !slice_is(text_at(item, "type"), "Ready") || slice_is(text_at(item, "status"), "True");
    }
    FOR_ITEMS (item, node, "spec taints") {
        takes &= slice_is(text_at(item, "effect"), "PreferNoSchedule");
    }
    return takes;
}

static bool add_node(ClusterReader *reader, const YamlNode *node, Requests taken,
                     Listing *left_out) {
    Document *document = &reader->document;
    Slice name = text_at(node, "metadata name");
    Slice kind = text_at(node, "metadata labels node.kubernetes.io/instance-type");
    Slice zone = text_at(node, "metadata labels topology.kubernetes.io/zone");
    Requests all = {0};
    if (!read_requests(document, member_at(node, "status allocatable"), &all))
        return false;
    if (!name.length || all.cores > LIMIT_CORES)
        return document_fail(document, node, "a node needs a name, and at most %d cores",
                             LIMIT_CORES);
    HostType type = host_type_new(kind.length ? kind.bytes : "node", all.cores);
    type.rack = zone.length ? zone.bytes : NULL;
    type.slots = round((all.cores - taken.cores) * 1000) / 1000;
    type.memory_bytes = floor((all.bytes - taken.bytes) / 0x1p20) * 0x1p20;
    if (takes_pods(node) && type.slots > 0 && type.memory_bytes > 0)
        cluster_add_host(document->arena, reader->cluster, &reader->shapes, type, name.bytes);
    else
        listing_add(&document->scratch, left_out, "%s", name.bytes);
    return true;
}

static bool add_nodes(ClusterReader *reader, const YamlNode *root, const Names *hosts,
                      const Requests *taken, Listing *left_out) {
    if (slice_is(text_at(root, "kind"), "Node"))
        return add_node(reader, root, (Requests){0}, left_out);
    /* The API's own list does not repeat the kind in its items. */
    bool has_only_nodes = slice_is(text_at(root, "kind"), "NodeList");
    const YamlNode *item;
    FOR_ITEMS (item, root, "items") {
        uint32_t id = names_find(hosts, text_at(item, "metadata name"));
        if ((has_only_nodes || slice_is(text_at(item, "kind"), "Node")) &&
            !add_node(reader, item, id == NO_ID ? (Requests){0} : taken[id], left_out))
            return false;
    }
    return true;
}

bool read_kubernetes_nodes(ClusterReader *reader) {
    Document *document = &reader->document;
    const YamlNode *root = document->root, *item;
    Names hosts = {0};
    Requests *taken =
        ARENA_NEW(&document->scratch, Requests, list_length(member_at(root, "items")));
    bool has_pods = false;
    FOR_ITEMS (item, root, "items") {
        has_pods |= slice_is(text_at(item, "kind"), "Pod");
        uint32_t id = takes_room(item)
                          ? names_intern(&document->scratch, &hosts, text_at(item, "spec nodeName"))
                          : NO_ID;
        if (id != NO_ID && taken && !add_pod(document, item, &taken[id]))
            return false;
    }
    Listing left_out = {.most = 3};
    if (!taken || !add_nodes(reader, root, &hosts, taken, &left_out))
        return false;
    if (!reader->cluster->types.count)
        return document_fail(document, root, "holds no node that takes pods");
    reader->cluster->storage = STORAGE_REMOTE;
    if (left_out.count)
        warnings_add(document->arena, reader->warnings,
                     "left out the nodes that are cordoned, tainted, full or not ready: %s",
                     listing_text(&document->scratch, left_out));
    if (!has_pods)
        warnings_add(document->arena, reader->warnings,
                     "the nodes count as empty; for the room that other pods leave, give what "
                     "kubectl get nodes,pods -A -o json prints");
    return true;
}
