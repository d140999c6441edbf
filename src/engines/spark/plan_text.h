/* What the name and the one-line text of a node in Spark's plan say about it. */
#pragma once

#include "base/arena.h"
#include "model/query_plan.h"

/* Plumbing that tells a reader nothing about what a stage does. */
bool spark_is_plumbing(Slice name);
/* A plan leaves such a node out. */
bool spark_passes_rows_on(Slice name);
bool spark_is_subquery(Slice name);
NodeKind spark_node_kind(Slice name);
/* Fills `text`, and what the node's kind has of `partitions`, `sizing` and `may_split`. */
void spark_describe_node(Arena *arena, Slice whole, PlanNode *node);
/* Adds the last part of a scan's path to a text that names no table. */
void spark_locate_scan(Arena *arena, Slice location, PlanNode *node);
/* In another process, or on a GPU. */
bool spark_works_outside(Slice name);
