#include "store/sql.h"

#include "io/late.h"

#include <errno.h>

/* clang-format off */
#define LIBSQLITE_FUNCTIONS(F) \
    F(sqlite3_, bind_double) F(sqlite3_, bind_text) F(sqlite3_, busy_timeout) \
    F(sqlite3_, changes) F(sqlite3_, close) F(sqlite3_, column_double) \
    F(sqlite3_, column_int64) F(sqlite3_, column_text) F(sqlite3_, column_type) \
    F(sqlite3_, errcode) F(sqlite3_, errmsg) F(sqlite3_, extended_errcode) \
    F(sqlite3_, finalize) F(sqlite3_, last_insert_rowid) F(sqlite3_, open_v2) \
    F(sqlite3_, prepare_v2) F(sqlite3_, step) F(sqlite3_, system_errno)
/* clang-format on */

static struct { LIBSQLITE_FUNCTIONS(LATE_POINTER) } libsqlite;

LATE_LOADER(static, libsqlite, LIBSQLITE_FILE, LIBSQLITE_FUNCTIONS)

enum {
    BUSY_TIMEOUT_MS = 10000
};

/* SQLite would take ":memory:" or "file:..." for something other than a file's name. */
static const char *uri_of(Arena *arena, const char *path, const char *parameters) {
    const char *uri = *path == '/' ? "file://" : "file:./";
    for (size_t plain; path[plain = strcspn(path, "%?#")]; path += plain + 1)
        uri = arena_printf(arena, "%s%.*s%%%02X", uri, (int)plain, path, path[plain]);
    return arena_printf(arena, "%s%s%s", uri, path, parameters);
}

bool sql_open(Database *database, SqlAccess access, Error *error) {
    sql_close(database);
    if (!libsqlite_load(error))
        return false;
    Arena scratch = {0};
    const char *uri = uri_of(&scratch, database->path, access == SQL_FROZEN ? "?immutable=1" : "");
    int flags =
        SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | (access == SQL_CREATE ? SQLITE_OPEN_CREATE : 0);
    bool opened =
        !scratch.exhausted && libsqlite.open_v2(uri, &database->handle, flags, NULL) == SQLITE_OK;
    arena_free(&scratch);
    if (!opened) {
        int cause = database->handle ? libsqlite.system_errno(database->handle) : ENOMEM;
        database->lacks_room |= cause == ENOSPC;
        return error_system(error, database->path, cause);
    }
    libsqlite.busy_timeout(database->handle, BUSY_TIMEOUT_MS);
    return sql_run(database, "PRAGMA temp_store = MEMORY", NO_VALUES, error);
}

void sql_close(Database *database) {
    if (database->handle)
        libsqlite.close(database->handle);
    database->handle = NULL;
}

bool sql_cannot_make_log(const Database *database) {
    return database->handle &&
           libsqlite.extended_errcode(database->handle) == SQLITE_READONLY_DIRECTORY;
}

static bool fail(Database *database, Error *error) {
    int code = libsqlite.errcode(database->handle);
    database->lacks_room |= code == SQLITE_FULL || code == SQLITE_IOERR;
    return error_set(error, "%s: %s", database->path, libsqlite.errmsg(database->handle));
}

sqlite3_stmt *sql_prepare(Database *database, const char *sql, Values values, Error *error) {
    sqlite3_stmt *statement = NULL;
    int code = libsqlite.prepare_v2(database->handle, sql, -1, &statement, NULL);
    for (int i = 0; code == SQLITE_OK && i < values.count; i++)
        code = values.items[i].text
                   ? libsqlite.bind_text(statement, i + 1, values.items[i].text, -1, SQLITE_STATIC)
                   : libsqlite.bind_double(statement, i + 1, values.items[i].number);
    if (code == SQLITE_OK)
        return statement;
    fail(database, error);
    libsqlite.finalize(statement);
    return NULL;
}

bool sql_has_row(sqlite3_stmt *statement) {
    return statement && libsqlite.step(statement) == SQLITE_ROW;
}

bool sql_finish(Database *database, sqlite3_stmt *statement, Error *error) {
    return statement && (libsqlite.finalize(statement) == SQLITE_OK || fail(database, error));
}

double sql_number(sqlite3_stmt *row, int column) {
    return libsqlite.column_type(row, column) == SQLITE_NULL ? NAN
                                                             : libsqlite.column_double(row, column);
}

uint32_t sql_count(sqlite3_stmt *row, int column) {
    sqlite3_int64 count = libsqlite.column_int64(row, column);
    return (uint32_t)CLAMP(count, 0, UINT32_MAX);
}

const char *sql_text(Arena *arena, sqlite3_stmt *row, int column) {
    const char *text = (const char *)libsqlite.column_text(row, column);
    return arena_copy(arena, slice_of(text ? text : ""));
}

bool sql_ask(Database *database, const char *sql, Values values, double *result, Error *error) {
    sqlite3_stmt *statement = sql_prepare(database, sql, values, error);
    if (sql_has_row(statement))
        *result = sql_number(statement, 0);
    return sql_finish(database, statement, error);
}

bool sql_run(Database *database, const char *sql, Values values, Error *error) {
    return sql_ask(database, sql, values, &(double){0}, error);
}

bool sql_begin(Database *database, Error *error) {
    return sql_run(database, "BEGIN IMMEDIATE", NO_VALUES, error);
}

bool sql_end(Database *database, bool succeeded, Error *error) {
    if (succeeded && sql_run(database, "COMMIT", NO_VALUES, error))
        return true;
    sql_run(database, "ROLLBACK", NO_VALUES, &(Error){0});
    return false;
}

int sql_rows_changed(const Database *database) {
    return libsqlite.changes(database->handle);
}

int64_t sql_last_row_id(const Database *database) {
    return libsqlite.last_insert_rowid(database->handle);
}
