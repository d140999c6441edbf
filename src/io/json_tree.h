/* A small JSON document as a tree, for answers whose shape varies. Every function accepts NULL for
 * a node, as a member that is absent, so that look-ups can be chained. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/arena.h"

typedef enum {
    NODE_NULL,
    NODE_BOOLEAN,
    NODE_NUMBER,
    NODE_STRING,
    NODE_ARRAY,
    NODE_OBJECT
} JsonNodeKind;

typedef struct JsonNode {
    JsonNodeKind kind;
    uint32_t count;  /* of children */
    const char *key; /* in its object; else NULL */
    union {
        double number; /* a boolean is 0 or 1 */
        const char *text;
        const struct JsonNode *children;
    };
} JsonNode;

/* NULL if the text is not JSON, or with the arena marked if memory runs out. */
const JsonNode *json_tree_parse(Arena *arena, Slice text);

const JsonNode *node_member(const JsonNode *object, const char *key);
/* NULL past the last child. */
const JsonNode *node_child(const JsonNode *node, size_t index);
/* These take a member; NaN, "" or false if it is absent or of another kind. */
double node_number(const JsonNode *object, const char *key);
const char *node_text(const JsonNode *object, const char *key);
bool node_is_true(const JsonNode *object, const char *key);

/* A finite number of at least 0; else NaN. Servers in Java write one in a string, with a point or,
 * by their locale, a comma. */
double number_of_text(const char *text);
double amount_of_node(const JsonNode *node);
double node_amount(const JsonNode *object, const char *key);

#define FOR_EACH_CHILD(child, node)                                                                \
    for (const JsonNode *parent_of_##child = (node), *(child) = node_child(parent_of_##child, 0);  \
         (child); (child) = node_child(parent_of_##child,                                          \
                                       (size_t)((child)-parent_of_##child->children) + 1))

#ifdef __cplusplus
}
#endif
