#include "engines/flink/memory.h"

#include "analysis/scaling/cache.h"
#include "analysis/scaling/interference.h"

#include <math.h>

#define MIB 1048576.0

/* What an embedded cluster states for its heap. */
static const double ENDLESS_BYTES = 1048576 * MIB;
/* The part of a slot's managed memory that becomes RocksDB's cache: by default, and at least. */
static const double USUAL_CACHE_PART = 5.0 / 6, LEAST_CACHE_PART = 0.3;
/* Flink's defaults. */
static const double BUFFERS_PER_CHANNEL = 2, FLOATING_BUFFERS = 8;
static const double OVERHEAD_PART = 0.1, LEAST_OVERHEAD = 192 * MIB, MOST_OVERHEAD = 1024 * MIB;
static const double HEAP_FOR_PAUSES = 2, STEP_BYTES = 16 * MIB;

WorkerMemory flink_read_memory(const JsonNode *answer) {
    WorkerMemory least = {0};
    FOR_EACH_CHILD(worker, node_member(answer, "taskmanagers")) {
        const JsonNode *parts = node_member(worker, "memoryConfiguration");
        WorkerMemory one = {.task_heap = node_number(parts, "taskHeap"),
                            .engine_heap = node_number(parts, "frameworkHeap"),
                            .task_off_heap = node_number(parts, "taskOffHeap"),
                            .engine_off_heap = node_number(parts, "frameworkOffHeap"),
                            .network = node_number(parts, "networkMemory"),
                            .managed = node_number(parts, "managedMemory"),
                            .metaspace = node_number(parts, "jvmMetaspace"),
                            .overhead = node_number(parts, "jvmOverhead"),
                            .slots = node_number(worker, "slotsNumber")};
        if (worker_memory_bytes(&one) > 0 && one.slots >= 1 &&
            !(one.managed / one.slots >= least.managed / least.slots))
            least = one;
    }
    return least;
}

static double width_of(const Topology *topology, const uint32_t *parallelism, uint32_t v) {
    return parallelism ? parallelism[v] : topology->vertices.items[v].parallelism;
}

/* Of the slot that needs most, given the bytes for an instance of each vertex. */
static double fullest_slot(Arena *scratch, const Topology *topology, const double *bytes) {
    double *groups = ARENA_NEW(scratch, double, topology->vertices.count), most = 0;
    for (size_t v = 0; groups && v < topology->vertices.count; v++)
        most = fmax(most, groups[topology->vertices.items[v].slot_group] += bytes[v]);
    return most;
}

static double network_per_slot(Arena *scratch, const Window *window, const uint32_t *parallelism) {
    const Topology *topology = &window->topology;
    double *bytes = ARENA_NEW(scratch, double, topology->vertices.count);
    for (size_t i = 0; bytes && !topology->is_guessed && i < topology->edges.count; i++) {
        const FlowEdge *link = &topology->edges.items[i];
        const uint32_t ends[] = {link->from, link->to};
        for (size_t end = 0; end < 2; end++) {
            double channels = link->partitioning == PARTITIONING_FORWARD
                                  ? 1
                                  : width_of(topology, parallelism, ends[1 - end]);
            bytes[ends[end]] += (BUFFERS_PER_CHANNEL * channels + FLOATING_BUFFERS) *
                                window->vocabulary->stream.buffer_bytes;
        }
    }
    return bytes ? fullest_slot(scratch, topology, bytes) : 0;
}

/* A slot's operators share one cache, so those that have enough keep their part of it. Returns 0 if
 * none is short. */
