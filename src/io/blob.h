/* Text that never changes, and that threads share by counting references. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct {
    atomic_uint references;
    char *text;
    size_t length;
    char tag[19]; /* a digest of the text, quoted as HTTP's ETag wants it */
} Blob;

/* Takes over text from malloc. NULL if that is NULL, or memory runs out. */
Blob *blob_adopt(char *text);
/* These two accept NULL. */
Blob *blob_share(Blob *blob);
void blob_release(Blob *blob);

/* Text that is being written. It must stay where it is while it is open. */
typedef struct {
    FILE *file;
    char *text;
    size_t length;
} Draft;

bool draft_open(Draft *draft);
/* Returns text for the caller to free, or NULL if memory ran out. */
char *draft_close(Draft *draft);
