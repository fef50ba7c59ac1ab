# surmise_add_model(TARGET MODEL [NAME name] [flags of `surmise compile`...])
#
# Compiles MODEL whenever it changes, builds name.c into TARGET, and puts name.h on its include
# path. The name is the file's, without its extension, unless given.
function(surmise_add_model target model)
    cmake_parse_arguments(PARSE_ARGV 2 given "" NAME "")
    get_filename_component(model "${model}" ABSOLUTE)
    get_filename_component(name "${model}" NAME_WLE)
    if(given_NAME)
        set(name "${given_NAME}")
    endif()
    if(NOT TARGET surmise::command)
        message(FATAL_ERROR "The surmise command was not found; set SURMISE_EXECUTABLE.")
    endif()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/surmise_models/${target}")
    add_custom_command(
        OUTPUT "${folder}/${name}.c" "${folder}/${name}.h" "${folder}/${name}.smi"
        COMMAND surmise::command compile "${model}" -o "${folder}/${name}" ${given_UNPARSED_ARGUMENTS}
        DEPENDS "${model}" surmise::command
        COMMENT "Compiling the model ${name}"
        VERBATIM)
    if(NOT CMAKE_C_COMPILER_LOADED)
        set_source_files_properties("${folder}/${name}.c" PROPERTIES LANGUAGE CXX)
    endif()
    target_sources(${target} PRIVATE "${folder}/${name}.c" "${folder}/${name}.h")
    target_include_directories(${target} PRIVATE "${folder}")
endfunction()
