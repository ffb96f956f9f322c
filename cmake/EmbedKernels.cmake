# clinch_embed_kernels(<target> <file>... [NAME <identifier>] [INCLUDE_DIRS <folder>...])
#
# Compiles the files, and the headers that they include, into the target. The generated header
# "<identifier>.hpp" declares `extern const clinch::Embedded <identifier>;`. The default name is
# "<target>_kernels". A header whose name a macro computes has to be listed among the files.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  cmake_policy(PUSH)
  cmake_policy(VERSION 4.4)
  function(clinch_embed_kernels target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" NAME INCLUDE_DIRS)
    if(NOT arg_UNPARSED_ARGUMENTS)
      message(FATAL_ERROR "clinch_embed_kernels(${target}) names no file")
    endif()
    if(NOT arg_NAME)
      set(arg_NAME ${target}_kernels)
    endif()
    string(MAKE_C_IDENTIFIER "${arg_NAME}" name)
    foreach(list UNPARSED_ARGUMENTS INCLUDE_DIRS)
      set(${list} "")
      foreach(path IN LISTS arg_${list})
        cmake_path(ABSOLUTE_PATH path NORMALIZE)
        list(APPEND ${list} "${path}")
      endforeach()
    endforeach()

    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded)
    file(CONFIGURE OUTPUT ${folder}/${name}.hpp CONTENT
         "#pragma once\n#include <clinch/compile/source.hpp>\nextern const clinch::Embedded ${name};\n")
    add_custom_command(OUTPUT ${folder}/${name}.cpp
      COMMAND ${CMAKE_COMMAND} -Dname=${name} -Doutput=${folder}/${name}.cpp
              "-Dfiles=${UNPARSED_ARGUMENTS}" "-Dinclude_dirs=${INCLUDE_DIRS}"
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${UNPARSED_ARGUMENTS} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPFILE ${folder}/${name}.cpp.d
      COMMENT "Embedding ${name}" VERBATIM)
    target_sources(${target} PRIVATE ${folder}/${name}.cpp)
    set_source_files_properties(${folder}/${name}.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_include_directories(${target} PRIVATE ${folder})
  endfunction()
  cmake_policy(POP)
  return()
endif()

# From here on, the build step.
cmake_minimum_required(VERSION 4.4)

# Follows the includes in every conditional branch; one that is not found may be in a dead one.
set(found "")
while(files)
  list(POP_FRONT files file)
  if(file IN_LIST found)
    continue()
  endif()
  list(APPEND found "${file}")
  cmake_path(GET file PARENT_PATH beside)
  file(READ "${file}" text)
  string(REGEX MATCHALL "#[ \t]*include[ \t]*[\"<][^\">;\n]+" includes "${text}")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "[^\"<]+$" include "${include}")
    foreach(base IN LISTS beside include_dirs)
      cmake_path(ABSOLUTE_PATH include BASE_DIRECTORY "${base}" NORMALIZE OUTPUT_VARIABLE path)
      if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}")
        list(APPEND files "${path}")
      endif()
    endforeach()
  endforeach()
endwhile()

# Names are paths from the folder that holds them all.
list(GET found 0 root)
cmake_path(GET root PARENT_PATH root)
foreach(path IN LISTS found include_dirs)
  cmake_path(IS_PREFIX root "${path}" inside)
  cmake_path(HAS_RELATIVE_PART root can_rise)
  while(can_rise AND NOT inside)
    cmake_path(GET root PARENT_PATH root)
    cmake_path(IS_PREFIX root "${path}" inside)
    cmake_path(HAS_RELATIVE_PART root can_rise)
  endwhile()
endforeach()

# Defines an array of the bytes in `hex`, and appends a view of it to the variable `list`.
set(arrays "")
set(count 0)
macro(add_bytes hex list)
  math(EXPR count "${count} + 1")
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  string(APPEND arrays "constexpr char bytes${count}[] = {${bytes}0};\n")
  string(APPEND ${list} "std::string_view(bytes${count}, sizeof bytes${count} - 1), ")
endmacro()
macro(add_name path list)
  file(RELATIVE_PATH relative "${root}" "${path}")
  string(HEX "${relative}" name_hex)
  add_bytes("${name_hex}" ${list})
endmacro()

set(file_list "")
set(depfile "")
foreach(file IN LISTS found)
  string(APPEND file_list "{")
  add_name("${file}" file_list)
  file(READ "${file}" text_hex HEX)
  add_bytes("${text_hex}" file_list)
  string(APPEND file_list "},\n")
  string(REGEX REPLACE "([ #])" "\\\\\\1" escaped "${file}")
  string(REPLACE "$" "$$" escaped "${escaped}")
  string(APPEND depfile " ${escaped}")
endforeach()
set(folder_list "")
foreach(folder IN LISTS include_dirs)
  add_name("${folder}" folder_list)
endforeach()
list(LENGTH include_dirs folder_count)

string(REGEX REPLACE "([ #])" "\\\\\\1" escaped "${output}")
file(WRITE "${output}.d" "${escaped}:${depfile}\n")
file(WRITE "${output}" "#include \"${name}.hpp\"\n#include <array>\nnamespace {\n${arrays}"
  "constexpr clinch::Embedded::File embedded_files[] = {\n${file_list}};\n"
  "constexpr std::array<std::string_view, ${folder_count}> embedded_folders{${folder_list}};\n}\n"
  "constinit const clinch::Embedded ${name}{embedded_files, embedded_folders};\n")
