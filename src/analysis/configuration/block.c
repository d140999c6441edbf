/* A configuration as settings to paste, with the reason for each. */
#include "analysis/configuration/configuration.h"

#include "base/units.h"

typedef struct {
    Arena *arena;
    const Run *run;
    Remedy lines; /* of which a later one for the same setting is dropped */
} Block;

static void add(Block *block, SettingId id, double value, const char *reason) {
    remedy_list(block->arena, block->run, &block->lines, id, value, reason);
}

static void add_all(Block *block, const Remedy *remedy, const char *reason) {
    for (size_t i = 0; i < remedy->settings.count; i++)
        if (ARRAY_PUSH(block->arena, block->lines.settings, remedy->settings.items[i]) && reason)
            ARRAY_LAST(block->lines.settings).reason = reason;
}

static const char *size_reason(const Block *block, bool has_deadline, const Configuration *choice) {
    uint32_t own = block->run->peak_cores, cores = choice->forecast.cores;
    return has_deadline ? choice->meets_target ? "the cheapest size that is in time"
                                               : "more would hardly help"
           : cores < own
               ? arena_printf(block->arena, "%u cores are no slower than the run's %u", cores, own)
               : "fewer would be slower, or no cheaper";
}

static void add_executors(Block *block, bool has_deadline, const Configuration *choice) {
    const Run *run = block->run;
    const Setting *of = run->settings.of;
    const char *reason = size_reason(block, has_deadline, choice);
    bool is_dynamic = run->has_dynamic_allocation || choice->allocation.conf;
    /* A limit that saves nothing would only hold back a run on more data. */
    bool keeps_limit = run->has_dynamic_allocation && !has_deadline &&
                       choice->forecast.cores == run->peak_cores &&
                       choice->executor_cores == run_executor_cores(run);
    double executors = keeps_limit ? NAN : (double)choice->executors,
           total = executors * choice->executor_cores;
    for (size_t i = 0; i < run->profiles.count; i++)
        if (run->profiles.items[i].owner == i && i != run->main_profile)
            total += executors * run->profiles.items[i].executor_cores;
    /* Any other profile has its executors' cores in the application's code. */
    if (!run->main_profile || (of[SETTING_EXECUTORS].is_lacking && !is_dynamic))
        add(block, SETTING_EXECUTOR_CORES, choice->executor_cores,
            choice->executor_cores == run_executor_cores(run)
                ? "a size that the hosts are known to hold"
            : choice->executors == 1 ? reason
                                     : "as asked for");
    add(block, is_dynamic ? SETTING_MAX_EXECUTORS : SETTING_EXECUTORS, executors, reason);
    if (!is_dynamic || of[SETTING_MAX_CORES].value < total)
        add(block, SETTING_MAX_CORES, total, reason);
    add_all(block, &choice->allocation, "gives idle executors back");
    if (!is_dynamic)
        return;
    /* The engine refuses to start if one of these is above the maximum. */
    static const SettingId floors[] = {SETTING_MIN_EXECUTORS, SETTING_FIRST_EXECUTORS,
                                       SETTING_EXECUTORS};
    for (size_t i = 0; i < COUNT_OF(floors); i++)
        if (of[floors[i]].value > executors)
            add(block, floors[i], executors, "it may not be above the maximum");
    if (!run->has_dynamic_allocation)
        add(block, SETTING_FIRST_EXECUTORS, executors, "the first job need not wait for them");
    add(block, SETTING_MIN_EXECUTORS, NAN, "another value would save little");
    add(block, SETTING_IDLE_TIMEOUT, NAN, "another value would save little");
}

static void add_partitions(Block *block) {
    const Run *run = block->run;
    double shuffled = 0, read = 0;
    for (const Task *task = run->tasks.items; task < run->tasks.items + run->tasks.count; task++) {
        if (stage_job(run, &run->stages.items[task->stage])->settings) {
            shuffled = MAX(shuffled, task->read_bytes - task->input_bytes);
            read = MAX(read, task->input_bytes);
        }
    }
    if (shuffled > 0)
        add(block, SETTING_SHUFFLE_PARTITIONS, NAN,
            arena_printf(block->arena, "no cure needs another; the largest partition has %s",
                         bytes_text(shuffled).text));
    if (read > 0)
        add(block, SETTING_SPLIT_BYTES, NAN,
            arena_printf(block->arena, "no cure needs another; the largest split has %s",
                         bytes_text(read).text));
}

/* The first line for a setting stands, but a cure gives the reason for the memory that it needs. */
static void add_line(Block *block, const Configuration *choice, SettingAdvice line, Remedy *whole) {
    for (size_t i = 0; i < whole->settings.count; i++)
        if (whole->settings.items[i].present->key == line.present->key)
            return;
    for (size_t i = 0; i < choice->cures.settings.count; i++)
        if (choice->cures.settings.items[i].present->key == line.present->key)
            line.reason = choice->cures.settings.items[i].reason;
    size_t listed = whole->settings.count;
    /* A log without its settings shows only defaults, which the run may not have had. */
    double value = line.proposed                  ? line.value
                   : block->run->properties.count ? line.present->value
                                                  : NAN;
    if (!isnan(value))
        remedy_propose(block->arena, block->run, whole, line.present, value);
    if (whole->settings.count > listed)
        ARRAY_LAST(whole->settings).reason = line.reason;
}

void configuration_list_settings(Arena *arena, const Run *run, bool has_deadline,
                                 Configuration *configuration) {
    Block block = {.arena = arena, .run = run};
    if (configuration->executors)
        add_executors(&block, has_deadline, configuration);
    if (run_executor_cores(run) && !run->main_profile)
        memory_propose(arena, run, &configuration->need, &block.lines);
    add_all(&block, &configuration->cures, NULL);
    if (block.lines.settings.count)
        add_partitions(&block);
    for (size_t i = 0; i < block.lines.settings.count; i++)
        add_line(&block, configuration, block.lines.settings.items[i], &configuration->block);
}
