/* Joins that are skewed, that multiply rows, or that shuffle where a broadcast would do. */
#include "engines/spark/causes/tuning.h"

#include <math.h>

#define LARGEST_BROADCAST_BYTES 0x1p28
/* A broadcast table takes several times its rows' size, on the driver and on each executor. */
#define BROADCAST_PART_OF_HEAP 0.1
#define MIN_SIZE_RATIO 5
/* No log times the encoding of a row for a shuffle, or its decoding and buffering for a sort. This
 * is a low guess at each. */
#define SHUFFLED_ROW_NS 300
#define MIN_MULTIPLIER 3
#define MIN_MULTIPLIED_ROWS 1e6

/* The shuffle that feeds one side of a join directly, or NULL. */
static const PlanNode *side_shuffle(const PlanNode *join, int side) {
    const PlanNode *input = join->inputs[side];
    input = input && input->kind == NODE_SORT ? input->inputs[0] : input;
    return input && input->kind == NODE_SHUFFLE ? input : NULL;
}

static double input_rows(const PlanNode *join) {
    return join->inputs[1] ? join->inputs[0]->rows + join->inputs[1]->rows : NAN;
}

static double broadcast_limit_bytes(const CauseSearch *search) {
    const Setting *of = search->run->settings.of;
    return fmin(LARGEST_BROADCAST_BYTES,
                BROADCAST_PART_OF_HEAP *
                    fmin(of[SETTING_DRIVER_HEAP].value, of[SETTING_EXECUTOR_HEAP].value));
}

/* The side that could be broadcast, so that the other needs no shuffle; or -1. */
static int small_side(const CauseSearch *search, const PlanNode *join) {
    for (int side = 0; side < 2 && join->kind == NODE_SHUFFLED_JOIN; side++) {
        const PlanNode *small = side_shuffle(join, side), *large = side_shuffle(join, !side);
        if (small && large && join->may_split[!side] && large->sizing == SIZED_BY_SETTING &&
            small->bytes <= broadcast_limit_bytes(search) &&
            large->bytes >= MIN_SIZE_RATIO * small->bytes)
            return side;
    }
    return -1;
}

/* True if the settings make the planner broadcast from the start. An adaptive plan can only change
 * its mind once both sides have been shuffled. */
static bool advise_broadcast(CauseSearch *search, Finding *finding, const PlanNode *small) {
    const Stage *stage = search->worst_stage;
    double limit = broadcast_limit_bytes(search), planned = node_planned_bytes(small);
    bool is_planned = planned <= limit, is_adaptive = stage_job(search->run, stage)->is_adaptive;
    double needed = 1.25 * (is_planned ? MAX(planned, small->bytes) : small->bytes);
    /* The threshold holds for every join, so rounding must not take it far past the limit. */
    double wanted = fmin(round_size_up(needed), ceil(fmax(needed, limit) / 0x1p20) * 0x1p20);
    if (is_planned || is_adaptive)
        advise_at_least(search, finding, SETTING_BROADCAST_BYTES, wanted);
    else
        advise_as_is(search, finding, SETTING_BROADCAST_BYTES);
    if (is_adaptive && stage_setting(search, stage, SETTING_ADAPTIVE_BROADCAST_BYTES)->text)
        advise_at_least(search, finding, SETTING_ADAPTIVE_BROADCAST_BYTES, wanted);
    return is_planned;
}

static const PlanNode *missed_broadcast(const CauseSearch *search, const Stage *stage) {
    FOR_STAGE_NODES (node, search, stage) {
        if (stage_is_tunable(search->run, stage) && small_side(search, node) >= 0)
            return node;
    }
    return NULL;
}

/* Takes the shuffle's timed part, and `seconds` more, out of the stage's tasks. */
static void drop_shuffle(CauseSearch *search, const Stage *stage, double seconds, bool is_writer) {
    double part = fmax(seconds, 0) / MAX(stage_own_s(search, stage), 1e-3);
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        double own_ns = (double)task_own_ns(task);
        double saved_ns = own_ns * part + (double)(is_writer ? task->shuffle_write_ns : 0);
        search_save(search, at,
                    llround(MIN(saved_ns, 0.8 * own_ns)) + (is_writer ? 0 : task->fetch_wait_ns));
    }
}

/* How long a second of CPU time took the stage's tasks, or 1 if the log does not tell. */
static double slowness(const CauseSearch *search, const Stage *stage) {
    double cpu_s = 0;
    FOR_STAGE_TASKS (at, stage) {
        cpu_s += seconds_of(search_task(search, at)->cpu_ns);
    }
    return cpu_s > 0 ? fmax(stage_own_s(search, stage) / cpu_s, 1) : 1;
}

