#include "analysis/cluster/resources.h"

#include "analysis/replay/allocation.h"

#include <math.h>

void resources_start(Arena *arena, size_t count, Resources *resources) {
    resources->items = ARENA_NEW(arena, Resource, count);
    tournament_start(arena, &resources->next, count);
}

static int64_t whole_ns(double ns) {
    return (int64_t)CLAMP(ns + 0.5, 0, 0x1p61);
}

static double rate_of(const Resource *resource) {
    return MIN(resource->width / (double)resource->pieces.count, 1);
}

static void advance(Resource *resource, int64_t now_ns) {
    double passed_ns = (double)(now_ns - resource->read_ns), crowd = (double)resource->pieces.count;
    resource->read_ns = now_ns;
    resource->clock_ns = crowd > 0 ? resource->clock_ns + passed_ns * rate_of(resource) : 0;
    resource->used_ns += passed_ns * MIN(crowd, resource->width);
    resource->full_ns += crowd >= resource->width ? passed_ns : 0;
}

static void find_next(Resources *resources, uint32_t id) {
    const Resource *resource = &resources->items[id];
    int64_t next_ns = TOURNAMENT_OUT;
    if (resource->pieces.count)
        next_ns = later(resource->read_ns,
                        whole_ns(((double)resource->pieces.items[0].key - resource->clock_ns) /
                                 rate_of(resource)));
    tournament_set(&resources->next, id, next_ns);
}

void resource_add(Arena *arena, Resources *resources, uint32_t id, int64_t now_ns, double work_ns,
                  uint32_t piece) {
    Resource *resource = &resources->items[id];
    advance(resource, now_ns);
    heap_push(arena, &resource->pieces, whole_ns(resource->clock_ns + work_ns), piece);
    find_next(resources, id);
}

uint32_t resources_end_next(Resources *resources) {
    Keyed next = tournament_winner(&resources->next);
    Resource *resource = &resources->items[next.id];
    advance(resource, next.key);
    uint32_t piece = heap_pop(&resource->pieces).id;
    find_next(resources, next.id);
    return piece;
}
