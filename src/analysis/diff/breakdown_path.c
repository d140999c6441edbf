/* Each moment of a run is shared among what lies on its critical paths then, so the parts add up to
 * its duration. */
#include "analysis/diff/breakdown.h"

#include "analysis/diff/match.h"
#include "analysis/participation/criticality.h"
#include "analysis/participation/profile_breakdown.h"
#include "model/run.h"

typedef struct {
    Arena scratch;
    Item *operators;
    double outside_s[ACTIVITY_TYPE_COUNT]; /* of no operator */
    bool counts_instances;
    IdMap instance_ids; /* by lane and operator */
    ARRAY(double) busy_s;
} PathTotals;

/* An operator's own time is that of its busiest instance. */
static void add_busy_time(PathTotals *totals, const Stretch *stretch, double length_s) {
    Item *item = &totals->operators[stretch->op];
    uint64_t key = id_pair(stretch->lane, stretch->op);
    uint32_t id = id_map_get(&totals->instance_ids, key);
    if (id == NO_ID) {
        id = (uint32_t)totals->busy_s.count;
        if (!ARRAY_PUSH(&totals->scratch, totals->busy_s, 0) ||
            !id_map_put(&totals->scratch, &totals->instance_ids, key, id))
            return;
        item->facts[FACT_INSTANCES]++;
    }
    totals->busy_s.items[id] += length_s;
    item->own_s = MAX(item->own_s, totals->busy_s.items[id]);
}

static void add_stretch(void *context, const Stretch *stretch) {
    PathTotals *totals = context;
    double length_s = seconds_of(stretch->end_ns - stretch->start_ns);
    if (stretch->op == NO_ID) {
        totals->outside_s[stretch->type] += stretch->weight * length_s;
        return;
    }
    Item *item = &totals->operators[stretch->op];
    item->amount_s += stretch->weight * length_s;
    item->activities_s[stretch->type] += stretch->weight * length_s;
    if (totals->counts_instances)
        add_busy_time(totals, stretch, length_s);
}

static void describe_stages(const Run *run, Item *items) {
    for (size_t i = 0; i < run->operators.count; i++) {
        items[i].name = run->operators.items[i].site;
        items[i].stage = run->operators.items[i].id;
        items[i].facts[FACT_TASKS] = run->operators.items[i].partitions;
    }
    FOR_STAGES (stage, run) {
        Item *item = &items[stage->op];
        item->own_s += seconds_of(stage->end_ns - stage->submit_ns);
        item->facts[FACT_INPUT_BYTES] += (double)stage->input_bytes;
        item->facts[FACT_SHUFFLE_READ_BYTES] += (double)stage->shuffle_read_bytes;
        item->facts[FACT_SHUFFLE_WRITE_BYTES] += (double)stage->shuffle_write_bytes;
        item->facts[FACT_SPILLED_BYTES] += (double)stage->spilled_bytes;
        item->surroundings = 0;
        for (uint32_t k = 0; k < stage->parent_count; k++) {
            const Stage *parent = stage_after(run, stage, k);
            item->surroundings += name_hash(items[parent->op].name, IGNORE_NUMBERS);
        }
    }
    for (size_t i = 0; i < run->tasks.count; i++) {
        const Task *task = &run->tasks.items[i];
        double *facts = items[run->stages.items[task->stage].op].facts;
        facts[FACT_LONGEST_TASK_S] =
            MAX(facts[FACT_LONGEST_TASK_S], seconds_of(task_slot_ns(task)));
        facts[FACT_FAILED_TASKS] += task->outcome == TASK_FAILED;
    }
}

/* "query 3: count at Etl.scala:8" is another run's "query 5: count at Etl.scala:8". */
static const char *without_number(const char *query) {
    const char *colon = strstr(query, ": ");
    return colon && colon > query && colon[-1] >= '0' && colon[-1] <= '9' ? colon + 2 : query;
}

