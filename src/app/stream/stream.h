/* What the commands for streaming jobs share. */
#pragma once

#include "analysis/scaling/meter.h"
#include "app/options.h"

/* The job's samples. One that runs is first watched for `span_s`, or briefly if that is 0. */
Samples *stream_samples(Arena *arena, const Job *job, const Options *options, double span_s,
                        bool for_blame, Error *error);

/* As Engine.adopt_settings, with the remark as a warning. */
void stream_adopt_settings(Arena *arena, const Samples *samples, bool is_autoscaling,
                           ScalingOptions *options, Warnings *warnings);
