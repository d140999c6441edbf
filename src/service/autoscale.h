/* The control loop on a live Flink cluster. */
#pragma once

#include "engine/flink.h"
#include "service/pace.h"
#include "service/pilot.h"

typedef struct {
    Cockpit cockpit;
    bool applies;
    const char *command; /* that rescales; NULL: in place */
    /* Writes the command's input. `url` is the cluster's, without secrets. */
    void (*write_order)(FILE *file, const Entry *entry, const char *url);
    Permissions permissions;
    uint32_t most_steps; /* it ends when so many have taken effect; 0: no end */
    double duration_s;   /* 0: no end */
    StopFlag *stop;
} Autoscaler;

/* Watches the job that the URL names until it ends, or else all that the options pick. The cluster
 * must answer at the start; later, whatever it does is waited out. */
bool autoscale_live(const Autoscaler *autoscaler, const char *url, const ReadOptions *options,
                    Error *error);