static void fix_broadcast(CauseSearch *search, const Stage *stage) {
    const PlanNode *join = search_node(search, stage);
    int large_side = !small_side(search, join);
    const PlanNode *large = side_shuffle(join, large_side);
    const Stage *writer = stage_writer(search, stage, large);
    /* Shared cores slow both ends of the shuffle; a wait for files slows only one. */
    double slowed = writer ? fmin(slowness(search, stage), slowness(search, writer)) : 1;
    double untimed_s = slowed * fmax(large->rows, 0) * SHUFFLED_ROW_NS / 1e9;
    drop_shuffle(search, stage, untimed_s + fmax(join->inputs[large_side]->seconds, 0), false);
    if (writer)
        drop_shuffle(search, writer, untimed_s, true);
}

static void describe_broadcast(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const PlanNode *join = finding->node;
    int side = small_side(search, join);
    const PlanNode *small = side_shuffle(join, side);
    const char *name = search_node_text(search, join), *side_name = side ? "right" : "left";
    finding->subject = arena_printf(arena, "the missed broadcast at %s", name);
    finding->evidence = arena_printf(
        arena,
        "%s shuffled %s to meet a %s side of only %s, which could be broadcast.%s The log times "
        "only a part of a shuffle, so the gain is a rough guess from the rows.",
        name, bytes_text(side_shuffle(join, !side)->bytes).text, side_name,
        bytes_text(small->bytes).text, search_others_text(search));
    bool is_planned = advise_broadcast(search, finding, small);
    finding->remedy.conf_part = is_planned;
    finding->remedy.advice = arena_printf(
        arena,
        !finding->remedy.conf
            ? "Give the %s side a broadcast hint, and drop any merge hint: the planner misjudges "
              "its size, so the threshold does not help."
        : is_planned ? "Raise the threshold, or give the %s side a broadcast hint."
                     : "Give the %s side a broadcast hint. A higher threshold may only act once "
                       "both sides are shuffled, and then saves less.",
        side_name);
}

const Detector missed_broadcast_detector = {.kind = FINDING_MISSED_BROADCAST,
                                            .find_node = missed_broadcast,
                                            .fix_stage = fix_broadcast,
                                            .describe = describe_broadcast};

static const PlanNode *largest_shuffled_join(const CauseSearch *search, const Stage *stage) {
    const PlanNode *largest = NULL;
    FOR_STAGE_NODES (node, search, stage) {
        if (node->kind == NODE_SHUFFLED_JOIN && node->inputs[1] &&
            (!largest || input_rows(node) > input_rows(largest)))
            largest = node;
    }
    return largest;
}

static bool reads_mostly_shuffles(const CauseSearch *search, const Stage *stage) {
    return stage_is_tunable(search->run, stage) && stage->shuffle_read_bytes > stage->input_bytes;
}

static const Task *largest_task(const CauseSearch *search, const Stage *stage) {
    const Task *largest = search_task(search, stage->tasks.first);
    FOR_STAGE_TASKS (at, stage) {
        const Task *task = search_task(search, at);
        largest = task->read_bytes > largest->read_bytes ? task : largest;
    }
    return largest;
}

/* A partition is split between the tasks that wrote it, on a side that the join's type allows. That
 * side must have enough rows to be the hot one. */
static bool can_split(const CauseSearch *search, const PlanNode *join, const Task *hot) {
    for (int side = 0; side < 2 && side_shuffle(join, 0) && side_shuffle(join, 1); side++) {
        const PlanNode *shuffle = side_shuffle(join, side);
        const Stage *writer = stage_writer(search, search->worst_stage, shuffle);
        if (join->may_split[side] && shuffle->sizing == SIZED_BY_SETTING &&
            !(shuffle->rows < hot->read_records / 2) && (!writer || writer->tasks.count > 1))
            return true;
    }
    return false;
}

/* True if a later node of the stage counts on each key being in one partition. */
static bool needs_whole_keys(const PlanNode *join) {
    for (const PlanNode *node = join->consumer; node && !node_ends_stage(node);
         node = node->consumer) {
        bool is_partial = node->consumer && node->consumer->kind == NODE_SHUFFLE;
        if (node->kind == NODE_SHUFFLED_JOIN || node->kind == NODE_WINDOW ||
            (node->kind == NODE_AGGREGATE && !is_partial))
            return true;
    }
    return false;
}

