#include "app/listen.h"

#include "base/digest.h"
#include "io/location.h"
#include "io/source.h"
#include "io/text.h"

#include <limits.h>
#include <stdlib.h>

static const char DEFAULT_ADDRESS[] = "127.0.0.1:9347";

bool listen_as_asked(Arena *arena, const Options *options, Site *site, Error *error) {
    const ListenOptions *listen = &options->listen;
    const char *token = getenv("WEIR_LISTEN_TOKEN");
    site->access = (Access){.token = token && *token ? token : NULL,
                            .other_hosts = listen->hosts.items,
                            .other_host_count = listen->hosts.count};
    if (!text_read_secret(arena, listen->token_path, &site->access.token, error) ||
        !access_set_address(&site->access, listen->address ? listen->address : DEFAULT_ADDRESS,
                            error) ||
        !site_open(site, error))
        return false;
    give_notice(options, WEIR_LISTENING, "%s", site->url);
    give_notice(options, WEIR_NOTE, "serving at %s%s", site->url,
                site->access.token ? " (the page asks for the token)" : "");
    return true;
}

uint64_t source_key(const char *source) {
    Arena scratch = {0};
    const char *name = location_without_file_scheme(source_public_name(&scratch, source));
    Slice rest = location_when_finished(name);
    while (rest.length > 1 && slice_take_end(&rest, "/"))
        continue;
    /* The file itself may be yet to come, or be a link that is moved on. */
    size_t folder_length = rest.length;
    while (folder_length && rest.bytes[folder_length - 1] != '/')
        folder_length--;
    char folder[PATH_MAX];
    uint64_t key = 0;
    if (!location_is_remote(name) &&
        realpath(arena_printf(&scratch, "%.*s.", (int)folder_length, rest.bytes), folder)) {
        key = digest_text(key, folder);
        rest = slice_after(rest, folder_length);
    }
    key = digest_bytes(key, rest.bytes, rest.length);
    arena_free(&scratch);
    return key;
}
