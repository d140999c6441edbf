/* The actions of one workflow that its start leads to, and its hops without those that close a
 * loop. */
#pragma once

#include "engines/etl/steps.h"

typedef struct {
    uint32_t to;
    bool is_unconditional, is_on_failure;
    bool closes_loop;
} ActionHop;

typedef struct {
    const XmlElement *element;
    ARRAY(ActionHop) hops; /* in the engine's order */
    bool forks;            /* what follows it starts side by side */
    bool is_reached;
    uint32_t hops_in; /* from actions that are reached, and closing no loop */
} ActionNode;

typedef struct {
    ARRAY(ActionNode) nodes;
    uint32_t start;
} ActionGraph;

/* `source` is for messages. */
bool action_graph_read(Arena *arena, const EtlDialect *dialect, const XmlElement *root,
                       const char *source, ActionGraph *graph, Error *error);
