"""Print gaze with no gazeflow code at all: python raw_zmq.py [PORT]"""

import sys

import msgpack
import zmq

port = sys.argv[1] if len(sys.argv) > 1 else 5570
socket = zmq.Context().socket(zmq.SUB)
socket.subscribe("gaze")
socket.connect(f"tcp://127.0.0.1:{port}")

while True:
    topic, body = socket.recv_multipart()
    gaze = msgpack.unpackb(body)
    if gaze["valid"]:
        print(f"gaze at {gaze['x']:.2f}, {gaze['y']:.2f}")
