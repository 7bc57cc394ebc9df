# Integer profiles follow float32 formulas operation by operation. Eigen still fuses its products.
set(OPDIFF_FLOAT_OPTIONS -fno-fast-math -ffp-contract=off)

# In a unity build, each folder is compiled as one file, so its local names must differ.
function(opdiff_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    file(RELATIVE_PATH folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/.. ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
