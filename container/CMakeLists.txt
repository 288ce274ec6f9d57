find_package(absl REQUIRED)
find_package(BZip2 REQUIRED)
find_package(fmt REQUIRED)
set(modules libdeflate liblz4 libzstd snappy zlib)
if(SEQFS_REMOTE)
  find_package(nlohmann_json REQUIRED)
  # All libraries are looked for in the first module's folder first, and these are the ones that
  # people bring in a prefix of their own.
  list(PREPEND modules libcrypto libcurl pugixml)
endif()
pkg_check_modules(SEQFS_LIBRARIES REQUIRED IMPORTED_TARGET ${modules})
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(seqfs_container STATIC)
add_sources(seqfs_container *.cc)
set_target_properties(seqfs_container PROPERTIES EXPORT_NAME container)
target_compile_features(seqfs_container PUBLIC cxx_std_20)
target_include_directories(seqfs_container PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/seqfs>)
target_link_libraries(seqfs_container
  PUBLIC absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
         absl::strings fmt::fmt Threads::Threads
  PRIVATE BZip2::BZip2 PkgConfig::SEQFS_LIBRARIES
          $<BUILD_INTERFACE:$<$<BOOL:${SEQFS_REMOTE}>:nlohmann_json::nlohmann_json>>)

# The public headers include only each other and the standard library.
set(include_folder ${CMAKE_INSTALL_INCLUDEDIR}/seqfs/container)
install(FILES check.h codec_names.h container.h convert.h info.h location.h node.h options.h pack.h
              walk.h
        DESTINATION ${include_folder})
install(FILES base/abandonment.h base/attributes.h base/descriptor.h base/error.h base/observer.h
              base/path.h base/task.h base/text.h
        DESTINATION ${include_folder}/base)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/seqfs)
configure_file(seqfs-config.cmake.in seqfs-config.cmake @ONLY)
write_basic_package_version_file(seqfs-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS seqfs_container EXPORT seqfs-targets)
install(EXPORT seqfs-targets NAMESPACE seqfs:: DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/seqfs-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/seqfs-config-version.cmake DESTINATION ${package_folder})
