pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(packers REQUIRED IMPORTED_TARGET zlib libarchive sqlite3)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support PUBLIC libweir PkgConfig::cmocka PkgConfig::libraries PkgConfig::packers)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME unit/${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(unit/${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

# A thousand job-days need an optimised build, which is the one that the engines' tests get.
add_test(NAME engine/autoscale_days COMMAND autoscale_days 250)
# In this job, the load triples while timers hold its records.
add_test(NAME engine/autoscale_leap COMMAND autoscale_days 1 1028)
# In this one, a burst comes just after a shrink.
add_test(NAME engine/autoscale_burst COMMAND autoscale_days 1 2093)
set_tests_properties(engine/autoscale_days engine/autoscale_leap engine/autoscale_burst
  PROPERTIES LABELS engine)

# By default a sanitizer's report ends a program with 1, which a test of bad input takes for a refusal.
set(sanitizer_status ASAN_OPTIONS=exitcode=66 UBSAN_OPTIONS=exitcode=66)
set(answers ${CMAKE_CURRENT_BINARY_DIR}/answers)
foreach(kind cli engine package extra)
  file(GLOB scripts CONFIGURE_DEPENDS ${kind}/*.sh)
  foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME ${kind}/${name} COMMAND bash ${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${kind}/${name} PROPERTIES LABELS ${kind} TIMEOUT 900 SKIP_RETURN_CODE 77
      ENVIRONMENT "WEIR=$<TARGET_FILE:weir>;WEIR_ANSWERS=${answers};${sanitizer_status}"
      FIXTURES_REQUIRED answers)
  endforeach()
endforeach()

# CTest adds these two to any run of the tests above, to hold their JSON to docs/schemas.
add_test(NAME answers/clear COMMAND sh -c [[rm -rf "$0" && mkdir "$0"]] ${answers})
add_test(NAME answers/check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/check_answers.py ${answers}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(answers/clear PROPERTIES FIXTURES_SETUP answers)
set_tests_properties(answers/check PROPERTIES FIXTURES_CLEANUP answers SKIP_RETURN_CODE 77)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(fuzz)
endif()

add_executable(planted_race planted_race.c)
target_link_libraries(planted_race PRIVATE test_support)
if(WEIR_SANITIZE STREQUAL "thread")
  add_test(NAME unit/planted_race COMMAND sh -c [["$0"; test $? = 66]] $<TARGET_FILE:planted_race>)
  set_tests_properties(unit/planted_race PROPERTIES LABELS unit)
endif()

# The example sees the public headers alone.
add_executable(top_causes ${PROJECT_SOURCE_DIR}/examples/library/top_causes.c)
target_link_libraries(top_causes PRIVATE libweir)
# CTest's PASS_REGULAR_EXPRESSION would ignore the exit status.
add_test(NAME example/top_causes WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND bash -c
  [[said=$("$0" tests/fixtures/spark/driver.zstd) && grep '^driver: 2\.[0-9] s of 4' <<<"${said%%$'\n'*}"]]
  $<TARGET_FILE:top_causes>)

add_library(failing_malloc MODULE EXCLUDE_FROM_ALL extra/failing_malloc.c)
target_link_libraries(failing_malloc PRIVATE ${CMAKE_DL_LIBS})