/* The engine splits a partition that is over both the threshold and a multiple of the median, into
 * pieces of the target size. The hot side has at least half of the hot task's bytes. */
static void advise_splitting(CauseSearch *search, Finding *finding, const PlanNode *join,
                             const Task *hot) {
    const Stage *stage = search->worst_stage;
    double rest_bytes = MAX((double)stage->shuffle_read_bytes - hot->read_bytes, 1);
    double piece_bytes =
        CLAMP(rest_bytes / stage->tasks.count,
              hot->read_bytes / (double)stage_slots(search->run, stage), hot->read_bytes / 4);
    double ratio = hot->read_bytes / (rest_bytes / MAX(side_shuffle(join, 0)->partitions, 1));
    advise_at_least(search, finding, SETTING_SPLIT_SKEW, true);
    advise_at_most(search, finding, SETTING_SKEW_BYTES, round_size_down(hot->read_bytes / 3));
    advise_at_most(search, finding, SETTING_SKEW_FACTOR, MAX(floor(ratio / 2), 2));
    advise_at_most(search, finding, SETTING_PARTITION_TARGET_BYTES, round_size_down(piece_bytes));
    if (needs_whole_keys(join))
        advise_at_least(search, finding, SETTING_FORCE_SPLIT_SKEW, true);
}

static void describe_skewed_join(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const Stage *stage = search->worst_stage;
    const PlanNode *join = finding->node;
    const Task *hot = largest_task(search, stage);
    skew_detector.describe(search, finding);
    const char *name = search_node_text(search, join);
    finding->subject = arena_printf(arena, "the skewed join %s", name);
    finding->evidence = arena_printf(arena, "%s is skewed. %s", name, finding->evidence);
    bool is_stuck =
        join->keeps_skew || (needs_whole_keys(join) &&
                             stage_setting(search, stage, SETTING_FORCE_SPLIT_SKEW)->is_lacking);
    int side = small_side(search, join);
    const char *first = "No setting will split this join's hot partition.";
    if (!is_stuck && can_split(search, join, hot) && advise_adaptive(search, finding)) {
        advise_splitting(search, finding, join, hot);
        finding->remedy.conf_part = 1;
        first = finding->remedy.conf ? "Let adaptive execution split the hot partition." : first;
    } else if (side >= 0) {
        advise_broadcast(search, finding, side_shuffle(join, side));
    }
    finding->remedy.advice = arena_printf(
        arena, "%s %s", first,
        side < 0 ? "In the query, filter out null or default keys, or salt the hot ones."
        : side   ? "Broadcasting the small right side would end the skew too."
                 : "Broadcasting the small left side would end the skew too.");
}

const Detector skewed_join_detector = {.refines = &skew_detector,
                                       .find_node = largest_shuffled_join,
                                       .applies = reads_mostly_shuffles,
                                       .describe = describe_skewed_join};

/* One pair of rows is compared in about this time, at best. */
#define PAIR_NS 2
#define MANY_PAIRS 1e7
#define MIN_CROSSED_ROWS 100

/* A product reads each side once for each partition of the other, so only its output counts. */
static double compared_pairs(const PlanNode *join) {
    if (!join->has_no_keys || !join->inputs[1])
        return 0;
    double left = join->inputs[0]->rows, right = join->inputs[1]->rows;
    bool has_copy =
        join->inputs[0]->kind == NODE_BROADCAST || join->inputs[1]->kind == NODE_BROADCAST;
    return !(fmin(left, right) >= MIN_CROSSED_ROWS) ? 0 : has_copy ? left * right : join->rows;
}

static const PlanNode *cross_join(const CauseSearch *search, const Stage *stage) {
    FOR_STAGE_NODES (node, search, stage) {
        double pairs = compared_pairs(node);
        if (pairs >= MANY_PAIRS && pairs * PAIR_NS / 1e9 >= stage_own_s(search, stage) / 100)
            return node;
    }
    return NULL;
}

/* Of the joins that put out far more than they take in, the one that adds most rows. It must also
 * be about the widest point of its stage. */
static const PlanNode *multiplying_join(const CauseSearch *search, const Stage *stage) {
    const PlanNode *worst = NULL;
    double max_rows = 0;
    FOR_STAGE_NODES (node, search, stage) {
        max_rows = fmax(max_rows, node->rows);
        if (node_is_join(node) && compared_pairs(node) < MANY_PAIRS &&
            node->rows >= MIN_MULTIPLIED_ROWS && node->rows >= MIN_MULTIPLIER * input_rows(node) &&
            (!worst || node->rows - input_rows(node) > worst->rows - input_rows(worst)))
            worst = node;
    }
    return worst && worst->rows >= max_rows / 2 ? worst : NULL;
}

