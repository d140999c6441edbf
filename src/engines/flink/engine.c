#include "engines/flink/engine.h"

#include "engines/flink/actuator.h"
#include "engines/flink/adoption.h"
#include "engines/flink/collector.h"
#include "engines/flink/deployment.h"
#include "engines/flink/formats.h"
#include "engines/flink/resource.h"
#include "engines/flink/vocabulary.h"

extern const QueryRunner flink_query_runner;

const Engine flink_engine = {
    .name = "Flink",
    .formats = (const Format *const[]){&prometheus_format, &flink_format, &flink_plan_format, NULL},
    .vocabulary = &flink_vocabulary,
    .collector = &flink_collector,
    .actuator = &flink_actuator,
    .use_resource = flink_use_resource,
    .adopt_settings = flink_adopt_settings,
    .deploy = flink_deploy,
    .query_runner = &flink_query_runner,
};
