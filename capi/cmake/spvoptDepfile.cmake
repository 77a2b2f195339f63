# cmake -DMODULE=<file> -P spvoptDepfile.cmake, in the folder that the compiler ran in
#
# Mends <file>.d. DXC and glslc escape no spaces there, and glslang escapes brackets, which CMake does not expect. Make
# would then miss a changed header, and Ninja would always rebuild. All that a depfile lists exists, which shows where
# each path ends. A relative path is made absolute too, as CMake would look for it in the build folder.
cmake_policy(VERSION 3.21...4.4)

set(blanks "[ \t\r\n]*")
set(word "(\\\\ |[^ \t\r\n])+")

file(READ "${MODULE}.d" rest)
string(FIND "${rest}" ": " colon)
if(colon LESS 0)
    return()
endif()
string(SUBSTRING "${rest}" ${colon} -1 rest)
string(REPLACE " " "\\ " mended "${MODULE}")
while(rest MATCHES "^(${blanks})(${word})(.*)$")
    string(APPEND mended "${CMAKE_MATCH_1}")
    set(entry "${CMAKE_MATCH_2}")
    set(rest "${CMAKE_MATCH_4}")
    string(REGEX REPLACE "\\\\([][ #:])" "\\1" path "${entry}")
    set(after "${rest}")
    while(TRUE)
        cmake_path(ABSOLUTE_PATH path OUTPUT_VARIABLE file)
        if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
            string(REPLACE " " "\\ " entry "${file}")
            set(rest "${after}")
            break()
        endif()
        # The path may go on with the next word of its line, unless that starts at the root.
        if(NOT after MATCHES "^( +[^ /\r\n][^ \r\n]*)(.*)$")
            break()
        endif()
        string(APPEND path "${CMAKE_MATCH_1}")
        set(after "${CMAKE_MATCH_2}")
    endwhile()
    string(APPEND mended "${entry}")
endwhile()
file(WRITE "${MODULE}.d" "${mended}\n")
