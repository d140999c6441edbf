/* An XML document as a tree of elements, through expat. Attributes are not kept. */
#pragma once

#include "base/warnings.h"
#include "io/source.h"

typedef struct XmlElement {
    const char *name;
    const char *text; /* "" if the element has children */
    struct XmlElement *first_child, *next;
    uint32_t line;
} XmlElement;

/* The name of the root element, if this is how an XML document begins; else an empty slice. */
Slice xml_root_name(Slice head);

/* Reads the source's one part into `arena`. A document that declares entities is refused. */
const XmlElement *xml_read(Arena *arena, Source *source, Arena *warning_arena, Warnings *warnings,
                           Error *error);

/* These take NULL for an element, and ignore the case of names as Kettle and Hop do. A path such
 * as "info/name" follows the first child of each name. */
const XmlElement *xml_find(const XmlElement *parent, const char *path);
/* The next sibling with the same name. */
const XmlElement *xml_next(const XmlElement *element);
/* "" if there is no such element. */
const char *xml_text(const XmlElement *parent, const char *path);
