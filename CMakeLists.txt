cmake_minimum_required(VERSION 4.4)
project(seqfs VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Mount Hadoop SequenceFiles and MapFiles as directories")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "seqfs needs GCC 16, and ${CMAKE_CXX_COMPILER} is "
                      "${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX, in a new build folder.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(BUILD_TESTING "Build the tests" ON)
option(SEQFS_REMOTE "Read containers at WebHDFS, S3 and HTTP URLs" ON)
option(SEQFS_LZO "Read and write LZO through liblzo2, which is under the GPL" OFF)
option(SEQFS_WERROR "Treat warnings as errors" OFF)
option(SEQFS_UNITY "Compile each folder as one unit" ON)
set(SEQFS_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

# GCC takes the anonymous namespaces of a unity build for those of a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# Debian 12's Abseil includes <ciso646>, to which libstdc++ answers with a #warning, and its
# assertions use <cstdint> without including it.
add_compile_options(-Wno-cpp "SHELL:-include cstdint")
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${SEQFS_WERROR}>:-Werror>)
add_compile_definitions(SEQFS_REMOTE=$<BOOL:${SEQFS_REMOTE}> SEQFS_LZO=$<BOOL:${SEQFS_LZO}>)
if(SEQFS_SANITIZE)
  add_compile_options(-fsanitize=${SEQFS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SEQFS_SANITIZE})
  # As two shared libraries, GCC's ASan and UBSan do not both write their reports to `log_path`.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_link_options(-static-libasan -static-libubsan)
  endif()
endif()

# Adds the sources that match the patterns. Those of one folder compile as one unit, which takes a
# third of the time.
function(add_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  if(NOT SEQFS_REMOTE)
    list(FILTER sources EXCLUDE REGEX "/(container|tests)/(remote|cluster)/[^/]*$")
  endif()
  if(NOT SEQFS_LZO)
    list(FILTER sources EXCLUDE REGEX "/codec/lzo.cc$")
  endif()
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SEQFS_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(container)
add_subdirectory(fusefs)

install(FILES man/seqfs.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/seqfs.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
install(FILES man/completion/seqfs.bash RENAME seqfs
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(PROGRAMS scripts/umount.fuse.seqfs TYPE SBIN)
# Debian's zsh looks in site-functions only below /usr/local, and in vendor-completions only below
# /usr. Which prefix it is shows only at installation.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX MATCHES \"(^|/)usr$\" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  file(INSTALL \"${PROJECT_SOURCE_DIR}/man/completion/_seqfs\"
       DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_DATADIR}/zsh/\${folder}\")")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The seqfs developers")
set(CPACK_PACKAGE_DESCRIPTION "A FUSE filesystem, and commands to list, pack, extract, convert and
check such containers without a JVM.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS fuse3)
# To build against the library.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libabsl-dev, libarchive-dev, libbz2-dev, libcurl4-openssl-dev, \
libdeflate-dev, libfmt-dev, liblz4-dev, liblzma-dev, libpugixml-dev, libsnappy-dev, libssl-dev, \
libzstd-dev, pkgconf, zlib1g-dev")
include(CPack)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
