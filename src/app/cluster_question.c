#include "app/cluster_question.h"

static bool has_what_if(const ClusterOptions *asked) {
    return asked->sources.count || asked->additions.count || asked->losses.count ||
           asked->counts.count || asked->link_bytes_per_s > 0 || asked->load > 0 ||
           asked->scheduler || asked->survival || asked->slowdown.has_fraction ||
           asked->slowdown.has_seconds;
}

bool asks_about_cluster(const Options *options) {
    return options->cluster.path || options->cluster.recorded_path ||
           has_what_if(&options->cluster);
}

/* To size one run by itself is to choose its executors. */
Uses cluster_methods(const Job *job, const Options *options) {
    bool is_lone_run = job->run && !has_what_if(&options->cluster);
    return EXPLAIN_SHARED | PREDICT_SHARED | (is_lone_run ? SIZE_RUN : SIZE_SHARED);
}
