# The webcam graph, served as JSON on ws://127.0.0.1:5580 to the pages in `websocket.origins`.
include: webcam
nodes:
  websocket: {type: websocket, inputs: {after: blink.gaze}}
