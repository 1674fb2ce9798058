cmake_minimum_required(VERSION 3.28)
project(lakehand VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH "${LAKEHAND_TOOLCHAIN}/lib")

add_library(lakehand_options INTERFACE)
target_include_directories(lakehand_options INTERFACE src)
target_include_directories(lakehand_options SYSTEM INTERFACE "${LAKEHAND_TOOLCHAIN}/include")
target_compile_definitions(lakehand_options INTERFACE FMT_SHARED JSON_USE_IMPLICIT_CONVERSIONS=0)
target_link_directories(lakehand_options INTERFACE "${LAKEHAND_TOOLCHAIN}/lib")
target_link_options(lakehand_options INTERFACE -pthread -Wl,--as-needed)
target_link_libraries(lakehand_options INTERFACE
  arrow arrow_compute orc parquet
  aws-cpp-sdk-core aws-cpp-sdk-s3 aws-crt-cpp crypto curl ssl
  bz2 lz4 lzma snappy z zstd
  fmt pq simdjson sqlite3 thrift utf8proc xxhash yaml-cpp)

# Parsing these headers is most of a small file's compile time.
set(common_headers
  <algorithm> <atomic> <chrono> <expected> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <set>
  <span> <string> <thread> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h> <fmt/ranges.h>
  <nlohmann/json.hpp>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.cc$")
# The folders that work on rows, and so on Arrow.
set(row_folders "/src/(parquet|changes|hudi|merge|jobs/cdc)/")
set(row_sources ${sources})
list(FILTER row_sources INCLUDE REGEX "${row_folders}")
list(FILTER sources EXCLUDE REGEX "${row_folders}")

# snowflake-setup prints this handler, so the program carries its text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS python/snowflake_handler.py)
file(READ python/snowflake_handler.py snowflake_handler)
configure_file(cmake/snowflake_handler.cc.in snowflake_handler.cc @ONLY)
list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/snowflake_handler.cc")
include(cmake/page.cmake)

add_library(lakehand_core OBJECT ${sources})
target_precompile_headers(lakehand_core PRIVATE ${common_headers})
add_library(lakehand_rows OBJECT ${row_sources})
target_precompile_headers(lakehand_rows PRIVATE ${common_headers} <arrow/api.h>)

set(version_source "${CMAKE_CURRENT_BINARY_DIR}/version.cc")
add_custom_target(version BYPRODUCTS "${version_source}" COMMENT "Reading the commit" VERBATIM COMMAND "${CMAKE_COMMAND}"
  "-DVERSION=${PROJECT_VERSION}" "-DOUTPUT=${version_source}" -P "${CMAKE_CURRENT_SOURCE_DIR}/cmake/version.cmake")
target_sources(lakehand_core PRIVATE "${version_source}")
set_source_files_properties("${version_source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_executable(lakehand src/cli/main.cc)
# An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH, which Hadoop and Airflow hosts point at other libraries.
target_link_options(lakehand PRIVATE -Wl,--disable-new-dtags)
target_link_libraries(lakehand PRIVATE lakehand_core lakehand_rows)
foreach(target lakehand lakehand_core lakehand_rows)
  target_link_libraries(${target} PRIVATE lakehand_options)
endforeach()

if(LAKEHAND_SANITIZER)
  include(cmake/sanitizers.cmake)
else()
  target_compile_options(lakehand_options INTERFACE
    -Wall -Wextra -Werror -Wno-missing-field-initializers -fpch-preprocess)
  set_property(TARGET lakehand lakehand_core lakehand_rows APPEND PROPERTY COMPILE_OPTIONS -O2)
endif()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*.cc)
add_executable(lakehand_tests EXCLUDE_FROM_ALL ${test_sources})
target_include_directories(lakehand_tests PRIVATE tests/unit)
target_precompile_headers(lakehand_tests PRIVATE ${common_headers} <arrow/api.h> <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(lakehand_tests PRIVATE lakehand_core lakehand_rows lakehand_options gmock gtest gtest_main)
