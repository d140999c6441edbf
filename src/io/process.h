/* Running other programs. */
#pragma once

#include "base/arena.h"
#include "io/stream.h"

#include <sys/types.h>

typedef struct {
    int input, output;  /* descriptors; an input of -1 is empty */
    FILE *errors;       /* NULL: our standard error */
    bool has_own_group; /* which Ctrl-C does not reach */
} ProcessSetup;

/* `arguments` ends with NULL, and starts with a program on the PATH. Returns 0 or an errno value.
 */
int process_start(const char *const *arguments, ProcessSetup setup, pid_t *child);
/* One that a child has only if it is given an end. Fails with errno set. */
bool process_pipe(int ends[2]);

/* Runs a command with /bin/sh, reading `input` from its start. What it prints goes to standard
 * error. True if it ends with status 0. It has a process group of its own, so that Ctrl-C does not
 * cut a redeployment in half; that group is killed when the time is up. */
bool shell_command_run(const char *command, FILE *input, double timeout_s, Error *error);
/* The same for a program on the PATH, with no shell and no input. `output` may be NULL. */
bool process_run(const char *const *arguments, FILE *output, double timeout_s, Error *error);
bool process_is_installed(const char *program);

/* A program's output, as an input, which its name must outlive.
 * If the program fails, reading does, with the end of what it wrote to standard error.
 * Closing ends a program that still runs. Errors give a cause but no name. */
bool process_open(const char *const *arguments, Input *input, Error *error);

/* The whole output, NUL-terminated. If the program ends with status 1, that is what it gave until
 * then, and `errors`, unless NULL, gets all of its standard error. */
bool process_read_all(Arena *arena, const char *const *arguments, Slice *output, char **errors,
                      Error *error);
