#include "predict/deadline.h"

#include "predict/batch.h"
#include "predict/copies.h"
#include "predict/loads.h"

/* 0 if no number is enough. */
static bool cores_for(Scenario scenario, double deadline_s, uint32_t *cores, Error *error) {
    double time_s = 0;
    if (!batch_fewest_cores(scenario, BY_SIMULATION, deadline_s, &scenario.cores, error) ||
        !batch_time_s(&scenario, BY_SIMULATION, &time_s, error))
        return false;
    *cores = time_s <= deadline_s ? scenario.cores : 0;
    return true;
}

bool size_for_deadline(Scenario scenario, Flow *flow, uint32_t most_copies, double deadline_s,
                       DeadlineSize *size, Error *error) {
    *size = (DeadlineSize){0};
    if (!copies_for_deadline(&scenario, flow, most_copies, deadline_s, error) ||
        !cores_for(scenario, deadline_s, &size->cores, error))
        return false;
    if (size->cores)
        return cores_for(scenario_at_worst(&scenario), deadline_s, &size->safe_cores, error);
    Knee knee = {0};
    bool found = knee_of_batch(&scenario, &knee, error);
    size->cores = knee.cores;
    return found;
}
