/* What the causes that lie in a query's plan share: finding its nodes, and advising settings. */
#pragma once

#include "analysis/causes/search.h"

/* `node` runs over the plan nodes that a stage ran. */
#define FOR_STAGE_NODES(node, search, stage)                                                       \
    for (const PlanNode *(node) = (search)->run->operators.items[(stage)->op].nodes; node;         \
         (node) = (node)->next_in_stage)

/* False for a streaming batch, whose checkpoint pins its plan, and outside a query. */
static inline bool stage_is_tunable(const Run *run, const Stage *stage) {
    return stage_job(run, stage)->settings && stage_job(run, stage)->batch == NO_ID;
}

/* The first of that kind, or NULL. */
const PlanNode *stage_node(const CauseSearch *search, const Stage *stage, NodeKind kind);
/* The largest shuffle that the stage reads, or NULL. */
const PlanNode *stage_input_shuffle(const CauseSearch *search, const Stage *stage);
/* The stage that wrote a shuffle for this one, or NULL. */
const Stage *stage_writer(const CauseSearch *search, const Stage *stage, const PlanNode *shuffle);
double stage_own_s(const CauseSearch *search, const Stage *stage);

const Setting *stage_setting(const CauseSearch *search, const Stage *stage, SettingId id);

/* "SortMergeJoin [a], [b], Inner in stage 4 of query 2", for the worst stage. */
const char *search_node_text(const CauseSearch *search, const PlanNode *node);

/* Each lists one of the worst stage's settings in the finding, and proposes a value unless the
 * present one will do. One that the engine lacks is left out. */
void advise_as_is(CauseSearch *search, Finding *finding, SettingId id);
void advise_at_least(CauseSearch *search, Finding *finding, SettingId id, double value);
void advise_at_most(CauseSearch *search, Finding *finding, SettingId id, double value);
/* False if the worst stage's plan cannot be made adaptive. */
bool advise_adaptive(CauseSearch *search, Finding *finding);

/* A power of two, as people set sizes. */
double round_size_down(double bytes);
double round_size_up(double bytes);
