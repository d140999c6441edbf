#include "engines/etl/called_file.h"

#include "base/units.h"
#include "io/location.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_VARIABLES = 16, /* in one path; a default may hold more of them */
    MAX_FOLDERS_UP = 8,
    MAX_FOLDERS_DROPPED = 16
};

const char *etl_real_path(Arena *arena, const char *path) {
    char real[PATH_MAX];
    struct stat status;
    bool is_file = realpath(path, real) && stat(real, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? arena_copy(arena, slice_of(real)) : NULL;
}

/* A job in a repository names its callee by a folder and a name, which an export makes a path. */
static const char *written_path(Arena *arena, const EtlDialect *dialect, const XmlElement *action) {
    const char *file = xml_text(action, "filename"), *job = xml_text(action, "jobname");
    const char *name = *job ? job : xml_text(action, "transname");
    if (*name && (!*file || strstr(xml_text(action, "specification_method"), "rep_")))
        return arena_printf(arena, "%s/%s%s", xml_text(action, "directory"), name,
                            *job ? dialect->job_ending : dialect->flow_ending);
    return file;
}

static const char *value_of(Slice variable, const char *folder, const XmlElement *workflow) {
    if (slice_starts_with(variable, "Internal.") &&
        (slice_ends_with(variable, ".Directory") || slice_ends_with(variable, ".Folder")))
        return folder;
    for (const XmlElement *parameter = xml_find(workflow, "parameters/parameter"); parameter;
         parameter = xml_next(parameter))
        if (slice_is(variable, xml_text(parameter, "name")))
            return xml_text(parameter, "default_value");
    return "";
}

/* A path with its variables replaced. One that has no value stands for all up to its end. */
typedef struct {
    const char *known_end;
    bool lacks_root, lacks_more;
} Resolved;

static Resolved resolve(Arena *arena, const char *path, const char *folder,
                        const XmlElement *workflow) {
    Resolved resolved = {.known_end = path};
    for (int i = 0; i < MAX_VARIABLES && strlen(resolved.known_end) < PATH_MAX; i++) {
        path = resolved.known_end;
        const char *braces = strstr(path, "${"), *percents = strstr(path, "%%");
        const char *open = braces && (!percents || braces < percents) ? braces : percents;
        const char *close = open ? strstr(open + 2, open == braces ? "}" : "%%") : NULL;
        if (!close)
            break;
        const char *value = value_of(slice_between(open + 2, close), folder, workflow);
        const char *rest = close + (open == braces ? 1 : 2);
        if (*value) {
            resolved.known_end =
                arena_printf(arena, "%.*s%s%s", (int)(open - path), path, value, rest);
            continue;
        }
        resolved.lacks_more |= resolved.lacks_root || open != path;
        resolved.lacks_root = true;
        resolved.known_end = rest;
    }
    return resolved;
}

static const char *with_slashes(Arena *arena, const char *path) {
    size_t length = strlen(path);
    char *copy = ARENA_NEW(arena, char, length + 1);
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = (char)(path[i] == '\\' ? '/' : path[i]);
    return copy ? copy : "";
}

static bool has_known_ending(const EtlDialect *dialect, const char *path) {
    const char *dot = strrchr(path, '.');
    ShortText ending = lowercase_text(slice_of(dot ? dot : ""));
    return !strcmp(ending.text, dialect->flow_ending) ||
           !strcmp(ending.text, dialect->job_ending) || !strcmp(ending.text, ".xml");
}

static const char *find_upwards(Arena *arena, Slice folder, const char *end, int folders_up) {
    for (int up = 0; up <= folders_up; up++) {
        const char *path = etl_real_path(
            arena, arena_printf(arena, "%.*s/%s", (int)folder.length, folder.bytes, end));
        const char *slash = slice_find_last(folder, "/");
        if (path || !slash)
            return path;
        folder = slice_between(folder.bytes, slash);
    }
    return NULL;
}

/* The path may be of another machine. Its longest end that exists near the workflow is taken. */
static const char *guess(Arena *arena, Slice folder, const char *path) {
    for (int dropped = 0; dropped < MAX_FOLDERS_DROPPED && (path = strchr(path, '/')); dropped++) {
        path++;
        const char *found =
            find_upwards(arena, folder, path, strchr(path, '/') ? MAX_FOLDERS_UP : 0);
        if (found)
            return found;
    }
    return NULL;
}

CalledFile etl_find_called_file(Arena *arena, const EtlDialect *dialect, const char *caller,
                                const XmlElement *workflow, const XmlElement *action) {
    const char *written = with_slashes(arena, written_path(arena, dialect, action));
    const char *slash = strrchr(written, '/'), *caller_slash = caller ? strrchr(caller, '/') : NULL;
    CalledFile file = {.name = slash ? slash + 1 : written};
    if (!caller_slash)
        return file;
    Slice folder = slice_between(caller, caller_slash);
    Resolved resolved = resolve(
        arena, written, arena_printf(arena, "%.*s/", (int)folder.length, folder.bytes), workflow);
    const char *path = location_without_file_scheme(with_slashes(arena, resolved.known_end));
    if (!has_known_ending(dialect, path) || strlen(path) >= PATH_MAX)
        return file;
    if (!resolved.lacks_root)
        file.path =
            *path == '/' ? etl_real_path(arena, path) : find_upwards(arena, folder, path, 0);
    else if (!resolved.lacks_more) /* such as PROJECT_HOME */
        file.path = find_upwards(arena, folder, path, MAX_FOLDERS_UP);
    file.is_guess = !file.path;
    if (file.is_guess)
        file.path = guess(arena, folder, path);
    return file;
}
