/* Statements on an SQLite file, with errors that name it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <math.h>
#include <sqlite3.h>

typedef struct {
    const char *path;
    sqlite3 *handle;
    bool lacks_room; /* something has failed as it does on a full disk */
} Database;

typedef enum {
    SQL_CREATE,
    SQL_EXISTING, /* even a reader may have to write, to recover the log that a killed writer left
                   */
    SQL_FROZEN    /* nobody writes to it, so it is read without locks or a log */
} SqlAccess;

/* Set the path first. Closes what was open; call sql_close whatever the outcome. */
bool sql_open(Database *database, SqlAccess access, Error *error);
void sql_close(Database *database);

/* The last failure was that the file has no log, and its folder is not ours to make one in. */
bool sql_cannot_make_log(const Database *database);

/* A parameter of a statement: the text, or if that is NULL the number. NaN is stored as NULL. */
typedef struct {
    const char *text;
    double number;
} Value;

typedef struct {
    const Value *items;
    int count;
} Values;

#define TEXT(value) ((Value){value, NAN})
#define NUMBER(value) ((Value){NULL, (double)(value)})
#define VALUES(...) ((Values){(Value[]){__VA_ARGS__}, COUNT_OF(((Value[]){__VA_ARGS__}))})
#define NO_VALUES ((Values){NULL, 0})

/* `values` has one for each parameter. NULL on failure. */
sqlite3_stmt *sql_prepare(Database *database, const char *sql, Values values, Error *error);
bool sql_has_row(sqlite3_stmt *statement);
/* False if the statement could not be prepared, or a step of it failed. */
bool sql_finish(Database *database, sqlite3_stmt *statement, Error *error);
double sql_number(sqlite3_stmt *row, int column);
uint32_t sql_count(sqlite3_stmt *row, int column);
const char *sql_text(Arena *arena, sqlite3_stmt *row, int column);
/* `result` receives the first value, if there is one. */
bool sql_ask(Database *database, const char *sql, Values values, double *result, Error *error);
bool sql_run(Database *database, const char *sql, Values values, Error *error);
/* By the latest statement. */
int sql_rows_changed(const Database *database);
int64_t sql_last_row_id(const Database *database);
bool sql_begin(Database *database, Error *error);
bool sql_end(Database *database, bool succeeded, Error *error);
