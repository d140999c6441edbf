/* What `weir explain` prints for a streaming job of which there are only counters. */
#pragma once

#include "analysis/participation/explanation.h"
#include "analysis/scaling/bottleneck.h"
#include "io/json_writer.h"
#include "report/page.h"

typedef struct {
    const Explanation *explanation; /* the diagnoses in the terms of a trace's */
    Diagnosis whole;
    ARRAY(Diagnosis) windows;
    bool is_unmeasured; /* the job is down, so there are only findings */
} CoarseExplanation;

/* Each takes a CoarseExplanation. */
void coarse_write_text(Page *page, const void *content);
void coarse_write_json(JsonWriter *json, const void *content);

/* The paragraph that says how coarse it is. */
void coarse_write_caveat(Page *page, const Window *window);
/* One line for a window that has just closed. */
void coarse_write_line(Page *page, const Diagnosis *diagnosis);
