/* How critical each moment of each lane, and each message, is to the whole run: what a timeline
 * draws. A weight is the part of all critical paths that pass there, so weight times length, over
 * the run's length, adds up to the participation that the summary gives. */
#pragma once

#include "analysis/participation/participation.h"
#include "model/job.h"

typedef struct {
    Trace trace;              /* the job's own, or the one that stands for its run */
    int64_t start_ns, end_ns; /* of the run */
    Graph graph;
    ARRAY(CriticalEdge) edges; /* by their starts */
    /* Indexes of those, or NO_ID: each message's, each lane's first, and each one's next there. */
    uint32_t *message_edges, *first_edges, *next_edges;
} Criticality;

/* Part of an activity in which nothing changes. A lane's stretches never overlap, and waiting has
 * none. */
typedef struct {
    int64_t start_ns, end_ns;
    uint32_t lane;
    uint32_t op; /* or NO_ID */
    ActivityType type;
    bool is_gap; /* the trace has nothing here, and the type is ACTIVITY_UNKNOWN */
    double weight;
} Stretch;

/* The job has a run or a trace, and outlives the result. */
bool criticality_find(Arena *arena, const Job *job, Criticality *criticality, Error *error);

/* Fills `edges` alone, given the times and the graph. False if memory runs out. */
bool criticality_list_edges(Arena *arena, Criticality *criticality);

/* Lane by lane, in order of time. */
void criticality_visit(const Criticality *criticality,
                       void (*visit)(void *context, const Stretch *stretch), void *context);

/* The stretches of one of the critical edges. For a message, `lane` is its link in the graph. */
void criticality_visit_edge(const Criticality *criticality, size_t id,
                            void (*visit)(void *context, const Stretch *stretch), void *context);

static inline bool is_message_type(unsigned type) {
    return type == ACTIVITY_DATA || type == ACTIVITY_CONTROL;
}

/* The weight of trace.messages.items[message]. */
double criticality_of_message(const Criticality *criticality, size_t message);
