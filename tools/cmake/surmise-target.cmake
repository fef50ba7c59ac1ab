# Sets `out` to the Rust target that matches the C compiler and its flags, or to "host" or "none".
# It asks the compiler, so the core and float ABI must be in CMAKE_C_FLAGS or in an earlier
# add_compile_options. SURMISE_RUST_TARGET overrides the choice.
function(surmise_rust_target out)
    if(SURMISE_RUST_TARGET)
        set(${out} "${SURMISE_RUST_TARGET}" PARENT_SCOPE)
        return()
    endif()
    set(language C)
    if(NOT CMAKE_C_COMPILER_LOADED)
        set(language CXX)
    endif()
    separate_arguments(flags NATIVE_COMMAND "${CMAKE_${language}_FLAGS}")
    get_directory_property(options COMPILE_OPTIONS)
    string(GENEX_STRIP "${options}" options)
    list(FILTER options INCLUDE REGEX "^(-m|--target)")
    if(CMAKE_${language}_COMPILER_TARGET)
        list(APPEND flags "--target=${CMAKE_${language}_COMPILER_TARGET}")
    endif()
    set(empty "${CMAKE_BINARY_DIR}/CMakeFiles/surmise_probe.c")
    file(WRITE "${empty}" "")
    execute_process(COMMAND "${CMAKE_${language}_COMPILER}" ${flags} ${options} -dM -E "${empty}"
        OUTPUT_VARIABLE macros ERROR_QUIET)

    set(abi eabi)
    if(macros MATCHES "__ARM_PCS_VFP ")
        set(abi eabihf)
    endif()
    if(macros MATCHES "__ARM_ARCH_6M__ ")
        set(target thumbv6m-none-eabi)
    elseif(macros MATCHES "__ARM_ARCH_7M__ ")
        set(target thumbv7m-none-eabi)
    elseif(macros MATCHES "__ARM_ARCH_7EM__ ")
        set(target thumbv7em-none-${abi})
    elseif(macros MATCHES "__ARM_ARCH_8M_BASE__ ")
        set(target thumbv8m.base-none-eabi)
    elseif(macros MATCHES "__ARM_ARCH_8(_1)?M_MAIN__ ")
        set(target thumbv8m.main-none-${abi})
    elseif(macros MATCHES "__riscv_xlen 32" AND macros MATCHES "__riscv_float_abi_single ")
        set(target riscv32imafc-unknown-none-elf)
    elseif(macros MATCHES "__riscv_xlen 32" AND macros MATCHES "__riscv_float_abi_soft "
           AND macros MATCHES "__riscv_mul " AND macros MATCHES "__riscv_compressed ")
        set(target riscv32imc-unknown-none-elf)
        if(macros MATCHES "__riscv_atomic ")
            set(target riscv32imac-unknown-none-elf)
        endif()
    elseif(CMAKE_CROSSCOMPILING)
        set(target none)
    else()
        set(target host)
    endif()
    set(${out} "${target}" PARENT_SCOPE)
endfunction()

# Defines a surmise::surmise that stops the build of whatever links it, and says why. Standalone
# models link nothing, so they still build.
function(surmise_refuse_library reason)
    add_custom_target(surmise_library
        COMMAND "${CMAKE_COMMAND}" -E echo "${reason} STANDALONE models need no library."
        COMMAND "${CMAKE_COMMAND}" -E false
        VERBATIM)
    add_library(surmise::surmise INTERFACE IMPORTED GLOBAL)
    add_dependencies(surmise::surmise surmise_library)
endfunction()

set(SURMISE_NO_RUST_TARGET "Surmise knows no Rust target for this C compiler and its flags. \
Put -mcpu or -march in CMAKE_C_FLAGS, or set SURMISE_RUST_TARGET.")
