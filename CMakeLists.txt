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
  arrow orc parquet
  aws-cpp-sdk-core aws-cpp-sdk-s3 aws-crt-cpp crypto curl ssl
  bz2 lzma snappy z zstd
  fmt pq rdkafka roaring simdjson sqlite3 thrift utf8proc xxhash yaml-cpp)

include(cmake/components.cmake)
include(cmake/embedded_files.cmake)

# Optimising is most of the compile time, so each folder gets as much of it as its work needs. A folder that is not
# named here belongs to the component of its parent.
# These work on every row or byte.
add_component(rows -O2 HEADERS <arrow/api.h> FOLDERS rows parquet orc iceberg/rows changes merge jobs/diff
  jobs/cdc/rounds jobs/cdc/target/hudi/rounds jobs/cdc/target/iceberg/rounds jobs/maintain/rewrite capture/postgres/rows)
add_component(bytes -O2 FOLDERS base storage avro iceberg jobs/inventory)
# These work on every file of a table.
add_component(files -O1 HEADERS <arrow/api.h> FOLDERS net storage/s3 hudi capture jobs report/page)
# These run once for a command or a table, and mostly wait for a service.
add_component(services -Og
  FOLDERS catalog jobs/demo jobs/migrate jobs/refs jobs/snowflake_setup jobs/sync doctor report monitor config app cli)
add_sources_to_components()
target_sources(lakehand_services PRIVATE ${embedded_sources})

set(version_source "${CMAKE_CURRENT_BINARY_DIR}/version.cc")
add_custom_target(version BYPRODUCTS "${version_source}" COMMENT "Reading the commit" VERBATIM COMMAND "${CMAKE_COMMAND}"
  "-DVERSION=${PROJECT_VERSION}" "-DOUTPUT=${version_source}" -P "${CMAKE_CURRENT_SOURCE_DIR}/cmake/version.cmake")
target_sources(lakehand_services PRIVATE "${version_source}")
set_source_files_properties("${version_source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_program(lakehand -Og src/cli/main.cc)
# An RPATH, unlike a RUNPATH, comes before LD_LIBRARY_PATH, which Hadoop and Airflow hosts point at other libraries.
target_link_options(lakehand PRIVATE -Wl,--disable-new-dtags)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/unit/*.cc)
add_program(lakehand_tests -O0 ${test_sources})
compile_by_folder(lakehand_tests_objects ${test_sources})
target_include_directories(lakehand_tests_objects PRIVATE tests/unit)
target_precompile_headers(lakehand_tests_objects PRIVATE ${common_headers} <arrow/api.h> <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(lakehand_tests PRIVATE gmock gtest gtest_main lz4)

if(LAKEHAND_SANITIZER)
  include(cmake/sanitizers.cmake)
else()
  # GCC treats an included source file as a header, and warns of the anonymous types in its classes.
  target_compile_options(lakehand_options INTERFACE
    -Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-subobject-linkage -fpch-preprocess)
endif()
