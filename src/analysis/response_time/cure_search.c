#include "analysis/response_time/cure_search.h"

#include "base/sort.h"

static const double min_gain_part = 0.03;

double trial_gain_s(FlowTrials *trials, const Scenario *scenario) {
    double time_s = 0;
    trials->has_failed =
        trials->has_failed || !batch_time_s(scenario, trials->method, &time_s, trials->error);
    return trials->has_failed ? 0 : trials->path->forecast.time_s * (1 - time_s / trials->time_s);
}

bool trial_is_worth_it(const FlowTrials *trials, double gain_s) {
    return gain_s >= min_gain_part * trials->path->forecast.time_s;
}

void trial_report(FlowTrials *trials, Finding finding, double gain_s) {
    finding.gain = (Gain){gain_s, GAIN_SECONDS};
    if (trial_is_worth_it(trials, gain_s))
        findings_add(trials->arena, trials->findings, finding);
}

IdArray trial_candidates(FlowTrials *trials, double (*weight)(const FlowTrials *, uint32_t op)) {
    ARRAY(Keyed) weighed = {0};
    for (uint32_t op = 0; op < trials->flow.operators.count; op++)
        if (weight(trials, op) > 0)
            ARRAY_PUSH(&trials->scratch, weighed,
                       (Keyed){-(int64_t)fmin(weight(trials, op) * 1e6, 1e18), op});
    IdArray heaviest = {0};
    if (sort_keyed(&trials->scratch, weighed.items, weighed.count))
        for (size_t i = 0; i < MIN(weighed.count, MAX_STEPS_TRIED); i++)
            ARRAY_PUSH(&trials->scratch, heaviest, weighed.items[i].id);
    return heaviest;
}
