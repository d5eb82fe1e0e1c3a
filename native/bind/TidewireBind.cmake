# tidewire_bind(<target> <config.json> [COMMAND <word>...])
#
# Generates the bindings into the build folder and adds them to the target. The tool runs while CMake configures, since
# only it knows how many files there are. A build runs it again when the config or any header that it read has changed.
function(tidewire_bind target config)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" COMMAND)
  if(NOT ARG_COMMAND)
    find_program(TIDEWIRE_NODE node REQUIRED)
    set(ARG_COMMAND "${TIDEWIRE_NODE}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../bin/tidewire.js")
  endif()
  get_filename_component(config "${config}" ABSOLUTE)
  get_filename_component(name "${config}" NAME_WLE)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/tidewire_bind/${target}/${name}")

  execute_process(
    COMMAND ${ARG_COMMAND} bind "${config}" --out "${out}" --inputs "${out}/inputs.txt"
    RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "tidewire bind failed for ${config}")
  endif()

  file(STRINGS "${out}/inputs.txt" inputs ENCODING UTF-8)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  file(GLOB sources "${out}/*.cpp")
  get_filename_component(folder "${config}" DIRECTORY)
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PUBLIC "${out}" "${folder}")
  target_compile_features(${target} PUBLIC cxx_std_17)
endfunction()
