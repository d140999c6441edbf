/* Cluster files, as docs/reference/cluster.md describes them. */
#include "formats/cluster/readers.h"

#include "base/limits.h"
#include "base/names.h"
#include "base/secrets.h"

#include <math.h>

typedef struct {
    const YamlNode *ignored, *scheduler, *storage, *hosts, *racks, *queues, *applications;
    double memory_step_bytes;
} ClusterMap;

typedef struct {
    HostType type;
    double count;
    const YamlNode *names;
} HostMap;

typedef struct {
    ApplicationRule rule;
    const YamlNode *queue;
} RuleMap;

static const DocumentKey top_keys[] = {
    REQUIRED_KEY("hosts", VALUE_LIST, ClusterMap, hosts),
    OPTIONAL_KEY("version", VALUE_ANY, ClusterMap, ignored),
    OPTIONAL_KEY("name", VALUE_ANY, ClusterMap, ignored),
    OPTIONAL_KEY("scheduler", VALUE_ANY, ClusterMap, scheduler),
    OPTIONAL_KEY("storage", VALUE_ANY, ClusterMap, storage),
    OPTIONAL_KEY("memory_step", VALUE_BYTES, ClusterMap, memory_step_bytes),
    OPTIONAL_KEY("racks", VALUE_LIST, ClusterMap, racks),
    OPTIONAL_KEY("queues", VALUE_LIST, ClusterMap, queues),
    OPTIONAL_KEY("applications", VALUE_LIST, ClusterMap, applications),
    {0}};
static const DocumentKey host_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, HostMap, type.name),
    REQUIRED_KEY("cores", VALUE_POSITIVE, HostMap, type.cores),
    OPTIONAL_KEY("count", VALUE_NUMBER, HostMap, count),
    OPTIONAL_KEY("names", VALUE_LIST, HostMap, names),
    OPTIONAL_KEY("slots", VALUE_POSITIVE, HostMap, type.slots),
    OPTIONAL_KEY("speed", VALUE_POSITIVE, HostMap, type.speed),
    OPTIONAL_KEY("memory", VALUE_BYTES, HostMap, type.memory_bytes),
    OPTIONAL_KEY("link", VALUE_BYTE_RATE, HostMap, type.link_bytes_per_s),
    OPTIONAL_KEY("rack", VALUE_TEXT, HostMap, type.rack),
    OPTIONAL_KEY("price", VALUE_NUMBER, HostMap, type.price_per_hour),
    {0}};
static const DocumentKey rack_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, Rack, name),
    REQUIRED_KEY("uplink", VALUE_BYTE_RATE, Rack, uplink_bytes_per_s),
    {0}};
static const DocumentKey queue_keys[] = {
    REQUIRED_KEY("name", VALUE_TEXT, ClusterQueue, name),
    REQUIRED_KEY("capacity", VALUE_FRACTION, ClusterQueue, capacity),
    OPTIONAL_KEY("max", VALUE_FRACTION, ClusterQueue, max),
    {0}};
static const DocumentKey rule_keys[] = {
    REQUIRED_KEY("match", VALUE_TEXT, RuleMap, rule.match),
    OPTIONAL_KEY("queue", VALUE_ANY, RuleMap, queue),
    OPTIONAL_KEY("deadline", VALUE_TIME, RuleMap, rule.deadline_s),
    {0}};

static bool claim_name(Document *document, const YamlNode *node, Names *names, const char **name) {
    size_t known = names_count(names);
    *name = secrets_masked_if_any(document->arena, *name);
    return names_intern(&document->scratch, names, slice_of(*name)) >= known ||
           document_fail(document, node, "the name \"%s\" is given twice", *name);
}

/* A bare number is bytes, which is hardly what was meant. */
static bool check_unit(Document *document, const YamlNode *map, const char *key, double value,
                       double min, const char *example) {
    return isnan(value) || value >= min ||
           document_fail(document, document_member(map, key),
                         "%s: is too small to be meant; give its unit, as in %s", key, example);
}

static bool read_host_names(Document *document, const YamlNode *list, Names *taken,
                            HostType *type) {
    for (size_t i = 0; i < list_length(list); i++) {
        const YamlNode *item = list->children.items[i];
        if (item->kind != YAML_SCALAR || !item->text.length)
            return document_fail(document, item, "names: each must be a host's name");
        const char *name = arena_copy(document->arena, item->text);
        bool is_types = list_length(list) == 1 && strcmp(name, type->name) == 0;
        if (!is_types && !claim_name(document, item, taken, &name))
            return false;
        ARRAY_PUSH(document->arena, type->names, name);
    }
    return true;
}

