find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.10)

add_executable(seqfs)
add_sources(seqfs *.cc)
set_target_properties(seqfs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(seqfs PRIVATE FUSE_USE_VERSION=35 SEQFS_VERSION="${PROJECT_VERSION}")
target_link_libraries(seqfs PRIVATE seqfs_container CLI11::CLI11 nlohmann_json::nlohmann_json
                                    PkgConfig::FUSE)
# Abseil names thirty libraries, and each one that is loaded slows the start of every command.
target_link_options(seqfs PRIVATE LINKER:--as-needed)
# Debian's own C++ runtime is older than the compiler's, and the program has to run with it.
if(NOT SEQFS_SANITIZE)
  target_link_options(seqfs PRIVATE -static-libstdc++ -static-libgcc)
endif()

# The program finds its own headers through a link, because the project's root on its include path
# would bring the library's private headers within reach. main.cc checks that they are not.
set(own_headers ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${own_headers})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${own_headers}/fusefs SYMBOLIC)
target_include_directories(seqfs PRIVATE ${own_headers})

install(TARGETS seqfs)
