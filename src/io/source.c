#include "io/text.h"

Source *source_open(const char *location, weir_progress *progress, void *progress_context,
                    Error *error) {
    (void)progress, (void)progress_context;
    error_set(error, "%s: cannot be opened", location);
    return NULL;
}
void source_close(Source *source) {
    (void)source;
}
const char *source_name(const Source *source) {
    (void)source;
    return "";
}
size_t source_part_count(const Source *source) {
    (void)source;
    return 0;
}
bool source_part_head(Source *source, size_t part, Slice *head, Error *error) {
    (void)source, (void)part, (void)head, (void)error;
    return false;
}
bool text_decode(Arena *arena, Slice bytes, Slice *text, Error *error) {
    (void)arena, (void)error;
    *text = bytes;
    return true;
}
