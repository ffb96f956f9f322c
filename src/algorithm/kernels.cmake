# Each program is embedded by itself, since every build hashes all files that came with its source.
foreach(program assign histogram lines merge permute search
                serial/reduce serial/runs serial/scan serial/select serial/sort
                groups/reduce groups/scan groups/select groups/sort)
  string(MAKE_C_IDENTIFIER clinch_${program}_cl identifier)
  clinch_embed_kernels(clinch ${CMAKE_CURRENT_LIST_DIR}/${program}.cl NAME ${identifier})
endforeach()
