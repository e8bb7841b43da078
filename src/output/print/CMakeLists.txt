braid_add_module(print SOURCES csv.cpp jsonl.cpp line_plan.cpp lines.cpp print.cpp text.cpp
                 LIBRARIES braid_analysis braid_query braid_values)
