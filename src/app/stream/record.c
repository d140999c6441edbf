#include "app/answer.h"
#include "app/stream/autoscale.h"
#include "engines/live.h"
#include "formats/recording_writer.h"
#include "io/output_file.h"
#include "report/stream/entries.h"
#include "service/watch.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    Recorded recorded;
    int descriptor;
} Recorder;

/* The file is made only once the cluster has answered, which may be long after it was first
 * checked. */
static bool record_snapshot(void *context, const Snapshot *snapshot, Error *error) {
    Recorder *recorder = context;
    Recorded *recorded = &recorder->recorded;
    recorded->last_s = snapshot->time_s;
    if (recorded->snapshots++)
        return output_file_append(recorder->descriptor, recorded->path, recording_write_snapshot,
                                  snapshot, error);
    recorded->first_s = snapshot->time_s;
    if (!output_file_check_new(recorded->path, error))
        return false;
    recorder->descriptor =
        output_file_begin(recorded->path, recording_write_beginning, snapshot, error);
    return recorder->descriptor >= 0;
}

static bool record(const char *url, const Options *options, Recorder *recorder, Error *error) {
    Pace pace =
        pace_start(&system_clock, positive_or(options->scaling.interval_s, DEFAULT_INTERVAL_S),
                   options->stream.duration_s, &options->stop);
    if (!output_file_check_new(recorder->recorded.path, error))
        return false;
    const Engine *engine = engine_meant_at(url, &options->read);
    if (!engine)
        return error_usage(error, "--format: weir records no %s", options->read.format);
    bool recorded = watch_until_stopped(engine->collector, url, &options->read, pace,
                                        record_snapshot, recorder, error);
    if (recorder->descriptor >= 0 && close(recorder->descriptor) != 0 && recorded)
        return error_system(error, recorder->recorded.path, errno);
    return recorded;
}

bool record_job(const char *url, const char *path, const Options *options, weir_output output,
                FILE *file, Error *error) {
    Recorder recorder = {.recorded.path = path, .descriptor = -1};
    Answer answer = {.content = &recorder.recorded,
                     .write_text = recorded_write_text,
                     .write_json = recorded_write_json};
    return record(url, options, &recorder, error) &&
           (!file || answer_write(&answer, output, file, error));
}
