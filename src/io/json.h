/* Picks the wanted members out of one JSON object, as a table of fields directs.
 *
 * What the table does not name is skipped, and checked only for balance. A member that is absent or
 * null leaves its target untouched. Bytes that are not UTF-8 are read as '?'.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/slice.h"

/* This many bytes after the text must be readable. */
enum {
    JSON_PADDING = 64
};

enum {
    JSON_NUMBER_BYTES = 32
};

typedef enum {
    JSON_INTEGER, /* int64_t */
    JSON_BOOLEAN, /* bool */
    JSON_STRING,  /* Slice, unescaped, valid until the parser's next use */
    JSON_SCALAR, /* Slice: a string as above, any other scalar as written; containers are skipped */
    JSON_OBJECT, /* `members` go into the same record */
    JSON_EACH,   /* an array: `members` or `element` fill the record, then `visit` is called */
    JSON_PAIRS   /* Slice[2]: each key of an object with its scalar, and then `visit` is called */
} JsonKind;

typedef struct JsonField {
    const char *key; /* NULL ends a table */
    size_t key_length;
    JsonKind kind;
    size_t offset; /* of the target in the record */
    const struct JsonField *members;
    const struct JsonField *element; /* for an array of scalars */
    void (*visit)(void *record);     /* if set on any other kind, called once the value is read */
} JsonField;

#define JSON_KEY(name) .key = (name), .key_length = sizeof(name) - 1
#define JSON_FIELD(name, json_kind, Record, member)                                                \
    { JSON_KEY(name), .kind = (json_kind), .offset = offsetof(Record, member) }
#define JSON_NESTED(name, fields)                                                                  \
    { JSON_KEY(name), .kind = JSON_OBJECT, .members = (fields) }

typedef struct {
    const char *cause; /* a constant, such as "is not an integer" */
    const char *key;   /* the field that it is about, or NULL for the text as a whole */
    bool lacks_memory;
} JsonFault;

/* One thread at a time. */
typedef struct JsonParser JsonParser;

JsonParser *json_parser_new(void);
void json_parser_free(JsonParser *parser);

/* Quickest when the table is in the order of the text. A table may refer to itself, for a tree;
 * past LIMIT_NESTING that is a fault. */
bool json_extract(JsonParser *parser, Slice text, const JsonField *fields, void *record,
                  JsonFault *fault);

/* As "%.13g" would, in a fifth of the time. */
void json_spell_number(double value, char text[JSON_NUMBER_BYTES]);

#ifdef __cplusplus
}
#endif
