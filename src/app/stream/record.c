#include "analysis/scaling/meter.h"
#include "app/answer.h"
#include "app/stream/autoscale.h"
#include "engines/live.h"
#include "formats/recording_writer.h"
#include "io/output_file.h"
#include "report/stream/entries.h"
#include "service/watch.h"

#include <errno.h>
#include <unistd.h>

/* Of each window: the time over which stacks are sampled, and for which that may stop the job. */
static const double SAMPLED_PART = 0.1, PAUSED_PART = 0.02, LONGEST_SAMPLING_S = 4;

typedef struct {
    Recorded recorded;
    int descriptor;
    const Collector *collector;
    const char *url;
    const Options *options;
    RateMeter meter;
    double sample_from_s; /* by when the last pauses are paid for */
    uint32_t run;
    size_t vertices; /* of the last snapshot */
} Recorder;

/* The file is made only once the cluster has answered, which may be long after it was first
 * checked. */
static bool write_snapshot(Recorder *recorder, const Snapshot *snapshot, Arena *scratch,
                           Error *error) {
    bool is_sequel =
        snapshot->run == recorder->run && snapshot->topology.vertices.count == recorder->vertices;
    recorder->run = snapshot->run;
    recorder->vertices = snapshot->topology.vertices.count;
    Recorded *recorded = &recorder->recorded;
    recorded->last_s = snapshot->time_s;
    if (recorded->snapshots++)
        return output_file_append(recorder->descriptor, recorded->path,
                                  is_sequel ? recording_write_sequel : recording_write_snapshot,
                                  snapshot, error);
    recorded->first_s = snapshot->time_s;
    if (!output_file_check_new(recorded->path, error))
        return false;
    RecordingBeginning beginning = {snapshot,
                                    watch_settings(recorder->collector, recorder->url,
                                                   &recorder->options->read, snapshot, scratch)};
    recorder->descriptor =
        output_file_begin(recorded->path, recording_write_beginning, &beginning, error);
    return recorder->descriptor >= 0;
}

static bool record_snapshot(void *context, const Snapshot *taken, Error *error) {
    Recorder *recorder = context;
    Arena scratch = {0};
    Snapshot snapshot = *taken;
    Window window;
    if (meter_add(&recorder->meter, &snapshot, &scratch, &window) == METER_READY &&
        snapshot.time_s >= recorder->sample_from_s) {
        double span_s = MIN(SAMPLED_PART * window.span_s, LONGEST_SAMPLING_S);
        StackRequest request = {&window, .span_s = span_s,
                                .pause_s = span_s * PAUSED_PART / SAMPLED_PART,
                                .stop = &recorder->options->stop};
        double paused_s = watch_stacks(recorder->collector, recorder->url, &recorder->options->read,
                                       request, true, &scratch, &snapshot);
        recorder->sample_from_s =
            MAX(recorder->sample_from_s, snapshot.time_s - window.span_s) + paused_s / PAUSED_PART;
    }
    bool written = scratch.exhausted ? error_no_memory(error)
                                     : write_snapshot(recorder, &snapshot, &scratch, error);
    arena_free(&scratch);
    return written;
}

static bool record(const char *url, const Options *options, Recorder *recorder, Error *error) {
    double interval_s = positive_or(options->scaling.interval_s, DEFAULT_INTERVAL_S);
    Pace pace = pace_start(&system_clock, interval_s, options->stream.duration_s, &options->stop);
    if (!output_file_check_new(recorder->recorded.path, error))
        return false;
    const Engine *engine = engine_meant_at(url, &options->read);
    if (!engine)
        return error_usage(error, "--format: weir records no %s", options->read.format);
    recorder->collector = engine->collector;
    recorder->meter = (RateMeter){.interval_s = interval_s, .is_prompt = true};
    bool recorded = watch_until_stopped(engine->collector, url, &options->read, pace,
                                        record_snapshot, recorder, error);
    meter_free(&recorder->meter);
    if (recorder->descriptor >= 0 && close(recorder->descriptor) != 0 && recorded)
        return error_system(error, recorder->recorded.path, errno);
    return recorded;
}

bool record_job(const char *url, const char *path, const Options *options, weir_output output,
                FILE *file, Error *error) {
    Recorder recorder = {.recorded.path = path, .descriptor = -1, .url = url, .options = options};
    Answer answer = {.content = &recorder.recorded,
                     .write_text = recorded_write_text,
                     .write_json = recorded_write_json};
    return record(url, options, &recorder, error) &&
           (!file || answer_write(&answer, output, file, error));
}
