#include "engines/spark/causes/tuning.h"

#include <math.h>

/* No setting needs more, and a damaged count must not print as hundreds of digits. */
#define LARGEST_SIZE 0x1p50

const PlanNode *stage_node(const CauseSearch *search, const Stage *stage, NodeKind kind) {
    FOR_STAGE_NODES (node, search, stage) {
        if (node->kind == kind)
            return node;
    }
    return NULL;
}

const PlanNode *stage_input_shuffle(const CauseSearch *search, const Stage *stage) {
    const PlanNode *largest = NULL;
    for (uint32_t i = 0; i < stage->parent_count; i++) {
        const PlanNode *shuffle =
            stage_node(search, stage_after(search->run, stage, i), NODE_SHUFFLE);
        if (shuffle && (!largest || shuffle->bytes > largest->bytes))
            largest = shuffle;
    }
    return largest;
}

const Stage *stage_writer(const CauseSearch *search, const Stage *stage, const PlanNode *shuffle) {
    for (uint32_t i = 0; i < stage->parent_count; i++) {
        FOR_STAGE_NODES (node, search, stage_after(search->run, stage, i)) {
            if (node == shuffle)
                return stage_after(search->run, stage, i);
        }
    }
    return NULL;
}

double stage_own_s(const CauseSearch *search, const Stage *stage) {
    double own_s = 0;
    FOR_STAGE_TASKS (at, stage) {
        own_s += seconds_of(task_own_ns(search_task(search, at)));
    }
    return own_s;
}

const Setting *stage_setting(const CauseSearch *search, const Stage *stage, SettingId id) {
    return &stage_settings(search->run, stage)->of[id];
}

const char *search_node_text(const CauseSearch *search, const PlanNode *node) {
    const Stage *stage = search->worst_stage;
    const RunJob *job = stage_job(search->run, stage);
    const char *query =
        job->settings ? arena_printf(search->arena, " of query %lld", (long long)job->plan_id) : "";
    return arena_printf(search->arena, "%s in stage %lld%s", node->text,
                        (long long)search->run->operators.items[stage->op].id, query);
}

static void advise(CauseSearch *search, Finding *finding, const Setting *setting, double value) {
    remedy_propose(search->arena, search->run, &finding->remedy, setting, value);
}

void advise_as_is(CauseSearch *search, Finding *finding, SettingId id) {
    advise(search, finding, stage_setting(search, search->worst_stage, id), NAN);
}

void advise_at_least(CauseSearch *search, Finding *finding, SettingId id, double value) {
    const Setting *setting = stage_setting(search, search->worst_stage, id);
    advise(search, finding, setting, setting->value >= value ? NAN : MIN(LARGEST_SIZE, value));
}

void advise_at_most(CauseSearch *search, Finding *finding, SettingId id, double value) {
    const Setting *setting = stage_setting(search, search->worst_stage, id);
    advise(search, finding, setting, setting->value <= value ? NAN : value);
}

bool advise_adaptive(CauseSearch *search, Finding *finding) {
    const Setting *setting = stage_setting(search, search->worst_stage, SETTING_ADAPTIVE);
    if (stage_job(search->run, search->worst_stage)->is_adaptive)
        return true;
    if (setting->is_lacking || setting->value > 0)
        return false;
    advise(search, finding, setting, true);
    return true;
}

double round_size_down(double bytes) {
    return exp2(floor(log2(fmin(fmax(bytes, 1024), LARGEST_SIZE))));
}

double round_size_up(double bytes) {
    return exp2(ceil(log2(fmin(fmax(bytes, 1024), LARGEST_SIZE))));
}
