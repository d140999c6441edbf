/* The content is a URL, and what it names is the stand-in. With the section
 *
 *   @@jar    the lines that follow are a query, which is run there as the query job
 */
#include "app/options.h"
#include "engines/flink/engine.h"
#include "engines/flink/vocabulary.h"
#include "io/bucket.h"
#include "targets/questions.h"
#include "targets/targets.h"

static bool run_query(Trial *trial, const char *url, Slice flow_file) {
    Arena *arena = &trial->arena;
    Error *error = &trial->error;
    const char *path = trial_file(trial, "query", flow_file);
    weir_job *job = weir_job_open(path, NULL, error);
    const QueryRunner *runner = flink_engine.query_runner;
    QueryCluster cluster = {path, url, .options = &(ReadOptions){0}, .stop = &trial->options->stop};
    void *session = NULL;
    Query query;
    uint32_t placement[64];
    if (job && !job->flow)
        error_set(error, "is no flow");
    if (job && job->flow) {
        job->flow->machines = (FlowMachines){0};
        session = runner->open(arena, &cluster, &job->flow->machines, error);
    }
    bool ran =
        session && query_of_flow(arena, job->flow, &flink_vocabulary, &query, error) &&
        runner->check(&query, error) &&
        (query_slots(&query) <= COUNT_OF(placement) || error_set(error, "needs too many slots")) &&
        runner->run(session, &query, &(QueryRun){.length_s = 1}, placement, error) == QUERY_RAN;
    if (session)
        runner->close(session);
    weir_job_free(job);
    return checked(trial, ran);
}

bool try_server(Trial *trial) {
    const char *url = arena_copy(&trial->arena, trial->content);
    if (!http_is_url(url) && !bucket_is_location(url))
        return error_set(&trial->error, "is no URL");
    const Section *jar = trial_section(trial, "jar", NULL);
    return jar ? run_query(trial, url, jar->body) : read_and_ask(trial, url);
}