static void add_queries(Arena *arena, const Run *run, Breakdown *breakdown) {
    if (!ARRAY_RESERVE(arena, breakdown->queries, names_count(&run->queries) + 1))
        return;
    for (uint32_t i = 0; i < names_count(&run->queries); i++)
        ARRAY_PUSH(arena, breakdown->queries,
                   item_named(without_number(names_text(&run->queries, i))));
    Item rest = item_named("outside any stage");
    rest.amount_s = breakdown->total_s;
    for (size_t i = 0; i < run->operators.count; i++) {
        double amount_s = breakdown->operators.items[i].amount_s;
        breakdown->queries.items[run->operators.items[i].query].amount_s += amount_s;
        rest.amount_s -= amount_s;
    }
    ARRAY_PUSH(arena, breakdown->queries, rest);
}

static const char *outside_name(Arena *arena, ActivityType type, bool is_run) {
    if (is_message_type(type))
        return arena_printf(arena, "%s messages", activity_type_name(type));
    if (type == ACTIVITY_UNKNOWN)
        return is_run ? "pauses, and unknown time" : "unknown time";
    if (is_run)
        return type == ACTIVITY_PROCESSING ? "the driver's work between jobs"
                                           : "the driver's ending of jobs";
    return arena_printf(arena, "%s outside any operator", activity_type_name(type));
}

static void add_outside(Arena *arena, PathTotals *totals, bool is_run, Breakdown *breakdown) {
    double uncrossed_s = breakdown->total_s;
    for (size_t i = 0; i < breakdown->operators.count; i++)
        uncrossed_s -= breakdown->operators.items[i].amount_s;
    for (ActivityType type = 0; type < ACTIVITY_TYPE_COUNT; type++)
        uncrossed_s -= totals->outside_s[type];
    if (uncrossed_s > 1e-10 * breakdown->total_s)
        totals->outside_s[ACTIVITY_UNKNOWN] += uncrossed_s;
    for (ActivityType type = 0; type < ACTIVITY_TYPE_COUNT; type++) {
        Item item = item_named(outside_name(arena, type, is_run));
        item.is_remainder = true;
        item.amount_s = item.own_s = item.activities_s[type] = totals->outside_s[type];
        if (item.amount_s > 0)
            ARRAY_PUSH(arena, breakdown->operators, item);
    }
}

static void add_parts(Arena *arena, const Criticality *criticality, Breakdown *breakdown) {
    const ProfileBreakdown *profile = profile_break_down(arena, criticality);
    arena->exhausted |= !profile;
    for (ProfilePart part = 0; profile && part < PART_COUNT; part++) {
        Item item = item_named(profile_part_key(part));
        item.amount_s = profile->whole.critical_ns[part] / 1e9;
        if (item.amount_s > 0)
            ARRAY_PUSH(arena, breakdown->parts, item);
    }
}

static bool fill(Arena *arena, const Job *job, const Criticality *criticality, PathTotals *totals,
                 Breakdown *breakdown) {
    size_t count = names_count(&criticality->trace.operators);
    if (!ARRAY_RESERVE(arena, breakdown->operators, count + ACTIVITY_TYPE_COUNT))
        return false;
    totals->operators = breakdown->operators.items;
    for (uint32_t i = 0; i < count; i++)
        ARRAY_PUSH(arena, breakdown->operators,
                   item_named(job->run ? "" : names_text(&job->trace->operators, i)));
    breakdown->total_s = seconds_of(criticality->end_ns - criticality->start_ns);
    criticality_visit(criticality, add_stretch, totals);
    for (size_t i = 0; i < criticality->edges.count; i++)
        if (!criticality->edges.items[i].piece)
            criticality_visit_edge(criticality, i, add_stretch, totals);
    if (job->run) {
        describe_stages(job->run, totals->operators);
        add_queries(arena, job->run, breakdown);
    }
    if (criticality->trace.profile)
        add_parts(arena, criticality, breakdown);
    add_outside(arena, totals, job->run != NULL, breakdown);
    return !totals->scratch.exhausted && !arena->exhausted;
}

bool breakdown_of_path(Arena *arena, const Job *job, Breakdown *breakdown, Error *error) {
    PathTotals totals = {.counts_instances = !job->run};
    Criticality criticality;
    bool made = criticality_find(&totals.scratch, job, &criticality, error) &&
                (fill(arena, job, &criticality, &totals, breakdown) || error_no_memory(error));
    arena_free(&totals.scratch);
    return made;
}
