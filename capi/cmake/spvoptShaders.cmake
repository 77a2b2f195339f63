# spvopt_add_shaders(<target> SOURCES <file>...
#                    [FLAGS <flag>...]
#                    [COMPILE <command>... [COMMAND <command>...]...]
#                    [DEPENDS <file or target>...]
#                    [BASE_DIRECTORY <folder>] [OUTPUT_DIRECTORY <folder>] [OUTPUT_VARIABLE <variable>])
#
# Adds a target that makes an optimized module of each source. docs/c-api.md describes the arguments.
cmake_policy(VERSION 3.21...4.4)

function(spvopt_add_shaders target)
    cmake_parse_arguments(PARSE_ARGV 1 arg ""
        "BASE_DIRECTORY;OUTPUT_DIRECTORY;OUTPUT_VARIABLE" "SOURCES;FLAGS;COMPILE;DEPENDS")
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
        message(FATAL_ERROR "Call it as spvopt_add_shaders(${target} SOURCES <file>... [FLAGS <flag>...] ...)")
    endif()
    if(NOT TARGET spvopt::program)
        message(FATAL_ERROR "spvopt_add_shaders needs the program, and spvopt was built with SPVOPT_BUILD_PROGRAM off")
    endif()
    if(NOT arg_OUTPUT_DIRECTORY)
        set(arg_OUTPUT_DIRECTORY "${target}")
    endif()
    cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    set(base "${arg_BASE_DIRECTORY}")
    cmake_path(ABSOLUTE_PATH base NORMALIZE)

    set(outputs "")
    foreach(source IN LISTS arg_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        _spvopt_module_name("${source}" "${base}" name)
        cmake_path(APPEND arg_OUTPUT_DIRECTORY "${name}" OUTPUT_VARIABLE output)
        if(output IN_LIST outputs OR output STREQUAL source)
            message(FATAL_ERROR "spvopt_add_shaders: ${source} would be written over ${output}")
        endif()
        list(APPEND outputs "${output}")

        set(module "${source}")
        if(arg_COMPILE)
            set(module "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.unoptimized/${name}")
            _spvopt_compile("${source}" "${module}" "${arg_COMPILE}" "${arg_DEPENDS}")
        endif()
        # spvopt leaves an output alone if it would not change. Only Ninja then knows that the rule has run.
        set(touch "")
        if(NOT CMAKE_GENERATOR MATCHES Ninja)
            set(touch COMMAND "${CMAKE_COMMAND}" -E touch "${output}")
        endif()
        add_custom_command(OUTPUT "${output}"
            COMMAND spvopt::program ${arg_FLAGS} "${module}" -o "${output}" ${touch}
            DEPENDS "${module}" spvopt::program ${arg_DEPENDS}
            WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
            COMMENT "Optimizing ${name}"
            VERBATIM)
    endforeach()

    add_custom_target(${target} ALL DEPENDS ${outputs})
    if(arg_OUTPUT_VARIABLE)
        set(${arg_OUTPUT_VARIABLE} "${outputs}" PARENT_SCOPE)
    endif()
endfunction()

# The path of a source's module in the output folder: sky.wgsl and sky.spv give sky.spv, and sky.frag sky.frag.spv.
function(_spvopt_module_name source base result)
    cmake_path(IS_PREFIX base "${source}" NORMALIZE is_inside)
    if(is_inside)
        file(RELATIVE_PATH name "${base}" "${source}")
    else()
        cmake_path(GET source FILENAME name)
    endif()
    string(REGEX REPLACE "\\.(spv|wgsl|glsl|hlsl|slang)$" "" name "${name}")
    set(${result} "${name}.spv" PARENT_SCOPE)
endfunction()

# The compiler has a rule of its own, so that a change to spvopt's flags does not run it again.
function(_spvopt_compile source module command depends)
    set(depfile "")
    set(mend_depfile "")
    if(command MATCHES "<DEPFILE>")
        set(depfile DEPFILE "${module}.d")
        set(mend_depfile
            COMMAND "${CMAKE_COMMAND}" "-DMODULE=${module}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/spvoptDepfile.cmake")
    endif()
    string(REPLACE "<DEPFILE>" "${module}.d" command "${command}")
    string(REPLACE "<OUTPUT>" "${module}" command "${command}")
    string(REPLACE "<SOURCE>" "${source}" command "${command}")
    cmake_path(GET module PARENT_PATH folder)
    cmake_path(GET source FILENAME name)
    add_custom_command(OUTPUT "${module}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND ${command}
        ${mend_depfile}
        DEPENDS "${source}" ${depends}
        ${depfile}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        COMMENT "Compiling ${name}"
        VERBATIM)
endfunction()
