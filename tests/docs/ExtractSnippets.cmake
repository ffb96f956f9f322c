# Writes the ```cpp blocks of `pages` to `output`, with the pages' own names and lines.
#
# A block that has `int main`, or begins with "// At global scope", stands at global scope. Any other
# is the body of a function in which `engine` exists. Text never becomes a list here, as it has
# semicolons and brackets.
cmake_minimum_required(VERSION 4.4)

set(unit "#include \"prelude.hpp\"\n")
set(count 0)
foreach(page IN LISTS pages)
  file(READ "${page}" rest)
  set(line 1)
  while(rest MATCHES "```cpp *\n")
    string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
    string(LENGTH "${CMAKE_MATCH_0}" fence)
    math(EXPR start "${start} + ${fence}")
    string(SUBSTRING "${rest}" 0 ${start} before)
    string(SUBSTRING "${rest}" ${start} -1 rest)
    string(REGEX MATCHALL "\n" line_ends "${before}")
    list(LENGTH line_ends lines)
    math(EXPR line "${line} + ${lines}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} code)

    math(EXPR count "${count} + 1")
    set(place "#line ${line} \"${page}\"\n")
    if(code MATCHES "int main|^ *// At global scope")
      string(REPLACE "int main" "int main_${count}" code "${code}")
      string(APPEND unit "${place}${code}")
    else()
      string(APPEND unit "void snippet_${count}() {\nclinch::Engine engine;\n{\n${place}${code}}\n}\n")
    endif()
  endwhile()
endforeach()

if(count EQUAL 0)
  message(FATAL_ERROR "No snippet was found in ${pages}")
endif()
file(WRITE "${output}" "${unit}")
