"""A small dataflow engine: graphs, processes and their transport. It knows nothing of eyes."""
