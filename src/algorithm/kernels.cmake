# Each program is embedded by itself, since every build hashes all files that came with its source.
foreach(program transform permute serial/reduce serial/scan serial/sort serial/copy_if
                groups/reduce groups/scan groups/sort groups/copy_if)
  string(MAKE_C_IDENTIFIER clinch_${program}_cl identifier)
  clinch_embed_kernels(clinch ${CMAKE_CURRENT_LIST_DIR}/${program}.cl NAME ${identifier})
endforeach()
