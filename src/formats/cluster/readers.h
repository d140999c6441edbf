/* The kinds of document that describe a cluster. Each reader adds what its document tells. */
#pragma once

#include "base/warnings.h"
#include "formats/document.h"
#include "model/cluster.h"

typedef struct {
    Document document;
    Cluster *cluster;
    Warnings *warnings;
    Names shapes; /* for cluster_add_host */
} ClusterReader;

bool read_own_cluster(Document *document, Cluster *cluster);
bool read_kubernetes_nodes(ClusterReader *reader);
bool read_yarn_nodes(ClusterReader *reader);
bool read_yarn_scheduler(ClusterReader *reader);

/* The member at a path such as "status allocatable cpu", or NULL. `node` may be NULL. */
static inline const YamlNode *member_at(const YamlNode *node, const char *path) {
    for (Slice rest = slice_of(path); node && rest.length;) {
        Slice key = slice_take_until(&rest, " ");
        const YamlNode *map = node;
        node = NULL;
        for (size_t i = 0; !node && map->kind == YAML_MAP && i < map->children.count; i += 2)
            node =
                slice_equals(map->children.items[i]->text, key) ? map->children.items[i + 1] : NULL;
    }
    return node;
}

/* Empty unless that member is a scalar. It ends with a NUL. */
static inline Slice text_at(const YamlNode *node, const char *path) {
    node = member_at(node, path);
    return node && node->kind == YAML_SCALAR ? node->text : slice_of("");
}

/* NULL past the last item of that list. */
static inline const YamlNode *item_at(const YamlNode *node, const char *path, size_t index) {
    node = member_at(node, path);
    return node && node->kind == YAML_LIST && index < node->children.count
               ? node->children.items[index]
               : NULL;
}

#define FOR_ITEMS(item, node, path)                                                                \
    for (size_t item##_index = 0; ((item) = item_at(node, path, item##_index)); item##_index++)
