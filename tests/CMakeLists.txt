find_package(doctest REQUIRED)

add_executable(seqfs_tests)
add_sources(seqfs_tests support/*.cc *_test.cc)
# It defines doctest's implementation, so it has to include that header first.
set_source_files_properties(support/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(seqfs_tests PRIVATE seqfs_container doctest::doctest)
target_compile_definitions(seqfs_tests PRIVATE
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS DOCTEST_CONFIG_USE_STD_HEADERS
  SEQFS_PROGRAM="$<TARGET_FILE:seqfs>" SEQFS_SOURCE="${PROJECT_SOURCE_DIR}"
  SEQFS_BUILD="${PROJECT_BINARY_DIR}")
target_compile_options(seqfs_tests PRIVATE -O1)
add_dependencies(seqfs_tests seqfs)
add_test(NAME seqfs_tests COMMAND seqfs_tests)

option(SEQFS_FUZZ "Build the libFuzzer target; needs clang" OFF)
if(SEQFS_FUZZ)
  add_executable(seqfs_fuzz fuzz/parsers.cc)
  target_link_libraries(seqfs_fuzz PRIVATE seqfs_container)
  target_link_options(seqfs_fuzz PRIVATE -fsanitize=fuzzer)
endif()
