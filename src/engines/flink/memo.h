/* What a connection to Flink remembers from one request to the next. */
#pragma once

#include "engines/flink/rest.h"

typedef struct {
    double offset, moved_s;
} PartitionProgress;

typedef struct {
    WorkerMemory memory; /* as the cluster was last read */
    Names partitions;    /* of sources whose watermarks have lagged */
    ARRAY(PartitionProgress) progress;
} FlinkMemo;

/* NULL if memory runs out. */
static inline FlinkMemo *flink_memo(FlinkRest *rest) {
    return rest->memo ? rest->memo : (rest->memo = ARENA_NEW(&rest->arena, FlinkMemo, 1));
}
