file(GLOB_RECURSE algorithm_kernels CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cl)
clinch_embed_kernels(clinch ${algorithm_kernels} NAME clinch_algorithm_kernels)
