find_package(CLI11 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.10)
pkg_check_modules(SOURCE_CODECS REQUIRED IMPORTED_TARGET libdeflate liblz4 liblzma)

add_executable(seqfs)
add_sources(seqfs *.cc)
set_target_properties(seqfs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(seqfs PRIVATE FUSE_USE_VERSION=35 SEQFS_VERSION="${PROJECT_VERSION}")
target_link_libraries(seqfs PRIVATE seqfs_container CLI11::CLI11 LibArchive::LibArchive
                                    nlohmann_json::nlohmann_json PkgConfig::FUSE
                                    PkgConfig::SOURCE_CODECS)
install(TARGETS seqfs)
