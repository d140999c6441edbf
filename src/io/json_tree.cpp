#include <simdjson.h>

#include <cmath>
#include <new>
#include <utility>
#include <vector>

#include "io/json_tree.h"

namespace dom = simdjson::dom;

namespace {

using Unfilled = std::vector<std::pair<dom::element, JsonNode *>>;

const char *copy(Arena *arena, std::string_view text) {
    return arena_copy(arena, {text.data(), text.size()});
}

JsonNode *add_children(Arena *arena, JsonNode &node, JsonNodeKind kind, size_t count) {
    auto *children = static_cast<JsonNode *>(arena_allocate(arena, count, sizeof(JsonNode)));
    node.kind = kind;
    node.count = children ? static_cast<uint32_t>(count) : 0;
    node.children = children;
    return children;
}

// simdjson's own size() saturates.
template <typename Container> size_t count_of(Container container) {
    size_t count = 0;
    for (auto at = container.begin(); at != container.end(); ++at)
        count++;
    return count;
}

void fill(Arena *arena, dom::element element, JsonNode &node, Unfilled &unfilled) {
    dom::array array;
    dom::object object;
    std::string_view text;
    bool truth = false;
    if (!element.get(array)) {
        if (JsonNode *child = add_children(arena, node, NODE_ARRAY, count_of(array)))
            for (dom::element item : array)
                unfilled.emplace_back(item, child++);
    } else if (!element.get(object)) {
        if (JsonNode *child = add_children(arena, node, NODE_OBJECT, count_of(object))) {
            for (dom::key_value_pair member : object) {
                child->key = copy(arena, member.key);
                unfilled.emplace_back(member.value, child++);
            }
        }
    } else if (!element.get(text)) {
        node.kind = NODE_STRING;
        node.text = copy(arena, text);
    } else if (!element.get(truth)) {
        node.kind = NODE_BOOLEAN;
        node.number = truth;
    } else if (!element.get(node.number)) {
        node.kind = NODE_NUMBER;
    }
}

} // namespace

const JsonNode *json_tree_parse(Arena *arena, Slice text) {
    auto *root = static_cast<JsonNode *>(arena_allocate(arena, 1, sizeof(JsonNode)));
    dom::parser parser;
    dom::element top;
    simdjson::error_code code =
        text.length ? parser.parse(text.bytes, text.length).get(top) : simdjson::EMPTY;
    arena->exhausted |= code == simdjson::MEMALLOC;
    if (code || !root)
        return nullptr;
    try {
        for (Unfilled unfilled = {{top, root}}; !unfilled.empty();) {
            auto [element, node] = unfilled.back();
            unfilled.pop_back();
            fill(arena, element, *node, unfilled);
        }
    } catch (const std::bad_alloc &) {
        arena->exhausted = true;
    }
    return arena->exhausted ? nullptr : root;
}

const JsonNode *node_member(const JsonNode *object, const char *key) {
    for (uint32_t i = 0; object && object->kind == NODE_OBJECT && i < object->count; i++)
        if (strcmp(object->children[i].key, key) == 0)
            return &object->children[i];
    return nullptr;
}

const JsonNode *node_child(const JsonNode *node, size_t index) {
    return node && index < node->count ? &node->children[index] : nullptr;
}

double node_number(const JsonNode *object, const char *key) {
    const JsonNode *member = node_member(object, key);
    return member && member->kind == NODE_NUMBER ? member->number : NAN;
}

const char *node_text(const JsonNode *object, const char *key) {
    const JsonNode *member = node_member(object, key);
    return member && member->kind == NODE_STRING ? member->text : "";
}

bool node_is_true(const JsonNode *object, const char *key) {
    const JsonNode *member = node_member(object, key);
    return member && member->kind == NODE_BOOLEAN && member->number != 0;
}
