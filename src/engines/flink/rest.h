/* Flink's REST API. It takes the URL of a cluster or a job, or a page of the web interface. */
#pragma once

#include "engines/rest.h"

extern const RestApi flink_api;

typedef Rest FlinkRest;
#define flink_rest rest_of
#define flink_get rest_get
#define flink_send rest_send