static void describe_multiplying(CauseSearch *search, Finding *finding) {
    Arena *arena = search->arena;
    const PlanNode *join = finding->node;
    const PlanNode *last = join;
    while (last->consumer && !node_ends_stage(last))
        last = last->consumer;
    const char *name = search_node_text(search, join);
    const char *left =
        last->rows < join->rows / 2
            ? arena_printf(arena, " The stage then keeps only %s.", count_text(last->rows).text)
            : "";
    finding->subject = arena_printf(arena, "the rows multiplied by %s", name);
    finding->evidence = arena_printf(
        arena, "%s multiplies rows: it made %s out of %s and %s.%s%s %s", name,
        count_text(join->rows).text, count_text(join->inputs[0]->rows).text,
        count_text(join->inputs[1]->rows).text, left, search_others_text(search),
        search_withhold_gain(search, finding, "how many of those rows the query needs"));
    finding->remedy.advice =
        "No setting helps. Look for a missing join key or duplicate keys; filter or "
        "aggregate before the join, or do the selective joins first.";
}

const Detector multiplying_join_detector = {.kind = FINDING_MULTIPLYING_JOIN,
                                            .find_node = multiplying_join,
                                            .fix_stage = search_drop_work,
                                            .describe = describe_multiplying};

static void describe_cross_join(CauseSearch *search, Finding *finding) {
    const PlanNode *join = finding->node;
    const char *name = search_node_text(search, join);
    finding->subject = arena_printf(search->arena, "the join without a key, %s", name);
    finding->evidence = arena_printf(
        search->arena, "%s has no key, so it went through up to %s pairs of rows and kept %s.%s %s",
        name, count_text(compared_pairs(join)).text, count_text(fmax(join->rows, 0)).text,
        search_others_text(search),
        search_withhold_gain(search, finding, "how many pairs a key would leave"));
    finding->remedy.advice =
        "No setting helps. Add an equality to its condition; for a range, also "
        "join on a bucket of it, such as the day.";
}

const Detector cross_join_detector = {.kind = FINDING_CROSS_JOIN,
                                      .find_node = cross_join,
                                      .fix_stage = search_drop_work,
                                      .describe = describe_cross_join};

/* Each executor holds it whole, and the driver several times over while it builds it. */
static const PlanNode *large_broadcast(const CauseSearch *search, const Stage *stage) {
    const Setting *of = search->run->settings.of;
    double heap = fmin(of[SETTING_DRIVER_HEAP].value, of[task_heap_setting(search->run)].value);
    const PlanNode *node = stage_node(search, stage, NODE_BROADCAST);
    /* A table of any size takes a whole page of memory, of up to this size. */
    return node && node->bytes > 0x1p26 + 0x1p23 &&
                   node->bytes > (search->run->platform ? 0x1p30 : fmin(0x1p30, heap / 5))
               ? node
               : NULL;
}

static bool broadcasts_much(CauseSearch *search) {
    double most = 0;
    FOR_STAGES (stage, search->run) {
        const PlanNode *node = large_broadcast(search, stage);
        if (node && node->bytes > most) {
            most = node->bytes;
            search->worst_stage = stage;
        }
    }
    return most > 0;
}

static void describe_large_broadcast(CauseSearch *search, Finding *finding) {
    const PlanNode *node = finding->node = stage_node(search, search->worst_stage, NODE_BROADCAST);
    const char *name = search_node_text(search, node);
    finding->subject = arena_printf(search->arena, "the large table of %s", name);
    finding->evidence =
        arena_printf(search->arena,
                     "%s sent a table of %s to every executor, and the driver took %s to build and "
                     "send it. If it "
                     "grows, the driver or an executor will run out of memory.",
                     name, bytes_text(node->bytes).text, seconds_text(fmax(node->seconds, 0)).text);
    finding->gain.amount =
        fmin(fmax(node->seconds, 0) / explanation_duration_s(search->explanation), 1);
    advise_as_is(search, finding, SETTING_BROADCAST_BYTES);
    finding->remedy.advice =
        "Drop its broadcast hint or give the join a merge hint, or select fewer of "
        "its columns and rows first.";
}

const Detector large_broadcast_detector = {.kind = FINDING_LARGE_BROADCAST,
                                           .observe = broadcasts_much,
                                           .describe = describe_large_broadcast};
