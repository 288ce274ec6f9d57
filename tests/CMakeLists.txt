find_package(CLI11 REQUIRED)
find_package(doctest REQUIRED)

# Tests build much sooner this way, and spend their time in the library.
add_compile_options(-O1)

# Unlike the program, tests may include the library's private headers.
include_directories(${PROJECT_SOURCE_DIR})

add_library(seqfs_test_support STATIC)
add_sources(seqfs_test_support support/*.cc)
target_link_libraries(seqfs_test_support PUBLIC seqfs_container doctest::doctest)
target_compile_definitions(seqfs_test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS
  SEQFS_PROGRAM="$<TARGET_FILE:seqfs>" SEQFS_SOURCE="${PROJECT_SOURCE_DIR}")

add_executable(seqfs_tests main.cc)
add_sources(seqfs_tests *_test.cc remote/*.cc)
target_link_libraries(seqfs_tests PRIVATE seqfs_test_support)
if(SEQFS_REMOTE)
  pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)
  target_link_libraries(seqfs_tests PRIVATE PkgConfig::HTTPLIB)
endif()
add_dependencies(seqfs_tests seqfs)
add_test(NAME seqfs_tests COMMAND seqfs_tests)

add_executable(seqfs_bench)
add_sources(seqfs_bench bench/*.cc)
# It defines doctest's implementation, so it has to be the first to include that header.
set_source_files_properties(bench/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(seqfs_bench PRIVATE seqfs_test_support CLI11::CLI11)
add_dependencies(seqfs_bench seqfs seqfs_floor)

pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3)
add_executable(seqfs_floor floor/floor.cc ../fusefs/mount/request_loop.cc)
set_target_properties(seqfs_floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(seqfs_floor PRIVATE FUSE_USE_VERSION=35)
target_compile_options(seqfs_floor PRIVATE -O3)
target_link_libraries(seqfs_floor PRIVATE seqfs_container PkgConfig::FUSE)

option(SEQFS_FUZZ "Build the libFuzzer target; needs clang" OFF)
if(SEQFS_FUZZ)
  add_executable(seqfs_fuzz fuzz/parsers.cc)
  target_link_libraries(seqfs_fuzz PRIVATE seqfs_container)
  target_link_options(seqfs_fuzz PRIVATE -fsanitize=fuzzer)
endif()
