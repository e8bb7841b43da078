braid_add_module(tracepoint SOURCES decoder.cpp format.cpp printk.cpp tracing_data.cpp
                 LIBRARIES braid_timeline fmt::fmt)
