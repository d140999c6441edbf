#include "io/process.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/units.h"
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum {
    QUOTED_ERROR_BYTES = 600
};

typedef struct {
    const char *program;
    pid_t id; /* 0 once it has ended */
    int output;
    int status;   /* as waitpid gives it */
    FILE *errors; /* a file, as a pipe would have to be drained; NULL: our standard error */
} Process;

bool process_pipe(int ends[2]) {
    return pipe(ends) == 0 && fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 &&
           fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

static int redirect(posix_spawn_file_actions_t *files, ProcessSetup setup) {
    int failure = posix_spawn_file_actions_adddup2(files, setup.output, STDOUT_FILENO);
    if (!failure && setup.errors)
        failure = posix_spawn_file_actions_adddup2(files, fileno(setup.errors), STDERR_FILENO);
    if (failure)
        return failure;
    return setup.input >= 0
               ? posix_spawn_file_actions_adddup2(files, setup.input, STDIN_FILENO)
               : posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

int process_start(const char *const *arguments, ProcessSetup setup, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    int failure = posix_spawn_file_actions_init(&files);
    if (failure)
        return failure;
    if (!(failure = posix_spawnattr_init(&attributes))) {
        posix_spawnattr_setflags(&attributes, setup.has_own_group ? POSIX_SPAWN_SETPGROUP : 0);
        if (!(failure = redirect(&files, setup)))
            failure = posix_spawnp(child, arguments[0], &files, &attributes,
                                   (char *const *)arguments, environ);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&files);
    *child = failure ? 0 : *child;
    return failure;
}

static bool check_status(const char *program, int status, Error *error) {
    if (WIFSIGNALED(status))
        return error_set(error, "%s was ended by signal %d", program, WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ||
           error_set(error, "%s ended with status %d", program, WEXITSTATUS(status));
}

static bool run_to_its_end(const char *name, const char *const *arguments, ProcessSetup setup,
                           double timeout_s, Error *error) {
    pid_t child = 0;
    setup.has_own_group = true;
    int failure = process_start(arguments, setup, &child);
    if (failure || child <= 0) {
        char subject[80];
        snprintf(subject, sizeof subject, "cannot start %s", name);
        return error_system(error, subject, failure);
    }
    int status = 0;
    int64_t start_ns = clock_now_ns();
    for (pid_t ended; (ended = waitpid(child, &status, WNOHANG)) != child;) {
        if (ended < 0 && errno != EINTR)
            return error_system(error, "cannot wait for the command", errno);
        if (seconds_of(clock_now_ns() - start_ns) > timeout_s) {
            kill(-child, SIGKILL);
            waitpid(child, &status, 0);
            return error_set(error, "%s was killed after %s", name, seconds_text(timeout_s).text);
        }
        clock_sleep_ns(50 * NS_PER_MS);
    }
    return check_status(name, status, error);
}

/* The command itself is in no message: it may hold a secret. */
bool shell_command_run(const char *command, FILE *input, double timeout_s, Error *error) {
    const char *const arguments[] = {"/bin/sh", "-c", command, NULL};
    if (fflush(input) != 0 || fseek(input, 0, SEEK_SET) != 0)
        return error_system(error, "cannot start the command", errno);
    ProcessSetup setup = {.input = fileno(input), .output = STDERR_FILENO};
    return run_to_its_end("the command", arguments, setup, timeout_s, error);
}

bool process_run(const char *const *arguments, FILE *output, double timeout_s, Error *error) {
    ProcessSetup setup = {.input = -1, .output = output ? fileno(output) : STDERR_FILENO};
    return run_to_its_end(arguments[0], arguments, setup, timeout_s, error);
}

bool process_is_installed(const char *program) {
    Arena scratch = {0};
    const char *path = getenv("PATH");
    bool is_there = false;
    for (Slice rest = slice_of(path ? path : ""); !is_there && rest.length;) {
        Slice folder = slice_take_until(&rest, ":");
        is_there = access(arena_printf(&scratch, "%.*s%s%s", (int)folder.length, folder.bytes,
                                       folder.length ? "/" : "", program),
                          X_OK) == 0;
    }
    arena_free(&scratch);
    return is_there;
}

static int start(Process *process, const char *const *arguments) {
    int ends[2];
    if (!process_pipe(ends))
        return errno;
    process->output = ends[0];
    if ((process->errors = tmpfile()))
        fcntl(fileno(process->errors), F_SETFD, FD_CLOEXEC);
    ProcessSetup setup = {.input = -1, .output = ends[1], .errors = process->errors};
    int failure = process_start(arguments, setup, &process->id);
    close(ends[1]);
    return failure;
}

static bool await_end(Process *process) {
    pid_t ended;
    do
        ended = waitpid(process->id, &process->status, 0);
    while (ended < 0 && errno == EINTR);
    process->id = 0;
    return ended > 0;
}

/* The last lines of its standard error as one, without warnings. */
static const char *last_errors(Arena *arena, const Process *process) {
    char tail[QUOTED_ERROR_BYTES + 1] = "";
    struct stat status;
    if (!process->errors || fstat(fileno(process->errors), &status) != 0)
        return "";
    off_t from = MAX(status.st_size - QUOTED_ERROR_BYTES, 0);
    if (pread(fileno(process->errors), tail, QUOTED_ERROR_BYTES, from) < 0)
        return "";
    const char *joined = "", *second = strchr(tail, '\n');
    char *rest = NULL, *first = from && second && second[1] ? (char *)second : tail;
    for (char *line = strtok_r(first, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        Slice text = slice_trim(slice_of(line));
        if (text.length && !slice_find(text, "WARN"))
            joined = arena_printf(arena, "%s%s%.*s", joined, *joined ? " " : "", (int)text.length,
                                  text.bytes);
    }
    return joined;
}

static bool check_end(Process *process, Error *error) {
    if (!await_end(process))
        return error_system(error, process->program, errno);
    if (check_status(process->program, process->status, error))
        return true;
    Arena scratch = {0};
    const char *errors = WIFEXITED(process->status) ? last_errors(&scratch, process) : "";
    if (*errors)
        error_set(error, "%s failed: %s", process->program, errors);
    arena_free(&scratch);
    return false;
}

static ptrdiff_t read_output(void *context, void *buffer, size_t size, Error *error) {
    Process *process = context;
    ptrdiff_t count = descriptor_read(process->output, buffer, size);
    if (count < 0)
        error_system(error, process->program, errno);
    return count == 0 && process->id && !check_end(process, error) ? -1 : count;
}

static void close_process(void *context) {
    Process *process = context;
    if (process->output >= 0)
        close(process->output);
    if (process->id) {
        kill(process->id, SIGTERM);
        await_end(process);
    }
    if (process->errors)
        fclose(process->errors);
    free(process);
}

bool process_open(const char *const *arguments, Input *input, Error *error) {
    Process *process = malloc(sizeof *process);
    if (!process)
        return error_no_memory(error);
    *process = (Process){.program = arguments[0], .output = -1};
    int failure = start(process, arguments);
    if (!failure) {
        *input = (Input){process, read_output, close_process};
        return true;
    }
    close_process(process);
    if (failure == ENOENT)
        error_set(error, "reading this takes the program %s, which is not on the PATH",
                  arguments[0]);
    else
        error_system(error, arguments[0], failure);
    return false;
}

/* NULL unless it ended with status 1. */
static char *all_errors(Arena *arena, const Process *process) {
    int descriptor = process->errors ? fileno(process->errors) : -1;
    Slice text;
    bool is_read =
        WIFEXITED(process->status) && WEXITSTATUS(process->status) == 1 &&
        lseek(descriptor, 0, SEEK_SET) == 0 &&
        input_read_all(arena, descriptor_input(&descriptor), LIMIT_EVENT_BYTES, &text, &(Error){0});
    return is_read && text.length <= LIMIT_EVENT_BYTES ? (char *)text.bytes : NULL;
}

bool process_read_all(Arena *arena, const char *const *arguments, Slice *output, char **errors,
                      Error *error) {
    Input input;
    if (!process_open(arguments, &input, error))
        return false;
    bool is_read = input_read_all(arena, input, LIMIT_EVENT_BYTES, output, error);
    if (errors)
        *errors = all_errors(arena, input.context);
    input.close(input.context);
    return is_read && (output->length <= LIMIT_EVENT_BYTES ||
                       error_set(error, "%s gave more than the limit of %d MiB", arguments[0],
                                 LIMIT_EVENT_BYTES >> 20));
}