static double managed_per_slot(Arena *scratch, const Window *window, const uint32_t *parallelism,
                               const double *cache_bytes, MemoryAdvice *advice) {
    const Topology *topology = &window->topology;
    double *bytes = ARENA_NEW(scratch, double, topology->vertices.count), part = NAN;
    for (uint32_t v = 0; bytes && cache_bytes && v < topology->vertices.count; v++) {
        const StateCounters *state = &window->rates[v].state.end;
        double width = width_of(topology, NULL, v);
        if (cache_bytes[v] > 0) {
            bytes[v] = cache_bytes[v] / width_of(topology, parallelism, v);
            part = state->cache_bytes / width / (window->memory.managed / window->memory.slots);
        } else if (state->is_in_store) {
            bytes[v] = MIN(state->cache_bytes, cache_for_all_bytes(window, v)) / width;
        }
    }
    if (isnan(part) || !bytes)
        return 0;
    if (part < LEAST_CACHE_PART || part > 1) {
        advice->doubt = "RocksDB's cache does not seem to come from managed memory; remove "
                        "state.backend.rocksdb.memory.fixed-per-slot, .fixed-per-tm and .managed";
        part = USUAL_CACHE_PART;
    }
    return fullest_slot(scratch, topology, bytes) / part;
}

static void grow(double *bytes, double wanted, MemoryAdvice *advice) {
    advice->changes |= wanted > *bytes;
    *bytes = wanted > *bytes ? ceil(wanted / STEP_BYTES) * STEP_BYTES : ceil(*bytes / MIB) * MIB;
}

static const char *conf_of(Arena *arena, const MemoryAdvice *advice) {
    const WorkerMemory *memory = &advice->memory;
    const struct {
        const char *key;
        double bytes;
    } lines[] = {{"managed.size", memory->managed},
                 {"network.min", memory->network},
                 {"network.max", memory->network},
                 {"task.heap.size", memory->task_heap},
                 {"task.off-heap.size", memory->task_off_heap},
                 {"framework.heap.size", memory->engine_heap},
                 {"framework.off-heap.size", memory->engine_off_heap},
                 {"jvm-metaspace.size", memory->metaspace},
                 {"jvm-overhead.min", memory->overhead},
                 {"jvm-overhead.max", memory->overhead},
                 {"process.size", worker_memory_bytes(memory)}};
    const char *conf = "";
    for (size_t i = 0; i < (advice->has_whole ? COUNT_OF(lines) : 3); i++)
        conf = arena_printf(arena, "%s%staskmanager.memory.%s: %.0fm", conf, i ? "\n" : "",
                            lines[i].key, lines[i].bytes / MIB);
    return conf;
}

MemoryAdvice flink_advise_memory(Arena *arena, const Window *window, const uint32_t *parallelism,
                                 const double *cache_bytes, uint32_t worker_slots) {
    MemoryAdvice advice = {window->memory, .has_whole = window->memory.task_heap < ENDLESS_BYTES};
    WorkerMemory *memory = &advice.memory;
    if (!(memory->slots > 0) || !window->topology.vertices.count)
        return advice;
    double slots = worker_slots ? worker_slots : memory->slots, more = slots / memory->slots;
    bool pauses = advice.has_whole && interference_with_cost(window->rates, 0) == CAUSE_GC_PAUSES;
    double managed = managed_per_slot(arena, window, parallelism, cache_bytes, &advice);
    memory->slots = slots;
    grow(&memory->managed, fmax(slots * managed, more * memory->managed), &advice);
    grow(&memory->network, slots * network_per_slot(arena, window, parallelism), &advice);
    grow(&memory->task_heap, memory->task_heap * more * (pauses ? HEAP_FOR_PAUSES : 1), &advice);
    double *const rest[] = {&memory->task_off_heap, &memory->engine_heap, &memory->engine_off_heap,
                            &memory->metaspace, &memory->overhead};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        grow(rest[i], 0, &advice);
    double others = worker_memory_bytes(memory) - memory->overhead;
    if (advice.changes)
        grow(&memory->overhead,
             CLAMP(others * OVERHEAD_PART / (1 - OVERHEAD_PART), LEAST_OVERHEAD, MOST_OVERHEAD),
             &advice);
    advice.conf = conf_of(arena, &advice);
    return advice;
}
