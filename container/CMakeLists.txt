find_package(absl REQUIRED)
find_package(BZip2 REQUIRED)
find_package(fmt REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
set(modules libdeflate liblz4 liblzma libzstd snappy zlib)
if(SEQFS_LZO)
  list(APPEND modules lzo2)
endif()
if(SEQFS_REMOTE)
  # All libraries are looked for in the first module's folder first, and these are the ones that
  # people bring in a prefix of their own.
  list(PREPEND modules libcrypto libcurl pugixml)
endif()
pkg_check_modules(SEQFS_LIBRARIES REQUIRED IMPORTED_TARGET ${modules})
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_library(seqfs_container STATIC)
add_sources(seqfs_container *.cc)
set_target_properties(seqfs_container PROPERTIES EXPORT_NAME container)
target_compile_features(seqfs_container PUBLIC cxx_std_23)
target_include_directories(seqfs_container PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(seqfs_container
  PUBLIC absl::btree absl::cleanup absl::flat_hash_map absl::flat_hash_set absl::function_ref
         absl::strings fmt::fmt Threads::Threads
  PRIVATE BZip2::BZip2 LibArchive::LibArchive PkgConfig::SEQFS_LIBRARIES
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The public headers include only each other and the standard library.
set(public_headers
  check.h codec_names.h container.h content.h convert.h extract.h info.h location.h node.h
  options.h pack.h records.h walk.h
  base/abandonment.h base/attributes.h base/descriptor.h base/error.h base/observer.h base/path.h
  base/task.h base/text.h)

# Whatever links to the library sees these headers and no others: once it is installed as copies,
# and in this build through a folder of links.
set(linked_headers ${CMAKE_CURRENT_BINARY_DIR}/include)
set(installed_headers ${CMAKE_INSTALL_INCLUDEDIR}/seqfs)
file(REMOVE_RECURSE ${linked_headers})
foreach(header ${public_headers})
  get_filename_component(folder container/${header} DIRECTORY)
  file(MAKE_DIRECTORY ${linked_headers}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${header} ${linked_headers}/container/${header}
       SYMBOLIC)
  install(FILES ${header} DESTINATION ${installed_headers}/${folder})
endforeach()
target_include_directories(seqfs_container INTERFACE
  $<BUILD_INTERFACE:${linked_headers}> $<INSTALL_INTERFACE:${installed_headers}>)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/seqfs)
configure_file(seqfs-config.cmake.in seqfs-config.cmake @ONLY)
write_basic_package_version_file(seqfs-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS seqfs_container EXPORT seqfs-targets)
install(EXPORT seqfs-targets NAMESPACE seqfs:: DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/seqfs-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/seqfs-config-version.cmake DESTINATION ${package_folder})
