#include "analysis/learned/shapes.h"
#include "app/query/model.h"
#include "app/query/query_setup.h"
#include "base/pipeline.h"
#include "engines/flink/engine.h"
#include "engines/flink/vocabulary.h"
#include "formats/flow_file.h"
#include "report/query/model.h"
#include "service/collect.h"

#include <limits.h>
#include <unistd.h>

enum {
    USUAL_QUERIES = 300,
    USUAL_SLOTS = 32,
    MOST_LOCAL_TASK_MANAGERS = 16
};

static const double usual_length_s = 10, usual_warm_up_s = 20;

static bool read_shapes(Arena *arena, const char *list, IdArray *shapes, Error *error) {
    while (list) {
        Slice name = {list, strcspn(list, ",")};
        const char *known = "";
        uint32_t shape = 0;
        for (; shape_name(shape) && !slice_is(name, shape_name(shape)); shape++)
            known = arena_printf(arena, "%s%s%s", known, shape ? ", " : "", shape_name(shape));
        if (!shape_name(shape))
            return error_usage(error, "--shapes: \"%.*s\" is not one of %s", (int)name.length, list,
                               known);
        ARRAY_PUSH(arena, *shapes, shape);
        list = list[name.length] ? list + name.length + 1 : NULL;
    }
    return true;
}

static bool read_recipe(Arena *arena, const ModelOptions *options, Recipe *recipe, Error *error) {
    *recipe = (Recipe){.vocabulary = &flink_vocabulary,
                       .seed = options->seed,
                       .degrees = options->degrees,
                       .run_length_s = options->run_length_s > 0
                                           ? round(options->run_length_s * 1000) / 1000
                                           : usual_length_s};
    if (recipe->run_length_s < 0.5 || recipe->run_length_s > 3600)
        return error_usage(error, "--length: must be from 500ms to 1h");
    while (options->enumeration &&
           strcmp(options->enumeration, enumeration_names[recipe->enumeration]) != 0)
        if (++recipe->enumeration == ENUMERATION_COUNT)
            return error_usage(error, "--enumerate: \"%s\" is not rule, random or both",
                               options->enumeration);
    return read_shapes(arena, options->shapes, &recipe->shapes, error);
}

static const char *jar_beside_program(Arena *arena) {
    char path[PATH_MAX] = "";
    const char *slash =
        readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    int folder = slash ? (int)(slash + 1 - path) : 0;
    const char *built = arena_printf(arena, "%.*sweir-queries.jar", folder, path);
    const char *installed = arena_printf(arena, "%.*s../share/weir/weir-queries.jar", folder, path);
    return access(built, F_OK) != 0 && access(installed, F_OK) == 0 ? installed : built;
}

static bool read_cluster(Arena *arena, const Options *options, QueryCluster *cluster,
                         Error *error) {
    const ModelOptions *model = &options->model;
    cluster->url = options->cluster.path;
    cluster->program = model->jar_path ? model->jar_path : jar_beside_program(arena);
    cluster->cores = options->cores.count ? options->cores.items[0] : machine_cores();
    cluster->workers = MAX(model->task_managers, 1);
    cluster->slots = options->stream.worker_slots ? options->stream.worker_slots : USUAL_SLOTS;
    if (model->hardware_path &&
        !machines_file_read(arena, model->hardware_path, &cluster->hardware, error))
        return false;
    if (cluster->url &&
        (options->cores.count || model->task_managers || options->stream.worker_slots))
        return error_usage(error,
                           "--cores, --task-managers and --task-manager-slots are for a local "
                           "cluster, not with --cluster");
    if (options->cores.count > 1 || cluster->cores > machine_cores())
        return error_usage(error, "--cores: takes one number, of at most this machine's %u",
                           machine_cores());
    return cluster->workers <= MOST_LOCAL_TASK_MANAGERS ||
           error_usage(error, "--task-managers: a local cluster has at most %d",
                       MOST_LOCAL_TASK_MANAGERS);
}

static bool read_given(Answer *answer, Job *const *jobs, size_t count, const Options *options,
                       Campaign *campaign, Error *error) {
    const ModelOptions *model = &options->model;
    campaign->queries = count ? (uint32_t)count : model->queries ? model->queries : USUAL_QUERIES;
    if (!count)
        return (!options->parallelisms.count && !options->scaling.rates.count) ||
               error_usage(error,
                           "--rate and --parallelism are for queries that are given as files");
    if (model->queries || model->shapes || model->enumeration || model->degrees.count)
        return error_usage(
            error, "--queries, --shapes, --enumerate and --degrees are for generated queries");
    Flow *flows = ARENA_NEW(&answer->arena, Flow, count);
    if (!flows)
        return error_no_memory(error);
    campaign->given = flows;
    for (size_t i = 0; i < count; i++) {
        Query query;
        if (!query_flow_of_job(&answer->arena, jobs[i], options, &flows[i], error))
            return false;
        /* A plan lacks what it takes to write it in SQL again, so it runs as plain operators. */
        for (size_t op = 0; jobs[i]->plan && op < flows[i].operators.count; op++)
            flows[i].operators.items[op].logic.scales_with = NULL;
        flows[i].placement.count = 0;
        if (!query_of_flow(&answer->arena, &flows[i], &flink_vocabulary, &query, error) ||
            !campaign->runner->check(&query, error))
            return error_prefix(error, "%s", jobs[i]->source);
    }
    return true;
}

Answer *model_collect(Job *const *jobs, size_t job_count, const char *path, const Options *options,
                      Error *error) {
    Answer *answer = answer_new(NULL, error);
    if (!answer)
        return NULL;
    CampaignSummary *summary = ANSWER_CONTENT(answer, CampaignSummary, campaign);
    Campaign campaign = {.path = arena_copy(&answer->arena, slice_of(path)),
                         .runner = flink_engine.query_runner,
                         .cluster = {.options = &options->read, .stop = &options->stop},
                         .clock = &system_clock,
                         .repeats = MAX(options->model.repeats, 1),
                         .warm_up_s = time_or(options->scaling.warm_up, usual_warm_up_s),
                         .duration_s = options->stream.duration_s};
    bool collected = summary &&
                     read_recipe(&answer->arena, &options->model, &campaign.recipe, error) &&
                     read_cluster(&answer->arena, options, &campaign.cluster, error) &&
                     read_given(answer, jobs, job_count, options, &campaign, error) &&
                     collect_runs(&answer->arena, &campaign, summary, &answer->warnings, error);
    return answer_finish(answer, collected, error);
}
