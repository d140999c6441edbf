cmake_minimum_required(VERSION 3.20)
project(weir VERSION 0.1.0 LANGUAGES C CXX)

option(WEIR_TESTS "Build the tests (needs cmocka)" OFF)
option(WEIR_BENCH "Build the benchmark programs" OFF)
set(WEIR_SANITIZE OFF CACHE STRING
  "ON for AddressSanitizer and UndefinedBehaviorSanitizer, or thread for ThreadSanitizer")
option(WEIR_WERROR "Treat warnings as errors" OFF)
include(CMakeDependentOption)
cmake_dependent_option(WEIR_INSTALL "Build what is installed: libraries, man page, completions" ON
  "CMAKE_SYSTEM_NAME STREQUAL Linux;CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR;NOT WEIR_SANITIZE" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wformat=2
  "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wstrict-prototypes;-Wmissing-prototypes>")
if(WEIR_WERROR)
  add_compile_options(-Werror)
endif()
if(WEIR_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  if(WEIR_SANITIZE STREQUAL "thread")
    set(sanitizers -fsanitize=thread)
    # It chooses its vector code as the program loads, before the sanitizer is ready.
    set_source_files_properties(src/analysis/learned/matrix.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
  endif()
  add_compile_options(${sanitizers} -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET
  libisal libzstd liblz4 snappy liblzf libxxhash expat yaml-0.1)
# These are loaded at their first use: see src/io/late.h.
pkg_check_modules(late REQUIRED libarchive libcurl libmicrohttpd sqlite3)
foreach(path IN LISTS late_LINK_LIBRARIES)
  file(REAL_PATH ${path} path)
  string(REGEX MATCH "(lib[a-z]+)[^/]*$" file ${path})
  string(TOUPPER ${CMAKE_MATCH_1} name)
  string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" soname ${file})
  set_property(SOURCE src/io/archive.c src/io/http_server.c src/io/libcurl.c src/store/sql.c
    APPEND PROPERTY COMPILE_DEFINITIONS ${name}_FILE="${soname}")
endforeach()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")

# Makes NAME.c, which holds the file's bytes and a NUL as NAME, and their number as NAME_size.
function(embed name path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${name}.c CONTENT "#include <stddef.h>
const unsigned char ${name}[] = {${bytes}0};
const size_t ${name}_size = sizeof ${name} - 1;\n")
endfunction()

# The page is kept built, so that building weir needs no Node, and the model is kept trained.
embed(html_page web/dist/page.html)
embed(shipped_model model/flink.model)

add_library(libweir STATIC ${library_sources}
  ${PROJECT_BINARY_DIR}/html_page.c ${PROJECT_BINARY_DIR}/shipped_model.c)
# Without this, a square root may set errno, and the loop around it is not vectorised.
set_source_files_properties(src/analysis/learned/trainer.c PROPERTIES COMPILE_OPTIONS -fno-math-errno)
set_target_properties(libweir PROPERTIES OUTPUT_NAME weir)
target_include_directories(libweir PUBLIC include PRIVATE src ${late_INCLUDE_DIRS})
target_link_libraries(libweir
  PRIVATE simdjson::simdjson PkgConfig::libraries Threads::Threads m ${CMAKE_DL_LIBS})
set_source_files_properties(src/api/version.c
  PROPERTIES COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(weir ${cli_sources})
target_include_directories(weir PRIVATE src)
target_link_libraries(weir PRIVATE libweir)

if(WEIR_INSTALL)
  include(packaging/install.cmake)
endif()

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(WEIR_BENCH)
  file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
  foreach(source IN LISTS bench_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(bench_${name} ${source})
    target_include_directories(bench_${name} PRIVATE src)
    target_link_libraries(bench_${name} PRIVATE libweir)
  endforeach()
endif()
