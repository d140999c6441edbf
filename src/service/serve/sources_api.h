/* The replies below /api/v1/sources. docs/reference/serve.md lists the paths. */
#pragma once

#include "io/http_server.h"
#include "service/serve/report_cache.h"

/* `path` is what follows that prefix. It needs the dashboard's lock. `cache` may be NULL if no
 * panel needs one. */
Reply sources_api_reply(Dashboard *dashboard, ReportCache *cache, const ServerRequest *request,
                        const char *path);

/* With {"error": message} for its body. */
Reply reply_error(unsigned status, const char *message);
