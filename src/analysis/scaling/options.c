#include "analysis/scaling/options.h"

static const double DEFAULT_CATCH_UP_S = 600, DEFAULT_WARM_UP_S = 30, DEFAULT_RESTART_S = 60,
                    DEFAULT_SCALE_DOWN_DELAY_S = 600, DEFAULT_LAG_THRESHOLD_S = 30;

enum {
    DEFAULT_ACTIVATION = 2
};

bool scaling_goal(const ScalingOptions *options, Goal *goal, Error *error) {
    *goal = goal_at(positive_or(options->utilization, DEFAULT_UTILIZATION));
    if (options->least_utilization > 0)
        goal->least_utilization = options->least_utilization;
    if (options->most_utilization > 0)
        goal->most_utilization = options->most_utilization;
    if (goal->least_utilization >= goal->utilization || goal->most_utilization < goal->utilization)
        return error_usage(error, "--utilization, %g, must lie in the band from %g to %g",
                           goal->utilization, goal->least_utilization, goal->most_utilization);
    /* A stated rate and a utilization of 1 both ask for exactly that. A job of the right size
     * would not have had the backlog of a past peak. */
    bool is_exact = options->rates.count || goal->utilization == 1 || options->percentile > 0;
    goal->catch_up_s = time_or(options->catch_up, is_exact ? 0 : DEFAULT_CATCH_UP_S);
    goal->rates = options->rates;
    goal->least = options->least;
    goal->most = options->most;
    goal->excluded = options->excluded;
    goal->slots = options->slots;
    goal->alignment = options->alignment;
    goal->may_reorder = options->may_reorder;
    goal->ignored = options->ignored.interference;
    goal->trusts_busy_time = options->ignored.unobserved;
    return true;
}

bool scaling_rules(const ScalingOptions *options, Rules *rules, Error *error) {
    *rules = (Rules){
        .interval_s = positive_or(options->interval_s, DEFAULT_INTERVAL_S),
        .warm_up_s = time_or(options->warm_up, DEFAULT_WARM_UP_S),
        .activation = options->activation ? options->activation : DEFAULT_ACTIVATION,
        .scale_down_delay_s = time_or(options->scale_down_delay, DEFAULT_SCALE_DOWN_DELAY_S),
        .scale_down_limit = positive_or(options->scale_down_limit, 1),
        .lag_threshold_s = positive_or(options->lag_threshold_s, DEFAULT_LAG_THRESHOLD_S),
        .target_ratio = options->target_ratio,
        .quiet = options->quiet,
        .knows_restart = options->restart.is_given};
    if (!scaling_goal(options, &rules->goal, error))
        return false;
    rules->goal.restart_s = time_or(options->restart, DEFAULT_RESTART_S);
    return true;
}
