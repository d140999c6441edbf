file(GLOB target_sources CONFIGURE_DEPENDS targets/*.c)
add_library(fuzz_targets OBJECT ${target_sources})
target_include_directories(fuzz_targets PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_targets PUBLIC libweir PkgConfig::libraries PkgConfig::packers)
# What targets/stand_ins.c replaces.
foreach(function clock_gettime nanosleep poll feed_read http_send http_download process_open
    process_read_all listener_open http_server_start request_header request_argument)
  target_link_options(fuzz_targets INTERFACE LINKER:--wrap=${function})
endforeach()

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
add_test(NAME fuzz/replay COMMAND fuzz_replay WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(fuzz/replay PROPERTIES LABELS unit TIMEOUT 300)

# Every build compiles these, but only Clang has libFuzzer to link them with.
add_library(fuzz_entry OBJECT fuzzer.c mutator.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(CMAKE_C_FLAGS MATCHES "sanitize-coverage")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
