#include "io/blob.h"

#include "base/digest.h"

#include <stdlib.h>
#include <string.h>

Blob *blob_adopt(char *text) {
    Blob *blob = text ? malloc(sizeof *blob) : NULL;
    if (!blob) {
        free(text);
        return NULL;
    }
    atomic_init(&blob->references, 1);
    blob->text = text;
    blob->length = strlen(text);
    snprintf(blob->tag, sizeof blob->tag, "\"%s\"",
             digest_in_hex(digest_bytes(0, text, blob->length)).text);
    return blob;
}

Blob *blob_share(Blob *blob) {
    if (blob)
        atomic_fetch_add(&blob->references, 1);
    return blob;
}

void blob_release(Blob *blob) {
    if (blob && atomic_fetch_sub(&blob->references, 1) == 1) {
        free(blob->text);
        free(blob);
    }
}

bool draft_open(Draft *draft) {
    *draft = (Draft){0};
    return (draft->file = open_memstream(&draft->text, &draft->length)) != NULL;
}

char *draft_close(Draft *draft) {
    bool is_whole = !ferror(draft->file);
    if (fclose(draft->file) == 0 && is_whole)
        return draft->text;
    free(draft->text);
    return NULL;
}
