braid_add_module(report SOURCES advice.cpp command_line.cpp firmware.cpp open_exceptions.cpp processes.cpp
                         report.cpp report_json.cpp report_text.cpp
                         waits.cpp
                 LIBRARIES braid_print braid_statistics braid_traced_calls)
# These two run once, and optimising their strings would take longer than it could ever save.
set_source_files_properties(report_json.cpp report_text.cpp PROPERTIES COMPILE_OPTIONS -Og)
