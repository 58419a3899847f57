pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# unit/LAYER/NAME_test.c is one cmocka program, linked with that layer and the folder's other files.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*/*_test.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source PARENT_PATH layer)
  cmake_path(GET source STEM name)
  file(GLOB fixtures CONFIGURE_DEPENDS unit/${layer}/*.c)
  list(FILTER fixtures EXCLUDE REGEX "_test\\.c$")
  add_executable(${layer}_${name} unit/${source} ${fixtures})
  set_target_properties(${layer}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  target_include_directories(${layer}_${name} PRIVATE unit)
  target_link_libraries(${layer}_${name} PRIVATE shunt_${layer} PkgConfig::cmocka)
  add_test(NAME unit/${layer}/${name} COMMAND ${layer}_${name})
endforeach()

set(SHUNT_STAND_IN_FOLDER ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
add_subdirectory(unit/runtime/stand_in)
foreach(name cuda_test hip_test blas_test control_test faults_test overlaps_test)
  target_link_libraries(runtime_${name} PRIVATE stand_in)
  set_tests_properties(unit/runtime/${name} PROPERTIES ENVIRONMENT
                       LD_LIBRARY_PATH=${SHUNT_STAND_IN_FOLDER}:${SHUNT_STAND_IN_FOLDER}/hip)
endforeach()
if(IS_DIRECTORY /opt/rocm/include)
  target_include_directories(runtime_hip_abi_test SYSTEM PRIVATE /opt/rocm/include)
endif()
target_compile_definitions(compiler_audit_test PRIVATE
  SPILLING_PTXAS="${CMAKE_CURRENT_SOURCE_DIR}/lit/opt/Inputs/spilling-ptxas")

foreach(test runtime/artifact_test compiler/threads_test)
  string(REPLACE / _ program ${test})
  target_link_libraries(${program} PRIVATE stand_in)
  set_tests_properties(unit/${test} PROPERTIES ENVIRONMENT LD_LIBRARY_PATH=${SHUNT_STAND_IN_FOLDER})
endforeach()

# Blocks in malloc's per-thread cache would count as in use.
set_tests_properties(unit/compiler/cycles_test PROPERTIES ENVIRONMENT
                     GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

# The examples, under the project's warnings and linter. test/install builds and runs them.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
add_library(examples OBJECT ${examples})
target_include_directories(examples PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_subdirectory(fuzz)

add_executable(host-time bench/host_time.c)
set_target_properties(host-time PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
target_include_directories(host-time PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(host-time PRIVATE shunt cuda_headers ${CMAKE_DL_LIBS})

# Its own copy of the cost model, in which the constants are variables.
file(GLOB costs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/policy/cost/*.c)
add_executable(cost-slopes bench/cost_slopes.c ${costs})
set_target_properties(cost-slopes PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
target_compile_definitions(cost-slopes PRIVATE SHUNT_FITTING)
target_link_libraries(cost-slopes PRIVATE shunt_compiler)

find_program(SHUNT_LIT NAMES lit-22 lit REQUIRED)
configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)
add_test(NAME lit COMMAND ${SHUNT_LIT} -sv --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}/lit)

set(Python3_ROOT_DIR ${PROJECT_SOURCE_DIR}/.cache/venv) # What tools/setup.sh makes, if it has run.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
foreach(suite execute differential)
  add_test(NAME ${suite} COMMAND Python3::Interpreter -m pytest -q -rfEs test/${suite}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT SHUNT_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

add_test(NAME python COMMAND Python3::Interpreter -m pytest -q -rfEs test/python
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(python PROPERTIES ENVIRONMENT
                     "PYTHONPATH=${PROJECT_SOURCE_DIR}/lib/python;SHUNT_LIBRARY=$<TARGET_FILE:shunt>")

foreach(suite install docs)
  add_test(NAME ${suite} COMMAND Python3::Interpreter -m pytest -q -rfEs test/${suite}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT SHUNT_BUILD=${PROJECT_BINARY_DIR})
endforeach()

if(CMAKE_C_FLAGS MATCHES "sanitize=") # Neither Python nor a plain program can load such a library.
  set_tests_properties(python install docs PROPERTIES DISABLED ON)
endif()
