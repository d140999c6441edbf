/* Work that is done more than once because its result was not kept. */
#include "engines/spark/causes/tuning.h"

#include <math.h>

/* The quickest of the stages bounds what they share. Some of it is that stage's own. */
#define SHARED_PART 0.7
/* The CPU time to keep a record and read it back. A columnar file is about as quick. */
#define KEEPING_NS 1200

static const StageFacts *readers_of(const CauseSearch *search, const Stage *stage) {
    return &search->stages[stage_facts(search, stage)->first_reader];
}

static double saved_ns_per_record(const StageFacts *group) {
    double cpu_ns = fmin(group->least_ns_per_record, group->least_cpu_ns_per_record);
    return cpu_ns > KEEPING_NS
               ? SHARED_PART * group->least_ns_per_record * (1 - KEEPING_NS / cpu_ns)
               : 0;
}

static bool reads_again(const CauseSearch *search, const Stage *stage) {
    const StageFacts *group = readers_of(search, stage);
    return group != stage_facts(search, stage) && saved_ns_per_record(group) > 0;
}

static void fix_repeated_read(CauseSearch *search, const Stage *stage) {
    double shared_ns = saved_ns_per_record(readers_of(search, stage));
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        search_save(search, at,
                    (int64_t)fmin(shared_ns * task->read_records, (double)task_work_ns(task)));
    }
}

static void describe_repeated_read(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const Run *run = search->run;
    const Stage *stage = search->worst_stage;
    const Stage *first = &run->stages.items[stage_facts(search, stage)->first_reader];
    const PlanNode *scan = stage_node(search, first, NODE_SCAN);
    const char *what =
        stage->parent_count
            ? arena_printf(arena,
                           stage->parent_count > 1 ? "the shuffles that join %s"
                                                   : "the shuffle of %s",
                           run->operators.items[stage_after(run, stage, 0)->op].label)
        : scan ? arena_printf(arena, "the files of %s", scan->text)
               : "the same files";
    finding->subject = arena_printf(arena, "the work that %s repeats", search_label(search));
    finding->evidence =
        arena_printf(arena,
                     "%u stages each read %s, %s, and compute from there: first %s, and again %s. "
                     "The log does not "
                     "tell how much of their work is the same, so the gain is a rough guess.",
                     readers_of(search, stage)->readers, what,
                     bytes_text((double)(first->input_bytes + first->shuffle_read_bytes)).text,
                     run->operators.items[first->op].label, search_label(search));
    finding->remedy.advice =
        "Persist the last DataFrame or RDD that they share, with only the columns that they use, "
        "as MEMORY_AND_DISK. Or get all of their results in one pass.";
}

const Detector repeated_read_detector = {.kind = FINDING_RECOMPUTE,
                                         .applies = reads_again,
                                         .fix_stage = fix_repeated_read,
                                         .describe = describe_repeated_read};

/* It is a job outside any query, which the reader's own call starts, and which writes nothing. */
static bool infers_schema(const CauseSearch *search, const Stage *stage) {
    if (!stage->input_bytes || stage->parent_count || stage->shuffle_write_bytes ||
        stage->output_bytes || stage_job(search->run, stage)->settings)
        return false;
    Slice site = slice_of(search->run->operators.items[stage->op].site);
    return slice_starts_with(site, "csv at ") || slice_starts_with(site, "json at ") ||
           slice_starts_with(site, "load at ");
}

static void fix_inference(CauseSearch *search, const Stage *stage) {
    FOR_STAGE_TASKS (at, stage) {
        search->costs.task_ns[at] = 0;
    }
}

static void describe_inference(CauseSearch *search, Finding *finding) {
    finding->subject =
        arena_printf(search->arena, "the schema that %s infers", search_label(search));
    finding->evidence = arena_printf(
        search->arena, "Just to find their columns' types, %s read %s of files.%s",
        search_label(search), bytes_text((double)search->worst_stage->input_bytes).text,
        search_others_text(search));
    finding->remedy.advice = "Give the reader a schema, with .schema(…).";
}

const Detector schema_inference_detector = {.kind = FINDING_RECOMPUTE,
                                            .applies = infers_schema,
                                            .fix_stage = fix_inference,
                                            .describe = describe_inference};

static bool caches_in_vain(const CauseSearch *search, const Stage *stage) {
    const Run *run = search->run;
    return stage->cache_made && !stage->cache_is_used && stage_job(run, stage)->batch == NO_ID &&
           run_is_whole(run) && !run->is_unfinished && !run->whole_jobs;
}

static void describe_unread_cache(CauseSearch *search, Finding *finding) {
    finding->subject =
        arena_printf(search->arena, "the cache that %s fills in vain", search_label(search));
    finding->evidence = arena_printf(
        search->arena, "Nothing used the cache that %s filled a second time.%s %s",
        search_label(search), search_others_text(search),
        search_withhold_gain(search, finding, "how much of that stage's work went into the cache"));
    finding->remedy.advice = "Drop the cache() or persist() there.";
}

const Detector unread_cache_detector = {.kind = FINDING_RECOMPUTE,
                                        .applies = caches_in_vain,
                                        .fix_stage = search_drop_work,
                                        .describe = describe_unread_cache};
