/* Temporary files, and seeded damage to good input. */
#pragma once

#include "support/testing.h"

typedef struct {
    char path[32];
} TemporaryFile;

/* The caller unlinks it. */
TemporaryFile temporary_file(Slice content);
Slice file_content(Arena *arena, const char *path);

/* Calls `check` on `content` cut to every length, then on `flips` copies with up to three bytes
 * changed. */
void damage_each_way(Slice content, size_t flips,
                     void (*check)(Slice damaged, bool is_only_cut, void *context), void *context);
/* The damaged content is either read, or refused in one line that names its file. */
void assert_survives_damage(Slice content, size_t flips);
/* `message` is the whole error after the file's name. */
void assert_refused(const char *content, const char *message);
/* Some warning of the job holds the text. */
void assert_warns(const Job *job, const char *text);
