/* Files that are too small, as they are read or written, and files that need not be read. */
#include "engines/spark/causes/tuning.h"

#include <math.h>

#define MANY_FILES 100
#define SMALL_FILE_BYTES 0x1p21
/* Opening a file takes about as long as reading this much, by Spark's own default. */
#define OPENING_BYTES 0x1p22
/* Even an object store opens a file in this time; the rest went to something else. */
#define LONGEST_OPENING_S 0.2

static double file_bytes(const Stage *stage, const PlanNode *scan) {
    return (isnan(scan->bytes) ? (double)stage->input_bytes : scan->bytes) / scan->files;
}

static const PlanNode *small_file_scan(const CauseSearch *search, const Stage *stage) {
    const PlanNode *worst = NULL;
    FOR_STAGE_NODES (node, search, stage) {
        if (node->kind == NODE_SCAN && node->files >= MANY_FILES &&
            node->files > 2.0 * stage_slots(search->run, stage) &&
            file_bytes(stage, node) < SMALL_FILE_BYTES && (!worst || node->files > worst->files))
            worst = node;
    }
    return worst;
}

/* Only columnar scans are timed. For the others this is a bound. */
static void fix_small_files(CauseSearch *search, const Stage *stage) {
    const PlanNode *scan = search_node(search, stage);
    double own_s = MAX(stage_own_s(search, stage), 1e-3);
    double opening_s =
        fmin(scan->seconds, own_s) * OPENING_BYTES / (OPENING_BYTES + file_bytes(stage, scan));
    double part = MIN(opening_s, scan->files * LONGEST_OPENING_S) / own_s;
    bool has_many_tasks = stage->tasks.count / 4 >= stage_slots(search->run, stage);
    FOR_STAGE_TASKS (at, stage) {
        search_save(search, at,
                    llround((double)task_own_ns(search_task(search, at)) * part +
                            (has_many_tasks ? search->replay.tasks[at].overhead_ns : 0)));
    }
}

static void describe_small_files(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const Stage *stage = search->worst_stage;
    const PlanNode *scan = finding->node;
    const char *name = search_node_text(search, scan);
    finding->subject = arena_printf(arena, "the small files of %s", name);
    finding->evidence =
        arena_printf(arena, "%s read %s small files, of %s on average, in %s task%s.%s", name,
                     count_text(scan->files).text, bytes_text(file_bytes(stage, scan)).text,
                     count_text(stage->tasks.count).text, plural(stage->tasks.count),
                     search_others_text(search));
    if (isnan(scan->seconds))
        finding->evidence =
            arena_printf(arena, "%s %s", finding->evidence,
                         search_withhold_gain(search, finding, "how long opening them took"));
    /* A task gets files until their sizes and opening costs add up to a split. */
    bool can_pack = stage->tasks.count / 4 >= stage_slots(search->run, stage);
    advise_at_most(search, finding, SETTING_FILE_OPEN_BYTES,
                   can_pack ? round_size_up(MAX(file_bytes(stage, scan), 0x1p14)) : NAN);
    advise_as_is(search, finding, SETTING_SPLIT_BYTES);
    finding->remedy.advice =
        finding->remedy.conf
            ? "Compact the files where they are written. Until then the setting packs "
              "them into fewer tasks, which gives a part of the gain."
            : "Compact the files where they are written.";
}

const Detector small_files_detector = {.kind = FINDING_SMALL_FILES,
                                       .refines = &tiny_tasks_detector,
                                       .find_node = small_file_scan,
                                       .fix_stage = fix_small_files,
                                       .describe = describe_small_files};

static const PlanNode *small_file_write(const CauseSearch *search, const Stage *stage) {
    const PlanNode *write = stage_node(search, stage, NODE_WRITE);
    return write && write->files >= MANY_FILES && write->bytes / write->files < SMALL_FILE_BYTES
               ? write
               : NULL;
}

/* No log times the making of a file, so this is a bound. */
static void fix_small_output(CauseSearch *search, const Stage *stage) {
    double own_s = MAX(stage_own_s(search, stage), 1e-3);
    double part = MIN(search_node(search, stage)->files * LONGEST_OPENING_S / own_s, 1);
    FOR_STAGE_TASKS (at, stage) {
        replay_scale_work(&search->replay, &search->costs, at, 1 - part);
    }
}

static void describe_small_output(CauseSearch *search, Finding *finding) {
    const PlanNode *write = finding->node;
    const char *name = search_node_text(search, write);
    finding->subject = arena_printf(search->arena, "the small files that %s writes", name);
    finding->evidence = arena_printf(
        search->arena,
        "%s wrote %s files of %s on average, which also slows whoever reads them.%s %s", name,
        count_text(write->files).text, bytes_text(write->bytes / write->files).text,
        search_others_text(search),
        search_withhold_gain(search, finding, "how long making them took"));
    finding->remedy.advice =
        write->files > 2.0 * search->worst_stage->tasks.count
            ? "Each task writes into many folders. Repartition by the table's partition columns "
              "before the write, or partition the table by fewer values."
            : "Write from fewer partitions: repartition before the write, or give it a REBALANCE "
              "hint.";
}

const Detector small_output_detector = {.kind = FINDING_SMALL_FILES,
                                        .find_node = small_file_write,
                                        .fix_stage = fix_small_output,
                                        .describe = describe_small_output};

/* Of a scan's rows, by the filter right after it. */
static double kept_part(const PlanNode *scan) {
    const PlanNode *next = scan->consumer;
    return next && slice_find(slice_of(next->name), "Filter") ? next->rows / scan->rows : NAN;
}

/* A query that keeps the rows needs the whole table. */
static const PlanNode *full_scan(const CauseSearch *search, const Stage *stage) {
    FOR_STAGE_NODES (node, search, stage) {
        if (node->folders > 1 && kept_part(node) <= 0.5)
            return node;
    }
    return NULL;
}

static void fix_full_scan(CauseSearch *search, const Stage *stage) {
    const PlanNode *scan = search_node(search, stage);
    FOR_STAGE_TASKS (at, stage) {
        replay_scale_work(&search->replay, &search->costs, at,
                          fmax(kept_part(scan), 1 / scan->folders));
    }
}

static void describe_full_scan(CauseSearch *search, Finding *finding) {
    const PlanNode *scan = finding->node;
    const char *name = search_node_text(search, scan);
    finding->subject = arena_printf(search->arena, "the full scan %s", name);
    finding->evidence = arena_printf(
        search->arena,
        "%s read all %s partitions of its table, and a filter then kept %s of the rows.%s %s", name,
        count_text(scan->folders).text, percent_text(kept_part(scan)).text,
        search_others_text(search),
        search_withhold_gain(search, finding, "in how many partitions those rows lie"));
    finding->remedy.advice = "Filter on the table's partition columns too, or partition it by the "
                             "columns that queries filter on.";
}

const Detector full_scan_detector = {.kind = FINDING_FULL_SCAN,
                                     .find_node = full_scan,
                                     .fix_stage = fix_full_scan,
                                     .describe = describe_full_scan};
