# NAME_fuzzer.c becomes fuzz-NAME. Without ZIPCHAIN_FUZZ it is only compiled, for the linter.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.c)
if(NOT ZIPCHAIN_FUZZ)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(fuzz-objects OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(fuzz-objects PRIVATE zipchain_cli)
  return()
endif()

# Empty bytes may have a null pointer. Adding zero to it is harmless, but clang would report it.
target_compile_options(zipchain_base PUBLIC -fno-sanitize=pointer-overflow)

add_library(fuzz-unchecked OBJECT unchecked.c)
target_link_libraries(fuzz-unchecked PRIVATE zipchain_base)
set(checking base/json_checksum.c sink/trail.c format/parquet/pages.c format/parquet/cursor.c)
list(TRANSFORM checking PREPEND ${PROJECT_SOURCE_DIR}/)
set_property(SOURCE ${checking} DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTY COMPILE_DEFINITIONS
             base_hash=fuzz_hash format_page_checksum=fuzz_page_checksum)

# It writes the seeds, so it must have the same checksums.
target_link_libraries(zipchain PRIVATE fuzz-unchecked)

add_library(fuzz-support STATIC support.c decoding.c reading.c)
target_link_libraries(fuzz-support PUBLIC zipchain_cli)

add_custom_target(fuzzers DEPENDS zipchain)
foreach(source ${fuzzers})
  string(REGEX REPLACE ".*/(.*)_fuzzer.c" "fuzz-\\1" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE fuzz-support fuzz-unchecked)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
target_link_options(fuzz-control PRIVATE LINKER:--wrap=service_release)
