/* Writes JSON on one line. In every call `key` is NULL for an array's element or the top value.
 * A failed write shows in ferror(). */
#pragma once

#include "base/common.h"

#include <stdio.h>

typedef struct {
    FILE *file;
    bool needs_comma;
} JsonWriter;

void json_open_object(JsonWriter *json, const char *key);
void json_close_object(JsonWriter *json);
void json_open_array(JsonWriter *json, const char *key);
void json_close_array(JsonWriter *json);
/* null if `text` is NULL. */
void json_string(JsonWriter *json, const char *key, const char *text);
/* null if `value` is NaN or infinite. */
void json_number(JsonWriter *json, const char *key, double value);
void json_integer(JsonWriter *json, const char *key, int64_t value);
/* Elements of an array. */
void json_integers(JsonWriter *json, const int64_t *values, size_t count);
void json_boolean(JsonWriter *json, const char *key, bool value);
/* One or more that are JSON already. */
void json_members(JsonWriter *json, const char *members);

typedef void JsonMembersWriter(JsonWriter *json, const void *content);

/* An object of those members, as an array's element or the top value. */
void json_object(JsonWriter *json, JsonMembersWriter *write, const void *content);

/* A quoted string that JSON and YAML both read, and that is harmless on a terminal. */
void json_quote(FILE *file, const char *text);
