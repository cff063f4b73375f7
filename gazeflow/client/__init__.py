"""Read and steer a running graph from Python. It needs only pyzmq and msgpack."""
