# Installs the libraries, the headers and the program, with the files by which CMake and pkg-config find them. Those
# hold relative paths, so the prefix can be moved.

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/spvopt")
set(shared_folder "${CMAKE_INSTALL_LIBDIR}")
if(WIN32)
    set(shared_folder "${CMAKE_INSTALL_BINDIR}")
    install(FILES "${library_folder}/${import_name}" TYPE LIB)
endif()
install(FILES "${library_folder}/${static_name}" TYPE LIB)
install(PROGRAMS "${library_folder}/${shared_name}" DESTINATION "${shared_folder}")
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES ../LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/licenses/spvopt")
if(program)
    install(PROGRAMS "${program}" TYPE BIN RENAME ${program_name})
endif()

configure_package_config_file(cmake/spvoptConfig.cmake.in spvoptConfig.cmake
    INSTALL_DESTINATION "${package_folder}"
    PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_folder
    NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# The C interface only grows.
write_basic_package_version_file(spvoptConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
    "${CMAKE_CURRENT_BINARY_DIR}/spvoptConfig.cmake" "${CMAKE_CURRENT_BINARY_DIR}/spvoptConfigVersion.cmake"
    cmake/spvoptDepfile.cmake cmake/spvoptShaders.cmake cmake/spvoptTargets.cmake
    DESTINATION "${package_folder}")

file(RELATIVE_PATH to_includes "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH to_programs "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_BINDIR}")
list(TRANSFORM system_libraries PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)
configure_file(cmake/spvopt.pc.in spvopt.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/spvopt.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
