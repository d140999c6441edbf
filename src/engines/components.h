/* A job of spouts and bolts, the model that Storm and Heron share, and how it becomes snapshots. */
#pragma once

#include "base/names.h"
#include "model/job.h"
#include "model/samples.h"

/* What an instance did in some time. */
typedef struct {
    double span_s;
    double records_in, records_out;
    double busy_s; /* NaN for a spout: neither engine tells its work from its wait for input */
} Tally;

typedef struct {
    const char *id;
    const char *place;   /* its worker */
    Tally total;         /* which only grows while it runs */
    ARRAY(Tally) recent; /* one after another, up to the present */
    /* For the engine's next reading. */
    double mark, out_per_s;
} ComponentInstance;

typedef struct {
    const char *component, *stream;
    Partitioning partitioning;
    double copies; /* that it gets of each record on the stream; NaN if the producer picks */
} Subscription;

typedef struct {
    const char *name;
    double records; /* lately */
} OutputStream;

typedef struct {
    const char *name;
    uint32_t tasks;      /* which its instances share; 0: each is its own */
    uint32_t partitions; /* that a spout reads; 0: not known */
    ARRAY(ComponentInstance) instances;
    ARRAY(Subscription) inputs;
    ARRAY(OutputStream) outputs;
    Intake intake;
    double head; /* records that have arrived outside so far */
    Strain strain;
} Component;

typedef struct {
    Snapshot outline; /* without what the components give */
    ARRAY(Component) components;
    Names names; /* of those */
} ComponentGraph;

/* Finds it, or else adds it. NULL if memory runs out; the next call may move it. */
Component *graph_component(Arena *arena, ComponentGraph *graph, const char *name);
/* NULL if it is not there. Both accept NULL. */
const Component *graph_find(const ComponentGraph *graph, const char *name);
const ComponentInstance *component_find(const Component *component, const char *id, size_t guess);
void component_count_output(Arena *arena, Component *component, const char *stream, double records);

/* From the totals. The snapshot borrows nothing. */
bool graph_snapshot(Arena *arena, const ComponentGraph *graph, Snapshot *snapshot, Error *error);
/* From as many recent tallies as every instance has. Leaves the samples alone if that is none. */
bool graph_past(Arena *arena, const ComponentGraph *graph, Samples *samples, Error *error);

static inline Tally tally_sum(Tally a, Tally b) {
    return (Tally){a.span_s + b.span_s, a.records_in + b.records_in, a.records_out + b.records_out,
                   a.busy_s + b.busy_s};
}
