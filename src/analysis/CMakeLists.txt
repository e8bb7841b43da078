braid_add_subdirectories()
