braid_add_module(print SOURCES call_constants.cpp call_line.cpp csv.cpp jsonl.cpp line_plan.cpp lines.cpp print.cpp text.cpp
                 LIBRARIES braid_analysis braid_kernel_abi braid_query braid_values)