static bool read_host(Document *document, const YamlNode *node, Names *taken, Cluster *cluster) {
    HostMap map = {.type = host_type_new(NULL, 0), .count = NAN};
    HostType *type = &map.type;
    type->slots = NAN;
    if (!document_read_map(document, node, "a host", host_keys, &map) ||
        !claim_name(document, node, taken, &type->name) ||
        !read_host_names(document, map.names, taken, type) ||
        !check_unit(document, node, "memory", type->memory_bytes, 0x1p20, "32GiB") ||
        !check_unit(document, node, "link", type->link_bytes_per_s, 1e4, "10Gbit"))
        return false;
    double count = !isnan(map.count) ? map.count : map.names ? (double)type->names.count : 1;
    if (count != floor(count) || count > LIMIT_HOSTS)
        return document_fail(document, node, "count: must be a whole number from 0 to %d",
                             LIMIT_HOSTS);
    type->slots = isnan(type->slots) ? MAX(type->cores, 1) : type->slots;
    if (MAX(type->cores, type->slots) > LIMIT_CORES)
        return document_fail(document, node, "a host has at most %d cores", LIMIT_CORES);
    type->count = (uint32_t)count;
    type->names.count = MIN(type->names.count, type->count);
    type->rack = type->rack ? secrets_masked_if_any(document->arena, type->rack) : NULL;
    return ARRAY_PUSH(document->arena, cluster->types, *type) || error_no_memory(document->error);
}

static bool read_racks(Document *document, const YamlNode *list, Cluster *cluster) {
    Names taken = {0}, used = {0};
    for (size_t i = 0; i < cluster->types.count; i++)
        if (cluster->types.items[i].rack)
            names_intern(&document->scratch, &used, slice_of(cluster->types.items[i].rack));
    for (size_t i = 0; i < list_length(list); i++) {
        const YamlNode *node = list->children.items[i];
        Rack rack = {0};
        if (!document_read_map(document, node, "a rack", rack_keys, &rack) ||
            !claim_name(document, node, &taken, &rack.name) ||
            !check_unit(document, node, "uplink", rack.uplink_bytes_per_s, 1e4, "40Gbit"))
            return false;
        if (names_find(&used, slice_of(rack.name)) == NO_ID)
            return document_fail(document, node, "no host has \"rack: %s\"", rack.name);
        ARRAY_PUSH(document->arena, cluster->racks, rack);
    }
    return true;
}

static bool read_queues(Document *document, const YamlNode *list, Names *names, Cluster *cluster) {
    double total = 0;
    for (size_t i = 0; i < list_length(list); i++) {
        const YamlNode *node = list->children.items[i];
        ClusterQueue queue = {.max = 1};
        if (!document_read_map(document, node, "a queue", queue_keys, &queue) ||
            !claim_name(document, node, names, &queue.name))
            return false;
        if (queue.capacity > queue.max || queue.max > 1)
            return document_fail(document, node,
                                 "capacity must be at most max, and max at most 100%%; write 60%% "
                                 "or 0.6");
        if ((total += queue.capacity) > 1.001)
            return document_fail(document, node, "the capacities add up to more than 100%%");
        ARRAY_PUSH(document->arena, cluster->queues, queue);
    }
    return true;
}

static bool read_rules(Document *document, const YamlNode *list, const Names *queues,
                       Cluster *cluster) {
    for (size_t i = 0; i < list_length(list); i++) {
        RuleMap map = {.rule = {.queue = NO_ID, .deadline_s = NAN}};
        if (!document_read_map(document, list->children.items[i], "an application", rule_keys,
                               &map))
            return false;
        if (map.queue && (map.rule.queue = names_find(queues, map.queue->text)) == NO_ID)
            return document_fail(document, map.queue, "queue: is not one of those under queues");
        map.rule.match = secrets_masked_if_any(document->arena, map.rule.match);
        ARRAY_PUSH(document->arena, cluster->rules, map.rule);
    }
    return true;
}

static bool read_scheduler(Document *document, const YamlNode *node, Cluster *cluster) {
    if (!node) {
        cluster->scheduler = cluster->queues.count ? SCHEDULER_CAPACITY : SCHEDULER_FIFO;
        return true;
    }
    while (cluster->scheduler < SCHEDULER_COUNT &&
           !slice_is(node->text, scheduler_names[cluster->scheduler]))
        cluster->scheduler++;
    if (cluster->scheduler == SCHEDULER_COUNT)
        return document_fail(document, node, "scheduler: must be fifo, fair or capacity");
    if (cluster->scheduler == SCHEDULER_FIFO && cluster->queues.count)
        return document_fail(document, node, "scheduler: fifo has no queues; use capacity or fair");
    return true;
}

static bool read_storage(Document *document, const YamlNode *node, Cluster *cluster) {
    while (node && cluster->storage < STORAGE_COUNT &&
           !slice_is(node->text, storage_names[cluster->storage]))
        cluster->storage++;
    return cluster->storage < STORAGE_COUNT ||
           document_fail(document, node, "storage: must be local or remote");
}

bool read_own_cluster(Document *document, Cluster *cluster) {
    ClusterMap top = {0};
    Names hosts = {0}, queues = {0};
    if (!document_read_map(document, document->root, "a cluster", top_keys, &top))
        return false;
    for (size_t i = 0; i < list_length(top.hosts); i++)
        if (!read_host(document, top.hosts->children.items[i], &hosts, cluster))
            return false;
    if (!cluster->types.count || cluster_host_count(cluster) > LIMIT_HOSTS)
        return document_fail(document, top.hosts, "a cluster has 1 to %d hosts", LIMIT_HOSTS);
    cluster->memory_step_bytes = top.memory_step_bytes;
    return read_storage(document, top.storage, cluster) &&
           read_racks(document, top.racks, cluster) &&
           read_queues(document, top.queues, &queues, cluster) &&
           read_rules(document, top.applications, &queues, cluster) &&
           read_scheduler(document, top.scheduler, cluster);
}
