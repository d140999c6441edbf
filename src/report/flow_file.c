#include "report/flow_file.h"

bool flow_file_write(FILE *file, const Flow *flow, Error *error) {
    (void)file, (void)flow;
    return error_set(error, "flow files cannot be written");
}
