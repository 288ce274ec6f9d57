find_package(absl REQUIRED)
find_package(BZip2 REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET libdeflate liblz4 libzstd snappy zlib)
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(seqfs_container STATIC)
add_sources(seqfs_container *.cc)
target_include_directories(seqfs_container PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(seqfs_container
  PUBLIC absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
         absl::strings fmt::fmt Threads::Threads
  PRIVATE BZip2::BZip2 PkgConfig::CODECS)
